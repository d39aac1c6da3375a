"""What a card can plug into the pipeline: a detector, then a classifier.

A stage is a class built as `Stage(model, settings)`. Its arrays are in the working layout.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from workstation.analysis.scores import logit
from workstation.analysis.tissue import Tissue
from workstation.domain.analysis import Label

DETECTORS = {
    "dense": "workstation.analysis.dense:DenseDetector",
    "tiles": "workstation.analysis.tiles:TileDetector",
    "default": "workstation.analysis.catalogue:default_detector",
    "ascix": "workstation.analysis.published.ascix:SegmentDetector",
    "activation": "workstation.analysis.published.activation:ActivationDetector",
}
CLASSIFIERS = {
    "lesion": "workstation.analysis.lesions:LesionClassifier",
    "slide": "workstation.analysis.tiles:SlideClassifier",
    "ascix": "workstation.analysis.published.ascix:SegmentClassifier",
    "activation": "workstation.analysis.published.activation:ActivationClassifier",
    "patch": "workstation.analysis.published.patch_classifier:PatchClassifier",
}


@dataclass(frozen=True, eq=False)
class Maps:
    evidence: np.ndarray  # float32 from 0 to 1, the shape of the tissue
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)  # for the classifier


@dataclass(frozen=True, eq=False)
class Spot:
    """A peak of the evidence and the region around it, or a reader's outline."""

    point: tuple[int, int]  # x, y
    region: np.ndarray  # bool, the shape of the tissue
    peak: float
    drawn: bool = False


@dataclass(frozen=True, eq=False)
class Opinion:
    score: float
    malignancy: float | None = None
    descriptors: Mapping[str, str] = field(default_factory=dict)
    embedding: np.ndarray | None = None


def embedding_of(look: np.ndarray, score: float, malignancy: float) -> np.ndarray:
    """It ends with the unadapted scores, so that it is all that learning needs to have stored."""
    return np.append(look, logit([score, malignancy]) / 4).astype(np.float32)


@dataclass(frozen=True)
class Assessment:
    """Without a label and a score of its own, the image's follow from the opinions."""

    opinions: Sequence[Opinion]  # one for each spot
    label: Label | None = None
    score: float | None = None
    density: str = ""
    unfamiliar: str = ""


class Detector(Protocol):
    def detect(self, tissue: Tissue) -> Maps: ...


class Classifier(Protocol):
    def classify(self, tissue: Tissue, maps: Maps, spots: Sequence[Spot]) -> Assessment: ...
