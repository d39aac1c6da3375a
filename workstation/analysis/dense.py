"""The dense detector: networks that map lesion evidence over the whole tissue."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from workstation.analysis.contrast import OUTSIDE, standardise
from workstation.analysis.model import Model
from workstation.analysis.runtime import side_by_side
from workstation.analysis.scores import sigmoid
from workstation.analysis.stages import Maps
from workstation.analysis.tissue import Tissue
from workstation.imaging.resample import resize, resize_to

Network = Callable[[np.ndarray], Sequence[np.ndarray]]
_ViewKey = tuple[float, tuple[int, ...]]  # the scale, and the axes to flip

_MULTIPLE = 32  # the backbone's coarsest stride


class DenseDetector:
    def __init__(self, model: Model, settings: Mapping[str, Any]) -> None:
        self._networks = [model.graph(name, abreast=True) for name in settings["graphs"]]
        self._settings = settings

    def detect(self, tissue: Tissue) -> Maps:
        return dense_maps(self._networks, tissue, self._settings)


def dense_maps(networks: Sequence[Network], tissue: Tissue, settings: Mapping[str, Any]) -> Maps:
    """The mean over `settings["passes"]`: each names a network, a scale and an axis to flip."""
    image = standardise(tissue.grey, tissue.mask, settings["flatten"])
    passes = [(each["graph"], (each["scale"], tuple(each["flip"]))) for each in settings["passes"]]
    keys = dict.fromkeys(key for _, key in passes)
    views = dict(zip(keys, side_by_side(lambda key: _View(image, *key), keys), strict=True))

    def run(each: tuple[int, _ViewKey]) -> tuple[np.ndarray, np.ndarray]:
        number, key = each
        logits = networks[number](views[key].pixels[None, None])[0][0]
        return sigmoid(views[key].on_image(logits[0])), logits[1:]

    evidence, logits = zip(*side_by_side(run, passes), strict=True)
    # Resampling is linear, so the logits of one view are summed first and resampled once.
    totals: dict[_ViewKey, np.ndarray] = {}
    for (_, key), planes in zip(passes, logits, strict=True):
        totals[key] = totals.get(key, 0) + planes
    traits = np.sum([views[key].planes_on_image(totals[key]) for key in views], axis=0)
    smooth = cv2.GaussianBlur(np.mean(evidence, axis=0), (0, 0), 0.8)
    return Maps(resize_to(smooth, image.shape), {"traits": traits / len(passes)})


class _View:
    """The image as a network is given it, and the way back to a quarter of the image's size."""

    def __init__(self, image: np.ndarray, scale: float, flip: tuple[int, ...]) -> None:
        scaled = np.flip(resize(image, scale), flip)
        # Training crops show the tissue's edge with air beyond it, so leave some all round.
        spare = [-(side + 8) % _MULTIPLE + 8 for side in scaled.shape]
        padding = [(each // 2, each - each // 2) for each in spare]
        self.pixels = np.pad(scaled, padding, constant_values=OUTSIDE)
        self._flip = flip
        self._coarse = (-(-image.shape[0] // 4), -(-image.shape[1] // 4))
        self._step = np.divide(scaled.shape, self._coarse)[::-1]
        self._start = np.array([padding[1][0], padding[0][0]]) + self._step / 2

    def on_image(self, plane: np.ndarray) -> np.ndarray:
        stride = len(self.pixels) / len(plane)
        to_cells = np.column_stack([np.diag(self._step / stride), self._start / stride - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = self._coarse[::-1]
        placed = cv2.warpAffine(plane, to_cells, size, None, flags, cv2.BORDER_REPLICATE)
        return np.flip(placed, self._flip)

    def planes_on_image(self, planes: np.ndarray) -> np.ndarray:
        return np.stack([*map(self.on_image, planes)], -1)
