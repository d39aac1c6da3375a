"""The stages of the `ascix` recipe: each cascade segment judged by three statistics."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workstation.analysis.model import Model
from workstation.analysis.stages import Assessment, Maps, Opinion, Spot
from workstation.analysis.tissue import Tissue
from workstation.cascade.segments import label_segments, segment_means
from workstation.domain.analysis import Criterion, Homogeneity, Label

INTEREST, PATHOLOGY = "interest.onnx", "pathology.onnx"


def describe_segments(tissue: Tissue, settings: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's segment, and by segment its mode, mean and deviation, from 0 to 1."""
    homogeneity = Homogeneity(Criterion(settings["criterion"]), settings["tolerance"])
    grey = tissue.grey
    labels = label_segments(grey, tissue.mask, np.zeros_like(grey), homogeneity)
    counts = np.bincount((labels * 256 + grey).ravel(), minlength=256 * (labels.max() + 1))
    mean = segment_means(labels, grey)
    deviation = np.sqrt(segment_means(labels, np.square(grey - mean[labels])))
    statistics = np.column_stack([counts.reshape(-1, 256).argmax(1), mean, deviation])
    return labels, (statistics / 255).astype(np.float32)


class SegmentDetector:
    def __init__(self, model: Model, settings: Mapping[str, Any]) -> None:
        self._networks, self._settings = [model.graph(INTEREST), model.graph(PATHOLOGY)], settings

    def detect(self, tissue: Tissue) -> Maps:
        labels, statistics = describe_segments(tissue, self._settings)
        interest, pathology = (
            network(statistics)[-1].ravel().clip(0, 1)[labels] for network in self._networks
        )
        return Maps(interest, {"pathology": pathology})


class SegmentClassifier:
    """One segment that is both of interest and pathological makes the image positive."""

    def __init__(self, model: Model, _settings: Mapping[str, Any]) -> None:
        self._threshold = model.card.threshold

    def classify(self, tissue: Tissue, maps: Maps, spots: Sequence[Spot]) -> Assessment:
        pathology = maps.extras["pathology"]
        opinions = [Opinion(spot.peak, float(pathology[spot.point[::-1]])) for spot in spots]
        of_interest = maps.evidence >= self._threshold
        label = Label.BENIGN if of_interest.any() else Label.NORMAL
        if (pathology[of_interest] >= 0.5).any():
            label = Label.MALIGNANT
        return Assessment(opinions, label, float((maps.evidence * pathology).max()))
