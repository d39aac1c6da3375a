import threading
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent

from tests.records.fakes import analysis, candidate
from tests.ui.desk import Desk
from workstation.reading.workspace import Workspace
from workstation.ui import tasks
from workstation.ui.context import Context
from workstation.ui.theme import apply_theme


@pytest.fixture(autouse=True)
def nothing_leaks(qapp, home):
    """Fails a test that leaves a thread running or a window open."""
    apply_theme(qapp)
    before = set(threading.enumerate())
    yield
    tasks.close_all()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    widgets = [widget for widget in qapp.topLevelWidgets() if widget.isVisible()]
    for widget in widgets:
        widget.close()
    started = set(threading.enumerate()) - before
    threads = [thread for thread in started if thread.name != "tqdm_monitor"]
    for thread in threads:
        thread.join(10)
    assert not widgets, "windows left open"
    assert not [thread.name for thread in threads if thread.is_alive()], "threads left running"


@pytest.fixture
def context(qapp, home):
    courier = tasks.Courier()
    with Workspace(home, courier.deliver) as workspace:
        made = Context(workspace)
        made.messages = []
        made.said.connect(lambda text, level: made.messages.append((text, level)))
        yield made
        tasks.close_all()


@pytest.fixture
def desk(qtbot):
    made = Desk()
    yield made
    made.stop()


@pytest.fixture
def model(monkeypatch):
    """Stands in for the models: two marks and a weak candidate on every image, once released."""

    def examine(path, info, model_for, progress):
        while not stand_in.released.wait(0.01):
            progress(0.5)
        return stand_in.result

    found = candidate(20, 30, 0.9), candidate(40, 60, 0.7), candidate(15, 75, 0.3)
    stand_in = SimpleNamespace(released=threading.Event(), result=analysis(*found))
    stand_in.released.set()
    monkeypatch.setattr("workstation.reading.analysing.examine", examine)
    monkeypatch.setattr("workstation.reading.workspace.classify_drawn", lambda *_: None)
    return stand_in
