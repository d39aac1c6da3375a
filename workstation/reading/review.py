"""A reader's work on one study. Each method commits before it returns. Use from one thread."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from workstation.domain.analysis import Analysis
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Details, Finding, Verdict
from workstation.domain.geometry import Outline
from workstation.domain.study import Study
from workstation.records import findings
from workstation.records.analyses import current_analyses, load_analysis
from workstation.records.database import Database, MissingError, StorageError
from workstation.records.studies import load_study, study_of


@dataclass
class UndoStack:
    """Events of the history, the latest last."""

    done: list[int] = field(default_factory=list)
    undone: list[int] = field(default_factory=list)


class Review:
    def __init__(
        self, db: Database, study_id: int, reader: Callable[[], str], stack: UndoStack | None = None
    ) -> None:
        self._db, self._study_id, self._reader = db, study_id, reader
        self._stack = stack or UndoStack()
        self._analyses: dict[int, Analysis] = {}
        self.study: Study = self.reload()

    @property
    def can_undo(self) -> bool:
        return bool(self._stack.done)

    @property
    def can_redo(self) -> bool:
        return bool(self._stack.undone)

    def reload(self) -> Study:
        """An analysis that has not changed stays the same object, so views can keep their work."""
        with self._db.read():
            study = load_study(self._db, self._study_id, evidence=False)
            current = current_analyses(self._db, self._study_id)
            self._analyses = {
                key: self._analyses.get(key) or load_analysis(self._db, key)
                for key in filter(None, current.values())
            }
        images = tuple(
            replace(image, analysis=self._analyses.get(current[image.id] or 0))
            for image in study.images
        )
        self.study = replace(study, images=images)
        return self.study

    def decide(self, finding_id: int, verdict: Verdict) -> Finding:
        event = findings.decide(self._db, self._own(finding_id), verdict, self._reader())
        return self._after(finding_id, event)

    def set_outline(self, finding_id: int, outline: Outline) -> Finding:
        event = findings.set_outline(self._db, self._own(finding_id), outline, self._reader())
        return self._after(finding_id, event)

    def set_details(self, finding_id: int, details: Details) -> Finding:
        event = findings.set_details(self._db, self._own(finding_id), details, self._reader())
        return self._after(finding_id, event)

    def draw(self, image_id: int, outline: Outline) -> Finding:
        self._check_image(image_id)
        return self._after(*findings.draw(self._db, image_id, outline, self._reader()))

    def remove(self, finding_id: int) -> None:
        self._after(finding_id, findings.remove(self._db, self._own(finding_id), self._reader()))

    def undo(self) -> int | None:
        """The finding that changed; None if there is nothing to undo."""
        return self._revert("undo", self._stack.done, self._stack.undone)

    def redo(self) -> int | None:
        return self._revert("redo", self._stack.undone, self._stack.done)

    def _revert(self, action: str, source: list[int], target: list[int]) -> int | None:
        if not source:
            return None
        try:
            finding_id, event = findings.revert(self._db, source[-1], action, self._reader())
        except WorkstationError as error:
            if not isinstance(error, StorageError):  # it will never work, so do not get stuck on it
                source.pop()
            raise
        source.pop()
        target.append(event)
        self.reload()
        return finding_id

    def _own(self, finding_id: int) -> int:
        self._check_image(findings.load_finding(self._db, finding_id).image_id)
        return finding_id

    def _check_image(self, image_id: int) -> None:
        if study_of(self._db, image_id) != self._study_id:
            raise MissingError("That image belongs to another study. Open it to make changes.")

    def _after(self, finding_id: int, event: int | None) -> Finding:
        if event is not None:
            self._stack.done.append(event)
            self._stack.undone.clear()
        self.reload()
        return findings.load_finding(self._db, finding_id)
