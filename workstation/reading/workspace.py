"""One data folder with its background work: all that a face needs to read studies.

Opening it imports no imaging or inference library.
"""

import getpass
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from workstation.domain.errors import WorkstationError
from workstation.domain.image import Patient
from workstation.domain.study import Given, Study
from workstation.reading.analysing import classify_drawn, summarise_study
from workstation.reading.analysis_queue import AnalysisQueue
from workstation.reading.imported import Imported, ImportSummary, Outcome
from workstation.reading.jobs import Deliver, Job, Jobs, Priority, Progress, call_now
from workstation.reading.review import Review, UndoStack
from workstation.reading.watching import WatchedFolder, check_watchable
from workstation.records import archive, corrections, patients, studies, worklist
from workstation.records.codec import from_json, to_json
from workstation.records.database import Database, MissingError, StorageError
from workstation.records.deletion import delete_patient

if TYPE_CHECKING:
    from workstation.analysis.catalogue import Catalogue

OnFile = Callable[[Imported], object] | None
OnError = Callable[[WorkstationError], object] | None


@dataclass(frozen=True)
class _Watch:
    folder: Path
    given: Given


def reader_name(db: Database) -> str:
    """Whose name goes on decisions: the one that was set, else the OS user's."""
    with suppress(KeyError, OSError):  # a user with no name, as in some containers
        return db.setting("reader") or getpass.getuser()
    return "reader"


class Workspace:
    def __init__(
        self,
        folder: Path | None = None,
        deliver: Deliver = call_now,
        catalogue: "Catalogue | None" = None,
    ) -> None:
        self.db = Database(folder)
        self.jobs = Jobs(deliver)
        self.analyses = AnalysisQueue(self.db, self.jobs, lambda: self.catalogue)
        if catalogue:
            self.catalogue = catalogue
        self._undo: dict[int, UndoStack] = defaultdict(UndoStack)
        self._watcher: tuple[threading.Thread, threading.Event] | None = None
        with suppress(StorageError):  # on a full disk, studies can still be read
            archive.sweep(self.db)

    @cached_property
    def catalogue(self) -> "Catalogue":
        from workstation.analysis.catalogue import Catalogue

        return Catalogue(self.db.folder / "models")

    @property
    def reader(self) -> str:
        return reader_name(self.db)

    @reader.setter
    def reader(self, name: str) -> None:
        self.db.set_setting("reader", name.strip())

    def study(self, study_id: int, evidence: bool = True) -> Study:
        return studies.load_study(self.db, study_id, evidence)

    def review(self, study_id: int) -> Review:
        return Review(self.db, study_id, lambda: self.reader, self._undo[study_id])

    def classify(
        self, finding_id: int, on_done: Callable[[], object] | None = None, on_error: OnError = None
    ) -> Job:
        return self.jobs.submit(
            lambda _: classify_drawn(self.db, self.catalogue, finding_id),
            Priority.NOW,
            key=("classify", finding_id),
            on_done=lambda _: on_done and on_done(),
            on_error=on_error,
        )

    def correct_image(self, image_id: int, **facts: str | None) -> None:
        """Set `modality`, `side` or `view`, and analyse the image as what it now is."""
        with self.db.write():
            corrections.correct_image(self.db, image_id, self.reader, **facts)
            summarise_study(self.db, studies.study_of(self.db, image_id))
        self.analyses.restart(image_id)

    def correct_patient(self, patient_key: int, patient: Patient) -> None:
        patients.correct_patient(self.db, patient_key, patient)

    def move_study(self, study_id: int, patient: int | Patient) -> int:
        return corrections.move_study(self.db, study_id, patient, self.reader)

    def move_image(self, image_id: int, study_id: int | None) -> int:
        with self.db.write():
            old = studies.study_of(self.db, image_id)
            new = corrections.move_image(self.db, image_id, study_id, self.reader)
            summarise_study(self.db, new)
            with suppress(MissingError):  # that was its last image
                summarise_study(self.db, old)
        self._undo[old].done.clear()
        self._undo[old].undone.clear()
        self.analyses.restart(image_id)
        return new

    def merge_patients(self, keep_key: int, other_key: int) -> None:
        corrections.merge_patients(self.db, keep_key, other_key)

    def delete_patient(self, patient_key: int) -> None:
        from workstation.pacs.spool import Spool

        for study_id in patients.studies_of(self.db, patient_key):
            self.analyses.cancel(study_id)
            Spool(self.db.folder).forget(worklist.entry(self.db, study_id).uid)
        delete_patient(self.db, patient_key)

    def backup(self, target: Path, progress: Progress | None = None) -> None:
        """Blocks: call it from a job."""
        from workstation.records.backup import back_up, verify

        faults = back_up(self.db, target, progress)
        verify(target, progress)
        if faults:
            raise WorkstationError(f"The backup is made, but: {' '.join(faults[:5])}")

    def start_import(
        self,
        paths: Sequence[Path],
        given: Given | None = None,
        on_file: OnFile = None,
        on_done: Callable[[ImportSummary], object] | None = None,
        on_error: OnError = None,
    ) -> Job:
        def work(progress: Progress) -> ImportSummary:
            from workstation.reading.importing import import_files

            summary = ImportSummary()
            for result in import_files(self.db, paths, given):
                summary.add(result)
                self._arrived(result, on_file)
                progress(0)
            return summary

        return self.jobs.submit(work, on_done=on_done, on_error=on_error, lane="import")

    @property
    def watched(self) -> Path | None:
        stored = self.db.setting("watch")
        return from_json(_Watch, stored).folder if stored else None

    def watch(
        self, folder: Path | None, given: Given | None = None, on_file: OnFile = None
    ) -> None:
        """Import what arrives in `folder`, also after a restart; None stops that."""
        watch = folder and _Watch(folder.absolute(), given or Given())
        if watch:
            check_watchable(self.db, watch.folder)
        self.db.set_setting("watch", to_json(watch) if watch else "")
        self._start_watching(on_file)

    def resume(self, on_file: OnFile = None) -> None:
        """Go on with what the last run left: the watched folder, and images not yet analysed."""
        self._start_watching(on_file)
        self.analyses.wake()

    def close(self) -> None:
        self._stop_watching()
        self.jobs.close()
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _arrived(self, result: Imported, on_file: OnFile) -> None:
        self.jobs.notify(on_file, result)
        if result.outcome in (Outcome.ADDED, Outcome.DUPLICATE):
            self.analyses.wake()

    def _start_watching(self, on_file: OnFile) -> None:
        self._stop_watching()
        if stored := self.db.setting("watch"):
            watch, stop = from_json(_Watch, stored), threading.Event()
            thread = threading.Thread(
                target=WatchedFolder(self.db, watch.folder, watch.given).follow,
                args=[stop, lambda result: self._arrived(result, on_file)],
                name="workstation-watch",
            )
            self._watcher = thread, stop
            thread.start()

    def _stop_watching(self) -> None:
        if self._watcher:
            thread, stop = self._watcher
            stop.set()
            thread.join()
            self._watcher = None
