"""The window's commands and their keys."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from workstation import NOTICE, __version__
from workstation.domain.finding import Verdict
from workstation.ui.filing.correction_form import CorrectionForm
from workstation.ui.shortcuts import ShortcutList, keys_in

if TYPE_CHECKING:
    from workstation.ui.window import MainWindow


def _add(menu: QMenu, text: str, run: Callable[[], object], *keys: str) -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.setAutoRepeat(False)  # a key held down must not decide, undo or skip again and again
    action.triggered.connect(lambda: run())
    return action


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._context, self._session = window, window.context, window.session
        self._need_study: list[QAction] = []
        self._file, self._findings = self._file_menu(), self._findings_menu()
        self._rest = [self._window_menu(), self._help_menu()]
        self._viewers: list[QMenu] = []
        for menu in (self._file, self._findings, *self._rest):
            window.menuBar().addMenu(menu)
        self.refresh()

    def add_viewer_menus(self) -> None:
        self._viewers = self._window.reading.viewer.menus()
        for menu in self._viewers:
            self._window.menuBar().insertMenu(self._rest[0].menuAction(), menu)
        self.refresh()

    def refresh(self) -> None:
        """Reading keys work only while the images that they act on are on screen."""
        is_open = self._session.case is not None
        for action in self._need_study:
            action.setEnabled(is_open)
        for menu in self._viewers:
            menu.menuAction().setEnabled(self._window.is_reading)
        self._findings.menuAction().setEnabled(is_open and self._window.is_reading)
        for action, keys in self._steps.items():  # on other pages, the page keys scroll
            action.setShortcuts([QKeySequence(key) for key in keys[not self._window.is_reading :]])
        self._stop_watching.setEnabled(self._window.watched is not None)

    def _file_menu(self) -> QMenu:
        window, menu = self._window, QMenu("&File", self._window)
        importer, keeping = window.importer, window.housekeeping
        _add(menu, "&Open files…", importer.choose_files, "Ctrl+O")
        _add(menu, "Open a &folder…", importer.choose_folder, "Ctrl+Shift+O")
        _add(menu, "Stop &importing", importer.cancel)
        _add(menu, "&Watch a folder…", keeping.ask_watch)
        self._stop_watching = _add(menu, "&Stop watching", lambda: keeping.watch(None))
        menu.addSeparator()
        step = window.reading.worklist.step
        self._steps = {
            _add(menu, "&Next study", lambda: step(True)): ["PgDown", "Ctrl+Down"],
            _add(menu, "&Previous study", lambda: step(False)): ["PgUp", "Ctrl+Up"],
        }
        _add(menu, "Find a pa&tient", window.find_patient, "Ctrl+F")
        self._need_study += [
            _add(menu, "&Correct patient, side or view…", self._correct, "Ctrl+E"),
            _add(menu, "C&lose study", lambda: self._session.open(None), "Ctrl+W"),
            _add(menu, "&Delete patient…", self._delete),
        ]
        menu.addSeparator()
        _add(menu, "&Reader's name…", keeping.ask_reader, "Ctrl+R")
        _add(menu, "&Back up…", keeping.ask_backup)
        _add(menu, "&Quit", window.close, "Ctrl+Q")
        return menu

    def _findings_menu(self) -> QMenu:
        reading, session = self._window.reading, self._session
        menu = QMenu("Fi&ndings", self._window)
        _add(menu, "&Next finding", lambda: reading.findings.step(1), "N")
        _add(menu, "&Previous finding", lambda: reading.findings.step(-1), "Shift+N")
        menu.addSeparator()
        _add(menu, "&Accept", lambda: reading.findings.decide(Verdict.ACCEPTED), "A")
        _add(menu, "&Reject", lambda: reading.findings.decide(Verdict.REJECTED), "R")
        _add(menu, "Leave un&decided", lambda: reading.findings.decide(Verdict.UNDECIDED))
        _add(menu, "Remove a dra&wn finding", lambda: reading.findings.remove(), "Shift+Del")
        _add(menu, "&Undo", session.undo, "U", "Ctrl+Z")
        _add(menu, "Red&o", session.redo, "Shift+U", "Ctrl+Shift+Z")
        menu.addSeparator()
        _add(menu, "D&escribe the finding", lambda: reading.findings.describe(), "E")
        _add(menu, "&Similar past findings", lambda: reading.findings.show_tab(2), "J")
        _add(menu, "Heat &map controls", lambda: reading.findings.show_tab(0), "K")
        menu.addSeparator()
        _add(menu, "Analyse a&gain", session.analyse_again, "F5")
        _add(menu, "&Cancel analysis", session.cancel_analysis, "Shift+F5")
        return menu

    def _window_menu(self) -> QMenu:
        window, menu = self._window, QMenu("&Window", self._window)
        for number, name in enumerate(window.pages, 1):
            _add(menu, f"{name} page", lambda name=name: window.go(name), f"Ctrl+{number}")  # type: ignore[misc]
        menu.addSeparator()
        self._toggle(menu, "Show the &worklist", "window/show_worklist", "F9")
        self._toggle(menu, "Show the &findings", "window/show_findings", "F10")
        _add(menu, "&Next pane", window.reading.next_pane, "F6")
        _add(menu, "&Dismiss errors and notes", window.dismiss, "Ctrl+D")
        hide = _add(menu, "Hide &identity", lambda: None, "Ctrl+I")
        hide.setCheckable(True)
        hide.setChecked(self._context.identity_hidden)
        hide.toggled.connect(self._context.hide_identity)
        return menu

    def _help_menu(self) -> QMenu:
        menu = QMenu("&Help", self._window)
        _add(menu, "&Keys and mouse", self._list_keys, "F1")
        about = f"Breast Workstation {__version__}. {NOTICE} Data: {self._context.database.folder}"
        _add(menu, "&About", lambda: self._context.say(about))
        return menu

    def _toggle(self, menu: QMenu, text: str, setting: str, key: str) -> None:
        settings = self._context.settings
        action = _add(menu, text, lambda: settings.set(setting, action.isChecked()), key)
        action.setCheckable(True)
        action.setChecked(settings.get(setting, True))

    def _list_keys(self) -> None:
        self._window.reading.equip()
        menus = [self._findings, *self._viewers, self._file, *self._rest]
        sections = {menu.title().replace("&", ""): list(keys_in(menu)) for menu in menus}
        mouse = {"Mouse": self._window.reading.viewer.MOUSE_HELP}
        shown = self._window.findChild(ShortcutList) or ShortcutList(sections | mouse, self._window)
        shown.show()
        shown.raise_()

    def _correct(self) -> None:
        if self._session.case and self._may_name_patient():
            CorrectionForm(self._context, self._session.case, self._window).open()

    def _delete(self) -> None:
        if self._session.study and self._may_name_patient():
            self._window.housekeeping.ask_delete(self._session.study)

    def _may_name_patient(self) -> bool:
        if self._context.identity_hidden:
            self._context.say("This names the patient. Show identities first: Ctrl+I.", "warning")
        return not self._context.identity_hidden
