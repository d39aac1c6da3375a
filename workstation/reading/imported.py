"""What became of the files of an import."""

from dataclasses import dataclass, field
from enum import StrEnum

_MOST_REMARKS = 1000


class Outcome(StrEnum):
    ADDED = "added"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"  # sound, but not a breast image
    FAILED = "failed"


@dataclass(frozen=True)
class Imported:
    name: str
    outcome: Outcome
    study_id: int | None = None
    image_id: int | None = None
    message: str = ""


@dataclass
class ImportSummary:
    added: int = 0
    duplicates: int = 0
    skipped: int = 0
    failed: int = 0
    remarks: list[Imported] = field(default_factory=list)  # the first that have a message
    _studies: dict[int, None] = field(default_factory=dict)

    @property
    def study_ids(self) -> list[int]:
        return list(self._studies)

    def add(self, result: Imported) -> None:
        self.added += result.outcome == Outcome.ADDED
        self.duplicates += result.outcome == Outcome.DUPLICATE
        self.skipped += result.outcome == Outcome.SKIPPED
        self.failed += result.outcome == Outcome.FAILED
        if result.study_id is not None:
            self._studies[result.study_id] = None
        if result.message and len(self.remarks) < _MOST_REMARKS:
            self.remarks.append(result)
