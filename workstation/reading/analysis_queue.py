"""Which stored image is analysed next: the open study's, the next study's, then the backlog."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from workstation.domain.errors import WorkstationError
from workstation.reading.analysing import analyse_stored
from workstation.reading.jobs import Job, Jobs, Priority, Progress
from workstation.records.analyses import current_analyses, waiting_images
from workstation.records.database import Database, MissingError
from workstation.records.studies import study_of

if TYPE_CHECKING:
    from workstation.analysis.catalogue import Catalogue


class AnalysisQueue:
    """Any thread may call it. Callbacks name their study and image, and come through `jobs`."""

    def __init__(self, db: Database, jobs: Jobs, catalogue: Callable[[], "Catalogue"]) -> None:
        self.on_progress: Callable[[int, int, float], object] | None = None
        self.on_done: Callable[[int, int], object] | None = None
        self.on_error: Callable[[WorkstationError], object] | None = None
        self._db, self._jobs, self._catalogue = db, jobs, catalogue
        self._lock = threading.RLock()
        self._queued: dict[int, Job] = {}  # by image
        self._held: set[int] = set()  # studies that the reader has cancelled
        self._focus: tuple[int | None, int | None] = (None, None)
        self._backlog_after: int | None = None  # the last image taken; None: not working through it

    def focus(self, study_id: int | None, next_study_id: int | None = None) -> None:
        """Analyse what these lack, in this order and ahead of all else."""
        with self._lock:
            if study_id is not None and study_id != self._focus[0]:
                self._held.discard(study_id)
            self._focus = (study_id, next_study_id)
            for job in self._queued.values():
                job.priority = Priority.BACKGROUND
            self._queue_focus()

    def again(self, study_id: int) -> None:
        """Analyse every image of the study anew. What the reader has done stays."""
        with self._lock:
            self.cancel(study_id)
            self._held.discard(study_id)
            for image_id in current_analyses(self._db, study_id):
                self._queue(study_id, image_id, Priority.OPEN, again=True)

    def cancel(self, study_id: int) -> None:
        """Stop, and leave the study alone until it is opened or asked for again."""
        with self._lock:
            self._held.add(study_id)
            for image_id in current_analyses(self._db, study_id):
                if job := self._queued.pop(image_id, None):
                    job.cancel()
            self._queue_backlog()

    def restart(self, image_id: int) -> None:
        """The image was corrected or moved: drop what is under way for it."""
        with self._lock:
            if job := self._queued.pop(image_id, None):
                job.cancel()
            study_id = study_of(self._db, image_id)
            for waiting, analysis_id in current_analyses(self._db, study_id).items():
                if analysis_id is None:
                    self._queue(study_id, waiting, Priority.OPEN)
            self._queue_backlog()

    def wake(self) -> None:
        """Work through whatever waits in the database."""
        with self._lock:
            self._backlog_after = 0
            self._queue_focus()
            self._queue_backlog()

    def busy(self, image_id: int) -> bool:
        """Whether the image is queued or being analysed."""
        return image_id in self._queued

    def _queue_focus(self) -> None:
        for study_id, priority in zip(self._focus, (Priority.OPEN, Priority.AHEAD), strict=True):
            if study_id is not None and study_id not in self._held:
                for image_id, analysis_id in current_analyses(self._db, study_id).items():
                    if analysis_id is None or image_id in self._queued:
                        self._queue(study_id, image_id, priority)

    def _queue_backlog(self) -> None:
        # One image at a time, so that an archive of any size takes no memory.
        while not self._queued and self._backlog_after is not None:
            waiting = waiting_images(self._db, self._backlog_after, limit=1)
            self._backlog_after = waiting[0][0] if waiting else None
            if waiting and waiting[0][1] not in self._held:
                self._queue(waiting[0][1], waiting[0][0], Priority.BACKGROUND)

    def _queue(self, study_id: int, image_id: int, priority: Priority, again: bool = False) -> None:
        if earlier := self._queued.get(image_id):
            earlier.priority = min(earlier.priority, priority)
            return

        def work(progress: Progress) -> None:
            try:
                if again or current_analyses(self._db, study_id).get(image_id, 0) is None:
                    analyse_stored(self._db, self._catalogue(), image_id, progress)
            except MissingError:
                pass  # deleted meanwhile
            except WorkstationError:
                self._backlog_after = None  # the disk, not the image: the next would fail too
                raise
            finally:
                with self._lock:
                    if self._queued.get(image_id) is job:
                        del self._queued[image_id]
                    self._queue_backlog()
                self._jobs.notify(self.on_done, study_id, image_id)

        job = self._queued[image_id] = self._jobs.submit(
            work,
            priority,
            on_error=lambda error: self.on_error and self.on_error(error),
            on_progress=lambda done: (
                self.on_progress and self.on_progress(study_id, image_id, done)
            ),
            lane="analysis",
        )
