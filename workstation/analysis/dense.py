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

_MULTIPLE = 32  # the backbone's coarsest stride


class DenseDetector:
    def __init__(self, model: Model, settings: Mapping[str, Any]) -> None:
        self._networks = [model.graph(name) for name in settings["graphs"]]
        self._settings = settings

    def detect(self, tissue: Tissue) -> Maps:
        return dense_maps(self._networks, tissue, self._settings)


def dense_maps(networks: Sequence[Network], tissue: Tissue, settings: Mapping[str, Any]) -> Maps:
    """The mean over `settings["passes"]`: each names a network, a scale and an axis to flip."""
    image = standardise(tissue.grey, tissue.mask, settings["flatten"])
    coarse = (-(-image.shape[0] // 4), -(-image.shape[1] // 4))

    def run(each: Mapping[str, Any]) -> np.ndarray:
        return _one_pass(networks[each["graph"]], image, each["scale"], tuple(each["flip"]), coarse)

    passes = side_by_side(run, settings["passes"])
    logits = np.mean([each[..., 1:] for each in passes], axis=0)
    evidence = np.mean([sigmoid(each[..., 0]) for each in passes], axis=0)
    smooth = cv2.GaussianBlur(evidence, (0, 0), 0.8)
    return Maps(resize_to(smooth, image.shape), {"traits": logits})


def _one_pass(
    network: Network,
    image: np.ndarray,
    scale: float,
    flip: tuple[int, ...],
    coarse: tuple[int, int],
) -> np.ndarray:
    scaled = np.flip(resize(image, scale), flip)
    rows, columns = scaled.shape
    # Training crops show the tissue's edge with air beyond it, so leave some all round.
    spare = [-(side + 8) % _MULTIPLE + 8 for side in scaled.shape]
    padding = [(each // 2, each - each // 2) for each in spare]
    padded = np.pad(scaled, padding, constant_values=OUTSIDE)
    logits = network(padded[None, None])[0][0]
    stride = padded.shape[0] / logits.shape[1]
    step_y, step_x = rows / coarse[0] / stride, columns / coarse[1] / stride
    to_cells = np.array(
        [
            [step_x, 0, padding[1][0] / stride + step_x / 2 - 0.5],
            [0, step_y, padding[0][0] / stride + step_y / 2 - 0.5],
        ]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    planes = [
        cv2.warpAffine(plane, to_cells, coarse[::-1], None, flags, cv2.BORDER_REPLICATE)
        for plane in logits
    ]
    return np.flip(np.stack(planes, -1), flip)
