"""What a model says about one image."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from workstation.domain.geometry import Grid, Orientation, Outline, Point


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    UNSUPPORTED = "unsupported"


class Label(StrEnum):
    NORMAL = "normal"
    BENIGN = "benign"
    MALIGNANT = "malignant"


class Criterion(StrEnum):
    EVIDENCE = "evidence"
    BRIGHTNESS = "brightness"
    TEXTURE = "texture"


@dataclass(frozen=True)
class Homogeneity:
    """How alike a segment's pixels must be. `tolerance` scales the criterion's default limit."""

    criterion: Criterion = Criterion.EVIDENCE
    tolerance: float = 1.0  # useful from 0.25 (fine) to 4 (coarse)


@dataclass(frozen=True, eq=False)
class EvidenceMap:
    """All that segments are made from, so they can be made again without the model."""

    grid: Grid
    grey: np.ndarray  # uint8
    tissue: np.ndarray  # bool
    evidence: np.ndarray  # uint8; 255 is a score of 1
    upright: Orientation = Orientation()  # stored layout to the one in which windows are formed


@dataclass(frozen=True, eq=False)
class SegmentMap:
    grid: Grid
    labels: np.ndarray  # int32; 0 is outside the tissue
    scores: np.ndarray  # float32 from 0 to 1, indexed by label


@dataclass(frozen=True)
class Candidate:
    """A place that a model puts forward."""

    point: Point  # its most suspicious point
    outline: Outline
    score: float  # confidence that a lesion is there
    malignancy: float | None = None  # if it is a lesion
    marked: bool = False  # passes the model's default threshold
    descriptors: Mapping[str, str] = field(default_factory=dict)  # suggested "shape", "margin"
    # float32; comparable between models whose cards name the same `embedding`
    embedding: np.ndarray | None = field(default=None, compare=False, repr=False)
    # From 0 at the nipple to 1 at the chest wall, to match a lesion between views.
    depth: float | None = None


@dataclass(frozen=True)
class Analysis:
    """The outcome for one image. Only status `ok` carries a label, a score and candidates."""

    status: Status
    model: str = ""  # name and version, such as "mg-mass 1"
    error: str = ""
    label: Label | None = None
    score: float | None = None  # suspicion of malignancy
    threshold: float = 0.5  # the model's default for marking a candidate
    candidates: tuple[Candidate, ...] = ()  # by falling score
    evidence: EvidenceMap | None = None
    unfamiliar: str = ""  # why the image is unlike the training data; show this, not the score
    density: str = ""  # suggested composition, "a" to "d"
    limits: str = ""  # what the model does not look for
    embedding: str = ""  # names the space of the candidates' embeddings
