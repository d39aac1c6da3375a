"""The lesion classifier: the detector's word on each spot, weighed with a close look at it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from workstation.analysis.contrast import standardise
from workstation.analysis.encoder import PATCH, encode, overview
from workstation.analysis.familiarity import Familiarity
from workstation.analysis.model import Model
from workstation.analysis.runtime import at_once, side_by_side
from workstation.analysis.scores import logit, sigmoid
from workstation.analysis.stages import Assessment, Maps, Opinion, Spot, embedding_of
from workstation.analysis.tissue import Tissue
from workstation.imaging.resample import resize_to

FILE = "classifier.npz"
DENSITIES = "abcd"
_CONTEXT = 1.7  # a close-up's side, in lesion sizes
_LEAST_SIDE = 56


def close_ups(
    grey: np.ndarray, mask: np.ndarray, regions: Sequence[np.ndarray], settings: Mapping[str, Any]
) -> np.ndarray:
    """For each region, the encoder's view of a square around it and of its own patches."""
    image = cv2.convertScaleAbs(
        standardise(grey, mask, settings["flatten"]).clip(-3), None, 38, 114
    )
    patches = settings["patches"]

    def view(region: np.ndarray) -> np.ndarray:
        left, top, width, height = cv2.boundingRect(region.view(np.uint8))
        side = max(_LEAST_SIDE, round(_CONTEXT * max(width, height)))
        middle = (left + (width - 1) / 2, top + (height - 1) / 2)
        crop, inside = (
            cv2.getRectSubPix(layer, (side, side), middle)
            for layer in (image, region.view(np.uint8) * np.uint8(255))
        )
        # One at a time: the quantised encoder scales by the batch, so neighbours would matter.
        whole, cells = encode(resize_to(crop, (patches * PATCH,) * 2)[None])
        share = resize_to(inside, (patches, patches)).ravel() + np.float32(0.01)
        return np.concatenate([whole[0], share @ cells.reshape(patches**2, -1) / share.sum()])

    return np.array(side_by_side(view, regions))


def detector_views(maps: Maps, spots: Sequence[Spot]) -> np.ndarray:
    """For each spot, the logit of its peak and then those of its traits."""
    traits = maps.extras["traits"]
    views = []
    for spot in spots:
        share = resize_to(spot.region.astype(np.float32), traits.shape[:2]).ravel() + 1e-9
        views.append([logit(spot.peak), *(share @ traits.reshape(len(share), -1) / share.sum())])
    return np.array(views)


@dataclass(frozen=True, eq=False)
class Heads:
    """Linear heads on a spot's reduced close-up, its detector view, and 1."""

    centre: np.ndarray
    axes: np.ndarray
    lesion: np.ndarray
    malignancy: np.ndarray
    density: np.ndarray  # on the overview and 1, giving an index into DENSITIES; or empty

    def opinions(
        self, close: np.ndarray, views: np.ndarray, descriptors: Mapping[str, Mapping[str, Any]]
    ) -> list[Opinion]:
        opinions = []
        for look, view in zip(close, views, strict=True):
            reduced = (look - self.centre) @ self.axes
            inputs = np.concatenate([reduced, view, [1]])
            score, malignancy = map(
                float, sigmoid([inputs @ self.lesion, inputs @ self.malignancy])
            )
            words = {
                name: list(terms)[view[list(terms.values())].argmax()]
                for name, terms in descriptors.items()
            }
            opinions.append(
                Opinion(score, malignancy, words, embedding_of(reduced, score, malignancy))
            )
        return opinions

    def density_of(self, whole: np.ndarray) -> str:
        if not self.density.size:
            return ""
        return DENSITIES[int(np.clip(np.append(whole, 1) @ self.density, 0, 3).round())]


class LesionClassifier:
    def __init__(self, model: Model, settings: Mapping[str, Any]) -> None:
        self._heads = Heads(**model.arrays(FILE))
        self._familiarity = Familiarity.of(model)
        self._settings = settings

    def classify(self, tissue: Tissue, maps: Maps, spots: Sequence[Spot]) -> Assessment:
        regions = [spot.region for spot in spots]
        close, whole = at_once(
            lambda: close_ups(tissue.grey, tissue.mask, regions, self._settings),
            lambda: overview(tissue),
        )
        unfamiliar = self._familiarity.check(whole)
        views = detector_views(maps, spots)
        opinions = self._heads.opinions(close, views, self._settings["descriptors"])
        return Assessment(opinions, density=self._heads.density_of(whole), unfamiliar=unfamiliar)
