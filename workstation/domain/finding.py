"""A finding as the reader works with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from workstation.domain.geometry import Outline, Point


class Verdict(StrEnum):
    UNDECIDED = "undecided"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reader: str
    time: datetime  # aware


@dataclass(frozen=True)
class Details:
    """What the reader states about an accepted finding. None and empty mean not stated."""

    clock: int | None = None
    quadrant: str = ""
    depth: str = ""
    nipple_mm: float | None = None
    size_mm: float | None = None  # overrides the outline's own size
    descriptors: Mapping[str, str] = field(default_factory=dict)
    note: str = ""
    lesion: int | None = None  # findings that share this are one lesion, in other views or studies


@dataclass(frozen=True)
class Finding:
    id: int
    image_id: int
    point: Point
    outline: Outline
    drawn: bool = False  # by the reader, not put forward by a model
    model: str = ""  # the one that scored it
    score: float | None = None
    malignancy: float | None = None
    marked: bool = False
    suggested: Mapping[str, str] = field(default_factory=dict)
    decision: Decision | None = None  # the latest
    details: Details = field(default_factory=Details)
    agreed_score: float | None = None  # the raised score, where another view shows the same lesion
    edited: bool = False  # the reader changed the outline

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict if self.decision else Verdict.UNDECIDED

    @property
    def counts_as_mark(self) -> bool:
        return self.marked or self.verdict == Verdict.ACCEPTED
