import threading

import pytest
from PySide6.QtCore import QObject

from workstation.domain.errors import WorkstationError
from workstation.ui.tasks import Tasks


@pytest.fixture
def tasks():
    owner = QObject()
    yield Tasks(owner)


def test_work_runs_on_a_worker_and_its_result_arrives_on_the_ui_thread(qtbot, tasks):
    seen = []
    tasks.run(threading.get_ident, lambda worker: seen.extend([worker, threading.get_ident()]))
    qtbot.waitUntil(lambda: not tasks.busy)
    assert seen[0] != seen[1] == threading.get_ident()


def test_a_finished_result_is_dropped_once_superseded(qtbot, tasks):
    seen, finished = [], threading.Event()
    tasks.run(lambda: "old", seen.append, key="study")
    tasks.run(finished.set)
    assert finished.wait(30)
    tasks.run(lambda: "new", seen.append, key="study")
    qtbot.waitUntil(lambda: not tasks.busy)
    assert seen == ["new"]


def test_closing_stops_keyed_work_and_finishes_writes(qtbot, tasks):
    def endless(report):
        while True:
            report(0)
            threading.Event().wait(0.01)

    written = []
    tasks.run_with_progress(endless, key="analysis")
    tasks.run(lambda: written.append("queued"))
    tasks.close()
    tasks.run(lambda: written.append("late"))
    assert written == ["queued", "late"]


def test_a_failure_comes_as_words(qtbot, tasks):
    def refuse():
        raise WorkstationError("The disk is full")

    messages = []
    tasks.run(refuse, failed=messages.append)
    tasks.run(lambda: {}["Doe^Jane"], failed=messages.append)
    qtbot.waitUntil(lambda: not tasks.busy)
    assert messages[0] == "The disk is full"
    assert "KeyError" in messages[1] and "Doe" not in messages[1]
