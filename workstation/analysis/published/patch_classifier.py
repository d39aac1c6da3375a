"""The classifier of the `rmd` and `hybrid` recipes: features of a patch, then a fitted head."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from workstation.analysis.catalogue import shipped
from workstation.analysis.model import Model
from workstation.analysis.published.verdicts import malignancy, verdict
from workstation.analysis.stages import Assessment, Maps, Opinion, Spot
from workstation.analysis.tissue import Tissue
from workstation.features.descriptors import DESCRIPTORS
from workstation.features.patches import as_rgb, patch

HEAD = "head.onnx"


class PatchClassifier:
    """Whether a spot is a lesion stays the default model's word; this says what kind it is."""

    def __init__(self, model: Model, settings: Mapping[str, Any]) -> None:
        self._describers = [_describer(model, name) for name in settings["features"]]
        self._head = model.graph(HEAD)
        self._classes, self._on_lesions = settings["classes"], settings["lesions"]
        self._default = shipped(model.card.modality).stages()[1]

    def probabilities(self, square: np.ndarray) -> np.ndarray:
        features = (describe(as_rgb(square)) for describe in self._describers)
        return self._head(*(each.astype(np.float32).reshape(1, -1) for each in features))[-1][0]

    def classify(self, tissue: Tissue, maps: Maps, spots: Sequence[Spot]) -> Assessment:
        found = Assessment([Opinion(spot.peak) for spot in spots])
        if self._default:
            found = self._default.classify(tissue, maps, spots)
        label, score = None, None
        if self._on_lesions:
            chances = [self.probabilities(patch(tissue.pixels, _corners(spot))) for spot in spots]
        else:
            whole = self.probabilities(patch(tissue.pixels))
            chances, (label, score) = [whole] * len(spots), verdict(whole, self._classes)
        opinions = [
            replace(opinion, malignancy=malignancy(chance, self._classes), embedding=None)
            for opinion, chance in zip(found.opinions, chances, strict=True)
        ]
        return replace(found, opinions=opinions, label=label, score=score)


def _describer(model: Model, name: str) -> Callable[[np.ndarray], np.ndarray]:
    if name in DESCRIPTORS:
        return DESCRIPTORS[name]
    network = model.graph(f"{name}.onnx")
    return lambda square: network(square[None])[0]


def _corners(spot: Spot) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(spot.region.view(np.uint8))
    return np.array([[left, top], [left + width, top + height]]) - 0.5
