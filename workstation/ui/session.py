"""The open study and the reader's changes to it.

What it holds was read back from the database, so a change that was not stored is never shown.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QObject, Signal

from workstation.domain.finding import Finding, Verdict
from workstation.domain.geometry import Outline
from workstation.domain.image import Patient
from workstation.domain.study import Study
from workstation.reading.review import Review
from workstation.records.database import MissingError
from workstation.records.patients import namesakes
from workstation.records.studies import prior_of
from workstation.ui.context import Context
from workstation.ui.tasks import Tasks

_STUDIES_KEPT = 4  # the open one and the next, each with its prior


@dataclass(frozen=True)
class Case:
    study: Study
    prior: Study | None
    namesakes: list[tuple[int, Patient]]
    analysing: frozenset[int]  # images that are queued or under way
    can_undo: bool
    can_redo: bool


class Session(QObject):
    changed = Signal()
    selection_changed = Signal(bool)  # whether to bring the finding into view
    progressed = Signal()
    next_loaded = Signal(object)  # its Case

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self._context, self._workspace = context, context.workspace
        # One thread: changes are stored, and studies read back, in the order they were asked for.
        self._tasks = Tasks(self)
        self._review = lru_cache(_STUDIES_KEPT)(self._workspace.review)
        self._fractions: dict[int, float] = {}
        self._next: int | None = None
        self.wanted: int | None = None  # the study that is open, or about to be
        self.case: Case | None = None
        self.selected: int | None = None
        self.storing: Counter[int] = Counter()  # findings with changes on their way to the disk
        self.failures = 0  # changes that could not be stored
        self.steps = 0  # grows with everything the reader does

        analyses = self._workspace.analyses
        analyses.on_progress, analyses.on_done = self._progress, self._analysed
        analyses.on_error = lambda error: context.say(f"Analysis stopped. {error}", "error")
        context.study_changed.connect(self._reload_if_shown)
        context.worklist_changed.connect(self._studies_came_or_went)

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    @property
    def study(self) -> Study | None:
        return self.case.study if self.case else None

    @property
    def finding(self) -> Finding | None:
        return self.study.finding(self.selected) if self.study and self.selected else None

    def progress(self, image_id: int) -> float | None:
        """How far the image's analysis is; None if it is not under way."""
        under_way = self.case and image_id in self.case.analysing
        return self._fractions.get(image_id, 0.0) if under_way else None

    def open(self, study_id: int | None, finding_id: int | None = None) -> None:
        if study_id == self.wanted:
            return
        self.wanted, self._next = study_id, None
        self.select(None)
        self._tasks.cancel("next")
        self._tasks.cancel("reload")
        if study_id is None:
            self._tasks.cancel("open")
            self._show(None)
            return

        def load() -> Case | None:
            self._workspace.analyses.focus(study_id)
            return self._read(study_id)

        def show(case: Case | None) -> None:
            self._show(case)
            self.select(finding_id)

        def refuse(reason: str) -> None:
            self.open(None)
            self._context.say(f"The study cannot be opened. {reason}", "error")

        self._tasks.run(load, show, key="open", failed=refuse)

    def look_ahead(self, next_id: int | None) -> None:
        """Analyse and load the study that the reader will most likely open next."""
        if next_id is None or next_id == self._next:
            return
        self._next, study_id = next_id, self.wanted

        def load() -> Case | None:
            self._workspace.analyses.focus(study_id, next_id)
            return self._read(next_id)

        # A fault in that study is reported when it is opened.
        self._tasks.run(load, self.next_loaded.emit, key="next", failed=lambda _: None)

    def select(self, finding_id: int | None, reveal: bool = True) -> None:
        self.steps += 1
        known = self.study and self.study.id == self.wanted and self.study.finding(finding_id or 0)
        self.selected = finding_id if known else None
        self.selection_changed.emit(reveal)

    def decide(self, finding_id: int, verdict: Verdict) -> None:
        self._store("decision", lambda review: review.decide(finding_id, verdict), finding_id)

    def edit_outline(self, finding_id: int, outline: Outline) -> None:
        self._store(
            "outline",
            lambda review: self._scored(review.set_outline(finding_id, outline)),
            finding_id,
        )

    def draw(self, image_id: int, outline: Outline) -> None:
        self._store("finding", lambda review: self._scored(review.draw(image_id, outline)))

    def remove(self, finding_id: int) -> None:
        self._store("removal", lambda review: review.remove(finding_id), finding_id)

    def undo(self) -> None:
        self._store("undo", Review.undo)

    def redo(self) -> None:
        self._store("redo", Review.redo)

    def analyse_again(self) -> None:
        self._steer(self._workspace.analyses.again)

    def cancel_analysis(self) -> None:
        self._steer(self._workspace.analyses.cancel)

    def reload(self) -> None:
        if (study_id := self.wanted) is not None:
            self._tasks.run(lambda: self._read(study_id), self._show, key="reload")

    def _store(
        self, what: str, change: Callable[[Review], object], finding_id: int | None = None
    ) -> None:
        """Without a `finding_id`, the one that `change` returns is selected."""
        if self.study is None:
            return
        study_id = self.study.id
        self.steps += 1
        self.storing[finding_id or 0] += 1
        self.progressed.emit()

        def settle() -> None:
            self.storing[finding_id or 0] -= 1
            self.progressed.emit()

        def stored(result: tuple[object, Case | None]) -> None:
            changed, case = result
            if study_id == self.wanted:
                self._show(case)
                if finding_id is None and isinstance(changed, int):
                    self.select(changed, reveal=what != "finding")
            settle()
            self._context.study_changed.emit(study_id)

        def failed(reason: str) -> None:
            self.failures += 1
            settle()
            where = "" if study_id == self.wanted else f" in study {study_id}, which you have left,"
            self._context.say(f"The {what}{where} was NOT stored. {reason}", "error")
            self.reload()

        self._tasks.run(
            lambda: (change(self._review(study_id)), self._read(study_id)), stored, failed=failed
        )

    def _scored(self, finding: Finding) -> int:
        """Worker thread. Has the model classify a reader's own outline."""
        if finding.drawn:
            self._workspace.classify(
                finding.id,
                self.reload,
                lambda error: self._context.say(f"Stored without a score. {error}", "warning"),
            )
        return finding.id

    def _steer(self, command: Callable[[int], None]) -> None:
        if (study_id := self.wanted) is not None:
            self._tasks.run(lambda: command(study_id))
            self.reload()

    def _read(self, study_id: int) -> Case | None:
        """Worker thread. None if the study has been deleted."""
        database, busy = self._workspace.db, self._workspace.analyses.busy
        try:
            review = self._review(study_id)
            study, prior_id = review.reload(), prior_of(database, study_id)
            return Case(
                study,
                self._review(prior_id).reload() if prior_id else None,
                namesakes(database, study.patient_key),
                frozenset(image.id for image in study.images if busy(image.id)),
                review.can_undo,
                review.can_redo,
            )
        except MissingError:
            return None

    def _show(self, case: Case | None) -> None:
        self.case = case
        if case is None:
            self.wanted = None
        self.changed.emit()
        if self.selected and self.finding is None:
            self.select(None)

    def _progress(self, study_id: int, image_id: int, fraction: float) -> None:
        if study_id == self.wanted:
            self._fractions[image_id] = fraction
            self.progressed.emit()

    def _analysed(self, study_id: int, image_id: int) -> None:
        self._fractions.pop(image_id, None)
        self._context.study_changed.emit(study_id)

    def _reload_if_shown(self, study_id: int) -> None:
        if study_id in (self.wanted, self.case and self.case.prior and self.case.prior.id):
            self.reload()

    def _studies_came_or_went(self) -> None:
        self._tasks.run(self._workspace.analyses.wake, key="wake")
        self.reload()
