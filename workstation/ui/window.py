"""The application window: its pages, its status bar, and its start and end."""

import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QMainWindow,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from workstation import NOTICE
from workstation.pacs.spool import Spool
from workstation.records.database import MissingError
from workstation.records.worklist import entry
from workstation.ui import pages
from workstation.ui.context import Context
from workstation.ui.filing.housekeeping import Housekeeping
from workstation.ui.filing.importer import Importer
from workstation.ui.labels import plain_label, plain_tooltip
from workstation.ui.lazy import Lazy
from workstation.ui.menus import Menus
from workstation.ui.messages import Messages
from workstation.ui.reading_page import ReadingPage
from workstation.ui.session import Session
from workstation.ui.tasks import Tasks
from workstation.ui.theme import ACCENT, MUTED, TEXT

_PAGE_TABS = f"""
QTabBar::tab {{ color: {MUTED}; padding: 3px 12px; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-color: {ACCENT}; }}
"""


class MainWindow(QMainWindow):
    def __init__(self, context: Context, demo: bool = False) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.context = context
        self._demo, self._started, self._ended = demo, False, False
        self._tasks = Tasks(self)
        self.watched: Path | None = None
        self.session = Session(context, self)
        self.importer = Importer(context, self.session, self)
        self.housekeeping = Housekeeping(context, self.importer.arrived, self)
        self.messages = Messages(context)
        self.reading = ReadingPage(context, self.session, self.importer)
        self._others = {
            "Report": Lazy(lambda: pages.report(context), self._tell_study),
            "Patient": Lazy(lambda: pages.timeline(context), self._tell_study),
            "Network": Lazy(self._network_page, self._tell_study),
            "Audit": Lazy(lambda: pages.audit(context)),
            "Models": Lazy(lambda: pages.models(context)),
        }
        self.pages: dict[str, Any] = {"Read": self.reading, **self._others}
        self._lay_out()
        self._menus = Menus(self)
        self._build_status_bar()

        context.study_requested.connect(self.open_study)
        context.identity_changed.connect(self._show_status)
        self.housekeeping.changed.connect(self._show_status)
        self.reading.equipped.connect(self._menus.add_viewer_menus)
        self.session.changed.connect(self._study_changed)

    @property
    def is_reading(self) -> bool:
        return self._stack.currentWidget() is self.reading

    def start(self, paths: Sequence[Path] = ()) -> None:
        """Show the worklist; whatever is slow to load follows once it is usable."""

        def go_on() -> None:
            self._tasks.run(
                pages.load_imaging, lambda _: self._finish_start(not paths), key="first"
            )
            # Once frozen, the libraries' objects no longer make each collection a visible stall.
            self._tasks.run(pages.load_analysis, lambda _: gc.freeze(), key="then")
            if self._demo:
                self.importer.open_demo()
            elif paths:
                self.importer.open(paths)

        self.reading.worklist.model.loaded.connect(
            lambda: QTimer.singleShot(0, self, go_on), Qt.ConnectionType.SingleShotConnection
        )
        stored = QByteArray.fromHex(self.context.settings.get("window/geometry", "").encode())
        if not self.restoreGeometry(stored):
            self.resize(self.screen().availableSize())
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.show()
        self.reading.take_focus()

    def go(self, page: str) -> None:
        self._tabs.setCurrentIndex(list(self.pages).index(page))

    def open_study(self, study_id: int) -> None:
        self.session.open(study_id)
        self.go("Read")

    def find_patient(self) -> None:
        self.go("Read")
        self.reading.worklist.show()
        self.reading.worklist.filters.search.setFocus()
        self.reading.worklist.filters.search.selectAll()

    def dismiss(self) -> None:
        (self.messages if self.messages.errors else self.importer.notes).dismiss()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the source deleted
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.go("Read")
        self.importer.open([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self._started:
            self.context.worklist_changed.emit()  # a command or another window may have written
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if focus := self.focusWidget():
            focus.clearFocus()  # a field stores itself when it is left
        if any(self.session.storing.values()):
            event.ignore()
            failures = self.session.failures
            QTimer.singleShot(20, self, lambda: self._close_unless_failed(failures))
        else:
            self.shut_down()

    def shut_down(self) -> None:
        """Store the layout, finish every write and end every thread."""
        if self._ended:
            return
        self._ended = True
        self.context.settings.set("window/geometry", bytes(self.saveGeometry().data()).hex())
        self._remember_place()
        self.context.settings.sync()
        for page in self.pages.values():
            page.shut_down()
        for tasks in self.findChildren(Tasks):
            tasks.close()
        self.context.workspace.close()
        gc.unfreeze()
        for window in self.findChildren(QWidget):
            if window.isWindow():
                window.close()

    def _close_unless_failed(self, failures: int) -> None:
        """The window stays open if a last decision could not be stored, to say so."""
        if self.session.failures == failures:
            self.close()

    def _finish_start(self, reopen: bool) -> None:
        self._started = True
        self.reading.equip()
        self.housekeeping.resume()
        if Spool(self.context.database.folder).has_work():
            self._others["Network"].widget()
        place = self._stored_place()
        if reopen and place and self.session.steps == 0:
            try:
                if entry(self.context.database, place["study"]).uid == place["uid"]:
                    self.session.open(place["study"], place["finding"])
            except MissingError:
                self._remember_place()

    def _stored_place(self) -> dict[str, Any]:
        return self.context.settings.get("window/place", {})

    def _remember_place(self) -> None:
        study, finding = self.session.study, self.session.selected
        if study or self.session.steps:
            place = {"study": study.id, "uid": study.uid, "finding": finding} if study else {}
            self.context.settings.set("window/place", place)

    def _study_changed(self) -> None:
        self._menus.refresh()
        for page in self._others.values():
            page.refresh()
        study = self.session.study
        if self._stored_place().get("study") != (study and study.id):
            self._remember_place()

    def _tell_study(self, page: Any) -> None:
        if self.session.study and page is not self._others["Network"].made:
            self.reading.viewer.reveal_marks()  # these pages show them, so the first look is over
        page.show_study(self.session.study)

    def _network_page(self) -> QWidget:
        page: Any = pages.network(self.context)
        page.summary_changed.connect(self._network.setText)
        return page

    def _turn_page(self, number: int) -> None:
        self._stack.setCurrentIndex(number)
        self._menus.refresh()
        list(self.pages.values())[number].take_focus()

    def _lay_out(self) -> None:
        title = "Breast Workstation"
        self.setWindowTitle(f"{title} – demo on synthetic studies" if self._demo else title)
        self._stack = QStackedWidget()
        self._tabs = QTabBar(drawBase=False, expanding=False)
        self._tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._tabs.setStyleSheet(_PAGE_TABS)
        for number, (name, page) in enumerate(self.pages.items()):
            self._stack.addWidget(page)
            self._tabs.addTab(name)
            self._tabs.setTabToolTip(number, f"Ctrl+{number + 1}")
        self._tabs.currentChanged.connect(self._turn_page)
        self.menuBar().setNativeMenuBar(False)  # it holds the page tabs
        self.menuBar().setCornerWidget(self._tabs)
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.messages)
        column.addWidget(self._stack, 1)
        self.setCentralWidget(body)

    def _build_status_bar(self) -> None:
        self._network = plain_label(role="muted", wrap=False)
        self._modes = plain_label(role="warning", wrap=False)
        self._reader = QToolButton()
        self._reader.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._reader.setToolTip("Change the name that goes on decisions (Ctrl+R)")
        self._reader.clicked.connect(self.housekeeping.ask_reader)
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        bar.setContentsMargins(6, 0, 6, 0)
        bar.addPermanentWidget(self.messages.line, 1)
        activities = self.importer.activity, self.housekeeping.activity
        notice = plain_label(NOTICE, "muted", wrap=False)
        for widget in (*activities, self._network, self._modes, self._reader, notice):
            bar.addPermanentWidget(widget)
        for activity in activities:
            activity.hide()
        self._show_status()

    def _show_status(self) -> None:
        hidden = self.context.identity_hidden
        self.watched = self.context.workspace.watched
        modes = {
            "Demo: nothing is kept": self._demo,
            "Watching a folder": self.watched,
            "Identity hidden": hidden,
        }
        self._modes.setText(" · ".join(name for name, on in modes.items() if on))
        self._modes.setToolTip("" if hidden else plain_tooltip(str(self.watched or "")))
        self._reader.setText(f"Reader: {self.context.reader[:30]}".replace("&", "&&"))
        self._menus.refresh()
