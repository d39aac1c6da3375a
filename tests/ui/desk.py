"""Drives the real window as a reader would. Shared by tests, benchmarks and the screenshot."""

import sys
import time
from contextlib import ExitStack

from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from workstation.ui.launch import opened_window
from workstation.ui.tasks import Tasks


def pause(milliseconds):
    """Unlike `QTest.qWait`, this lets worker threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop, loop.quit)
    loop.exec()


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        pause(5)


class Desk:
    def __init__(self):
        self._stack = ExitStack()
        self.window = None

    def start(self, *paths, demo=False, size=(1366, 768)):
        hook = sys.excepthook
        self.window = self._stack.enter_context(opened_window(demo))
        self.error_hook, sys.excepthook = sys.excepthook, hook  # let the caller hear of bugs
        self.said = []
        self.window.context.said.connect(lambda text, level: self.said.append((level, text)))
        self.window.start(paths)
        self.window.showNormal()
        self.window.resize(*size)
        self.window.activateWindow()
        wait_until(lambda: self.reading.is_equipped)
        return self

    def stop(self):
        self._stack.close()
        self.window = self.error_hook = None
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def restart(self):
        self.window.close()
        self.stop()
        return self.start().settle()

    @property
    def reading(self):
        return self.window.reading

    @property
    def study(self):
        return self.window.session.study

    @property
    def findings(self):
        return self.reading.findings

    @property
    def busy(self):
        working = any(tasks.busy for tasks in self.window.findChildren(Tasks))
        return working or not self.window.context.workspace.jobs.wait(0)

    def settle(self):
        """Until all work is done and shown."""
        for _ in range(2):
            pause(5)
            wait_until(lambda: not self.busy)
        self.reading.worklist.refresh()
        wait_until(lambda: not self.busy)
        return self

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            active = QApplication.activeWindow()
            if active is None:
                self.window.activateWindow()
                wait_until(self.window.isActiveWindow)
            target = QApplication.focusWidget() or self.window
            letter = key.lower() if len(key) == 1 else combination.key()
            QTest.keyClick(target, letter, combination.keyboardModifiers())
        return self

    def dialog(self, kind):
        wait_until(lambda: [each for each in self.window.findChildren(kind) if each.isVisible()])
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def worklist(self):
        """Each study's text, as painted."""
        worklist = self.reading.worklist
        entries = map(worklist.model.entry, range(worklist.model.rowCount()))
        return [_flat(worklist.row.lines(entry)) for entry in entries]

    def listed(self):
        """Each finding's text, as painted."""
        return [_flat(self.findings.list.lines(row)) for row in self.findings.list.rows]

    def visible_text(self):
        widgets = [*self.window.findChildren(QLabel), *self.window.findChildren(QAbstractButton)]
        return "\n".join(widget.text() for widget in widgets if widget.isVisible())


def _flat(lines):
    return " | ".join(text for line in lines for text, _ in line if text)
