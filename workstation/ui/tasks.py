"""The bridge between the UI thread and workers. Call it from the UI thread only."""

import contextlib
import threading
import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from workstation.domain.errors import CancelledError
from workstation.reading.jobs import explain

Result = TypeVar("Result")
Report = Callable[[Any], None]

_all: "weakref.WeakSet[Tasks]" = weakref.WeakSet()


@dataclass(eq=False)
class _Task:
    key: Hashable | None
    done: Callable[[Any], object] | None
    failed: Callable[[str], object] | None
    progress: Callable[[Any], object] | None
    cancelled: threading.Event = field(default_factory=threading.Event)


class Courier(QObject):
    """Carries calls from any thread to the UI thread."""

    _arrived = Signal(object)

    def __init__(self, owner: QObject | None = None) -> None:
        super().__init__(owner)
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def deliver(self, call: Callable[[], None]) -> None:
        with contextlib.suppress(RuntimeError):  # the owner has been deleted
            self._arrived.emit(call)

    def _call(self, call: Callable[[], None]) -> None:
        call()


class Tasks(Courier):
    """Runs work on worker threads and hands the results to the UI thread.

    A task with a key is superseded by the next with that key: it is told to stop, and nothing
    more is heard of it. A task without a key always runs, even at exit, as a write must.
    """

    def __init__(self, owner: QObject, threads: int = 1) -> None:
        super().__init__(owner)
        self._pool = ThreadPoolExecutor(threads, "task")
        self._open: set[_Task] = set()
        self._closed = False
        _all.add(self)

    @property
    def busy(self) -> bool:
        return bool(self._open)

    def run(
        self,
        work: Callable[[], Result],
        done: Callable[[Result], object] | None = None,
        *,
        key: Hashable | None = None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Without `failed`, an error is raised on the UI thread, where the window shows it."""
        self.run_with_progress(lambda _: work(), done, key=key, failed=failed)

    def run_with_progress(
        self,
        work: Callable[[Report], Result],
        done: Callable[[Result], object] | None = None,
        *,
        key: Hashable | None = None,
        failed: Callable[[str], object] | None = None,
        progress: Callable[[Any], object] | None = None,
    ) -> None:
        """`work` is given a function that feeds `progress`, and raises once cancelled."""
        if self._closed:
            if key is None:  # a field that stores itself on losing focus, as the window goes
                work(lambda _: None)
            return
        if key is not None:
            self.cancel(key)
        task = _Task(key, done, failed, progress)
        self._open.add(task)
        self._pool.submit(self._work, task, work)

    def cancel(self, key: Hashable) -> None:
        for task in [task for task in self._open if task.key == key]:
            task.cancelled.set()
            self._open.remove(task)

    def close(self) -> None:
        """Cancel the tasks that have a key, finish the others, and end the threads."""
        self._closed = True
        for task in self._open:
            if task.key is not None:
                task.cancelled.set()
        self._open.clear()
        self._pool.shutdown()

    def _work(self, task: _Task, work: Callable[[Report], object]) -> None:
        def report(value: object) -> None:
            if task.cancelled.is_set():
                raise CancelledError
            if task.progress:
                self._post(task, "progress", value)

        if task.cancelled.is_set():
            return
        try:
            self._post(task, "done", work(report))
        except Exception as error:
            self._post(task, "failed", error)

    def _post(self, task: _Task, kind: str, value: object) -> None:
        self.deliver(lambda: self._handle(task, kind, value))

    def _handle(self, task: _Task, kind: str, value: Any) -> None:
        if task not in self._open:
            return
        if kind != "progress":
            self._open.remove(task)
        if kind == "failed":
            if isinstance(value, CancelledError):
                return
            if task.failed is None:
                raise value
            value = str(explain(value))
        if callback := getattr(task, kind):
            callback(value)


def close_all() -> None:
    for tasks in list(_all):
        tasks.close()
