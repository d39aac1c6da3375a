"""Background work with priorities, progress and cancel. A thread lives only as long as its job."""

import logging
import threading
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeAlias

from workstation.domain.errors import CancelledError, WorkstationError

Progress: TypeAlias = Callable[[float], None]
Deliver: TypeAlias = Callable[[Callable[[], None]], None]

_WORKERS = 2


class Priority(IntEnum):
    NOW = 0  # short, and the reader is waiting: has one more worker than the rest
    OPEN = 1
    AHEAD = 2
    BACKGROUND = 3


def call_now(callback: Callable[[], None]) -> None:
    callback()


def explain(error: Exception) -> WorkstationError:
    """An error for the user. A bug is logged without its text, which could name a patient."""
    if isinstance(error, WorkstationError):
        return error
    if isinstance(error, OSError):
        return WorkstationError(error.strerror or str(error))
    if isinstance(error, MemoryError):
        return WorkstationError("There is not enough memory for this.")
    stack = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger(__name__).error("Unexpected %s\n%s", type(error).__name__, stack)
    return WorkstationError(f"Unexpected error ({type(error).__name__}).")


@dataclass(eq=False)
class Job:
    work: Callable[[Progress], Any]
    priority: Priority
    key: Hashable
    lane: str
    on_done: Callable[[Any], object] | None
    on_error: Callable[[WorkstationError], object] | None
    on_progress: Callable[[float], object] | None
    cancelled: bool = False
    started: bool = False
    finished: threading.Event = field(default_factory=threading.Event)

    def cancel(self) -> None:
        """From now on none of its callbacks is called, not even one already on its way."""
        self.cancelled = True

    def wait(self, timeout: float | None = None) -> bool:
        return self.finished.wait(timeout)


class Jobs:
    """`deliver` carries each callback to the thread on which it is to run."""

    def __init__(self, deliver: Deliver = call_now) -> None:
        self._deliver = deliver
        self._changed = threading.Condition()
        self._jobs: list[Job] = []
        self._undelivered: dict[Hashable, Job] = {}  # the latest of each key
        self._threads: list[threading.Thread] = []
        self._closed = False

    def submit(
        self,
        work: Callable[[Progress], Any],
        priority: Priority = Priority.OPEN,
        key: Hashable = None,
        on_done: Callable[[Any], object] | None = None,
        on_error: Callable[[WorkstationError], object] | None = None,
        on_progress: Callable[[float], object] | None = None,
        lane: str = "",
    ) -> Job:
        """A job cancels the earlier one of its `key`. Jobs of one `lane` run one at a time."""
        job = Job(work, priority, key, lane, on_done, on_error, on_progress)
        with self._changed:
            job.cancelled = self._closed
            if key is not None:
                if earlier := self._undelivered.get(key):
                    earlier.cancel()
                self._undelivered[key] = job
            self._jobs.append(job)
            self._dispatch()
        return job

    def notify(self, callback: Callable[..., object] | None, *values: object) -> None:
        """Deliver something that stays true even if its job is cancelled."""

        def call() -> None:
            if callback and not self._closed:
                callback(*values)

        self._deliver(call)

    def wait(self, timeout: float | None = None) -> bool:
        """Until nothing is queued or running."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._jobs, timeout)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for job in self._jobs:
                job.cancel()
            self._dispatch()
        for thread in self._threads:
            thread.join()

    def _dispatch(self) -> None:
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        for job in sorted(self._jobs, key=lambda job: job.priority):
            if job.started:
                continue
            beside = sum(other.started and other.lane == job.lane for other in self._jobs)
            if job.cancelled:
                self._retire(job)
            elif beside < (1 if job.lane else _WORKERS + (job.priority == Priority.NOW)):
                job.started = True
                thread = threading.Thread(target=self._run, args=[job], name="workstation-job")
                thread.start()
                self._threads.append(thread)

    def _retire(self, job: Job) -> None:
        self._jobs.remove(job)
        if job.cancelled:
            self._forget(job)
        job.finished.set()
        self._changed.notify_all()

    def _forget(self, job: Job) -> None:
        with self._changed:
            if self._undelivered.get(job.key) is job:
                del self._undelivered[job.key]

    def _run(self, job: Job) -> None:
        def tell(callback: Callable[[Any], object] | None, value: object) -> None:
            if callback and not job.cancelled:
                callback(value)

        def finish(callback: Callable[[Any], object] | None, value: object) -> None:
            self._forget(job)
            tell(callback, value)

        def progress(fraction: float) -> None:
            if job.cancelled:
                raise CancelledError
            if job.on_progress:
                self.notify(tell, job.on_progress, fraction)

        try:
            try:
                callback, value = job.on_done, job.work(progress)
            except CancelledError:
                callback, value = None, None
            except Exception as error:
                callback, value = job.on_error, explain(error)
            self.notify(finish, callback, value)
        finally:
            with self._changed:
                self._retire(job)
                self._dispatch()
