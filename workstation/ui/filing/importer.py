"""From chosen paths to an open study: survey, ask, import."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from workstation import paths
from workstation.domain.study import Given
from workstation.reading.imported import Imported, ImportSummary
from workstation.reading.jobs import Job
from workstation.records.studies import load_study
from workstation.ui.activity import Activity
from workstation.ui.context import Context
from workstation.ui.filing.import_form import ImportForm
from workstation.ui.filing.notes import ImportNotes
from workstation.ui.rows import counted, joined
from workstation.ui.session import Session
from workstation.ui.tasks import Tasks

if TYPE_CHECKING:
    from workstation.reading.importing import Gaps

_STUDIES_COMPARED = 10
_NAMES_NEEDED = (
    "Nothing was imported. Side and view are asked by file name, which may name the patient. "
    "Show identities first: Ctrl+I."
)


class Importer(QObject):
    def __init__(self, context: Context, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._context, self._session, self._window = context, session, window
        self._tasks = Tasks(self)
        self._jobs: list[Job] = []
        self._surveys: set[object] = set()
        self._files = 0
        self._last_folder = ""  # not stored: a folder's name may be a patient's
        self.notes = ImportNotes(context)
        self.activity = Activity(self.cancel)

    def choose_files(self) -> None:
        chosen, _ = QFileDialog.getOpenFileNames(self._window, "Open images", self._last_folder)
        if chosen:
            self._last_folder = str(Path(chosen[0]).parent)
            self.open([Path(each) for each in chosen])

    def choose_folder(self) -> None:
        chosen = QFileDialog.getExistingDirectory(self._window, "Open a folder", self._last_folder)
        if chosen:
            self._last_folder = chosen
            self.open([Path(chosen)])

    def open(self, chosen: Sequence[Path]) -> None:
        def look() -> "Gaps":
            from workstation.reading.importing import survey

            return survey(chosen)

        def looked(gaps: "Gaps") -> None:
            self._surveyed(key)
            if gaps.unplaced and self._context.identity_hidden:
                self._context.say(_NAMES_NEEDED, "warning")
            elif gaps.patient or gaps.modality or gaps.unplaced:
                form = ImportForm(self._context, gaps, self._window)
                form.answered.connect(lambda given: self.start(chosen, given))
                form.open()
            else:
                self.start(chosen, Given())

        key = self._survey("Looking at the files…")
        self._tasks.run(look, looked, key=key, failed=lambda why: self._surveyed(key, why))

    def open_demo(self) -> None:
        def write() -> list[Path]:
            from workstation.reading.demo import write_demo

            return write_demo(paths.home() / "demo")

        def written(files: list[Path]) -> None:
            self._surveyed(key)
            self.start(files[::-1], Given(synthetic=True))  # the last to arrive heads the list

        key = self._survey("Generating synthetic studies…")
        self._tasks.run(write, written, key=key, failed=lambda why: self._surveyed(key, why))

    def start(self, chosen: Sequence[Path], given: Given) -> None:
        steps = self._session.steps

        def done(summary: ImportSummary) -> None:
            self._ended(job)
            self._report(summary)
            self._open_latest(summary.study_ids, steps)

        def failed(error: Exception) -> None:
            self._ended(job)
            self._context.say(f"The import stopped. {error}", "error")

        job = self._context.workspace.start_import(chosen, given, self._counted, done, failed)
        self._jobs.append(job)
        self._show_activity()

    def arrived(self, result: Imported) -> None:
        """One file of an import or of the watched folder."""
        if result.message:
            self.notes.add(result)
        if result.study_id is not None:
            self._context.study_changed.emit(result.study_id)

    def cancel(self) -> None:
        while self._surveys:
            self._tasks.cancel(self._surveys.pop())
        while self._jobs:
            self._jobs.pop().cancel()
        self._show_activity()
        self._context.say("Stopped. Opening the same files again goes on from here.")

    def _survey(self, text: str) -> object:
        self._surveys.add(key := object())
        self.activity.say(text)
        return key

    def _surveyed(self, key: object, problem: str = "") -> None:
        self._surveys.discard(key)
        self._show_activity()
        if problem:
            self._context.say(f"Nothing was imported. {problem}", "error")

    def _counted(self, result: Imported) -> None:
        self._files += 1
        self.arrived(result)
        self._show_activity()

    def _ended(self, job: Job) -> None:
        self._jobs.remove(job)
        self._show_activity()
        self._context.worklist_changed.emit()

    def _show_activity(self) -> None:
        if self._jobs:
            self.activity.say(f"Importing… {counted(self._files, 'file')}")
        elif not self._surveys:
            self._files = 0
            self.activity.say("")

    def _report(self, summary: ImportSummary) -> None:
        text = joined(
            f"{counted(summary.added, 'image')} imported",
            summary.duplicates and f"{summary.duplicates:,} already here",
            summary.skipped and f"{summary.skipped:,} not breast images",
            summary.failed and f"{summary.failed:,} failed",
        )
        self._context.say(text, "warning" if summary.failed else "info")

    def _open_latest(self, study_ids: list[int], steps: int) -> None:
        """Open the last patient's newest study, unless the reader has been reading meanwhile."""
        database = self._context.database

        def latest() -> int:
            studies = [load_study(database, each, False) for each in study_ids[-_STUDIES_COMPARED:]]
            theirs = [each for each in studies if each.patient_key == studies[-1].patient_key]
            return max(theirs, key=lambda study: (str(study.date or ""), study.id)).id

        def open_it(study_id: int) -> None:
            if self._session.steps == steps:
                self._context.study_requested.emit(study_id)

        if study_ids:
            self._tasks.run(latest, open_it, key="open")
