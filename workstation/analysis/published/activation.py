"""The stages of the `residual-cnn` recipe, whose heat is its class activation."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from scipy.special import softmax

from workstation.analysis.model import Model
from workstation.analysis.published.verdicts import malignancy, verdict
from workstation.analysis.stages import Assessment, Maps, Opinion, Spot
from workstation.analysis.tissue import Tissue
from workstation.features.patches import as_rgb
from workstation.imaging.resample import resize_to

NETWORK = "residual.onnx"
STRIDE = 8


def network_input(tissue: Tissue, scale: float) -> np.ndarray:
    """RGB, in whole cells of the activation map."""
    rows, columns = (STRIDE * max(2, round(scale * side / STRIDE)) for side in tissue.mask.shape)
    return as_rgb(resize_to(tissue.pixels, (rows, columns)))


class ActivationDetector:
    def __init__(self, model: Model, settings: Mapping[str, Any]) -> None:
        self._network, self._scale = model.graph(NETWORK), settings["scale"]
        # Heat shows any lesion where the network knows normal tissue, and otherwise malignancy.
        cold = "normal" if "normal" in settings["classes"] else "benign"
        self._hot = np.not_equal(settings["classes"], cold)

    def detect(self, tissue: Tissue) -> Maps:
        cells = self._network(network_input(tissue, self._scale)[None])[0][0].transpose(1, 2, 0)
        # The network learned from means over many cells; one cell alone is noise.
        smooth = cv2.GaussianBlur(cells, (0, 0), 1.5)
        logits = resize_to(smooth, tissue.mask.shape)
        evidence = (softmax(logits, axis=2) @ self._hot).astype(np.float32)
        return Maps(evidence, {"logits": logits, "image": softmax(cells.mean((0, 1)))})


class ActivationClassifier:
    def __init__(self, _model: Model, settings: Mapping[str, Any]) -> None:
        self._classes = settings["classes"]

    def classify(self, tissue: Tissue, maps: Maps, spots: Sequence[Spot]) -> Assessment:
        chances = [softmax(maps.extras["logits"][spot.region].mean(0)) for spot in spots]
        opinions = [
            Opinion(spot.peak, malignancy(chance, self._classes))
            for spot, chance in zip(spots, chances, strict=True)
        ]
        return Assessment(opinions, *verdict(maps.extras["image"], self._classes))
