"""Runs the application, from making it to ending its threads."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PySide6.QtCore import QLibraryInfo, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from workstation.domain.errors import WorkstationError
from workstation.paths import RESOURCES
from workstation.reading.workspace import Workspace
from workstation.ui.context import Context
from workstation.ui.failures import catching_errors
from workstation.ui.system_check import why_no_window
from workstation.ui.tasks import Courier
from workstation.ui.theme import add_fonts, apply_theme
from workstation.ui.window import MainWindow

_REFUSAL_MS = 30_000
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def run(paths: Sequence[Path] = (), demo: bool = False) -> int:
    app = application()
    with ExitStack() as stack:
        try:
            window = stack.enter_context(opened_window(demo))
        except (WorkstationError, OSError) as error:
            in_terminal = sys.stderr and sys.stderr.isatty()
            if not in_terminal and app.platformName() != "offscreen":  # started from a menu
                _refuse(str(error))
            raise
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: QTimer.singleShot(0, window, window.close))
        pulse = QTimer(window)
        pulse.timeout.connect(lambda: None)  # Python sees a signal only while it runs
        pulse.start(250)
        window.reading.equipped.connect(add_fonts)
        window.start(paths)
        return app.exec()


def application() -> QApplication:
    app = QApplication.instance() or _connect_to_display()
    assert isinstance(app, QApplication)
    app.setApplicationName("Breast Workstation")
    app.setDesktopFileName("breast-workstation")
    app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "workstation.png")))
    apply_theme(app)
    # Every call from Qt into Python waits this long for a busy worker to let go of the GIL.
    sys.setswitchinterval(0.001)
    if sys.platform == "linux":
        _give_back_freed_images()
    return app


def _give_back_freed_images() -> None:
    """glibc learns to keep freed blocks of up to 32 MB for each thread: 300 MB over a day."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 9 * 2**20)  # just above a picture of a full-HD screen
    libc.mallopt(_M_TRIM_THRESHOLD, 18 * 2**20)


@contextmanager
def opened_window(demo: bool = False) -> Iterator[MainWindow]:
    """The window on the user's data folder, not yet shown."""
    courier = Courier()
    with Workspace(deliver=courier.deliver) as workspace:
        context = Context(workspace)

        def show_error(text: str) -> None:
            courier.deliver(lambda: context.say(text, "error"))

        window = MainWindow(context, demo)
        with catching_errors(workspace.db.folder, show_error):
            try:
                yield window
            finally:
                window.shut_down()
                window.deleteLater()


def _refuse(reason: str) -> None:
    box = QMessageBox(QMessageBox.Icon.Critical, "The data folder cannot be opened", reason)
    box.setTextFormat(Qt.TextFormat.PlainText)
    QTimer.singleShot(_REFUSAL_MS, box, box.close)  # a script has nobody to close it
    box.exec()


def _connect_to_display() -> QApplication:
    """Qt aborts the process if it cannot; its last message is the only chance to explain."""
    heard: list[str] = []

    def listen(kind: QtMsgType, _: object, text: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
            reason = why_no_window(plugins, heard[0] if heard else text)
            print(f"workstation: {reason}", file=sys.stderr, flush=True)
            os._exit(1)
        heard.append(text)

    qInstallMessageHandler(listen)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    return app
