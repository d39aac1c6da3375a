"""The reading room: worklist left, images in the middle, findings right."""

from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from workstation.ui import pages
from workstation.ui.context import Context
from workstation.ui.filing.importer import Importer
from workstation.ui.findings.panel import FindingsPanel
from workstation.ui.session import Case, Session
from workstation.ui.welcome import Welcome
from workstation.ui.worklist.panel import Worklist
from workstation.ui.worklist.row import HOLD_MARKS

if TYPE_CHECKING:
    from workstation.ui.viewer.viewer import Viewer


class ReadingPage(QWidget):
    """The viewer and the findings pane are made by `equip`, after the worklist is on screen."""

    equipped = Signal()
    viewer: "Viewer"
    findings: FindingsPanel

    def __init__(self, context: Context, session: Session, importer: Importer) -> None:
        super().__init__()
        self._context, self._session = context, session
        self.is_equipped = False
        self._shown_id: int | None = None
        self.worklist = Worklist(context)
        self.welcome = Welcome(importer)
        self._stage = QStackedWidget()
        self._stage.addWidget(self.welcome)
        middle = QWidget()
        self._middle = QVBoxLayout(middle)
        self._middle.setContentsMargins(0, 0, 0, 0)
        self._middle.setSpacing(0)
        self._middle.addWidget(self._stage, 1)
        self._middle.addWidget(importer.notes)
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(self.worklist)
        self._splitter.addWidget(middle)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.splitterMoved.connect(self._remember_widths)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self._splitter)

        self.worklist.model.loaded.connect(self._worklist_loaded)
        session.changed.connect(self._show_case)
        context.settings.changed.connect(self._setting_changed)
        self._arrange()

    def equip(self) -> None:
        if self.is_equipped:
            return
        session, context = self._session, self._context
        viewer = self.viewer = pages.viewer(context)
        self.findings = FindingsPanel(context, session, viewer)
        self.is_equipped = True
        self._toolbar = viewer.toolbar()
        self._middle.insertWidget(0, self._toolbar)
        self._stage.addWidget(viewer)
        self._splitter.addWidget(self.findings)
        self.findings.splitter.setSizes(context.settings.get("window/findings_split", [500, 500]))
        self.findings.splitter.splitterMoved.connect(self._remember_widths)

        viewer.hide_identity(context.identity_hidden)
        context.identity_changed.connect(viewer.hide_identity)
        viewer.message.connect(context.say)
        viewer.finding_picked.connect(self._picked)
        viewer.selection_cleared.connect(self._escape)
        viewer.outline_edited.connect(session.edit_outline)
        viewer.outline_drawn.connect(session.draw)
        viewer.shown_findings_changed.connect(self._note_first_look)
        session.selection_changed.connect(self._show_selection)
        session.progressed.connect(self._show_progress)
        session.next_loaded.connect(self._decode_ahead)
        self._arrange()
        self.equipped.emit()

    def take_focus(self) -> None:
        (self.findings.list if self._shown_id else self.worklist.view).setFocus()

    def next_pane(self) -> None:
        panes: list[QWidget] = [self.worklist.view]
        if self._shown_id:
            panes += [self.findings.list, self.findings.tabs.tabBar()]
        panes = [pane for pane in panes if pane.isVisible()]
        at = next((number for number, pane in enumerate(panes) if pane.hasFocus()), -1)
        if panes:
            panes[(at + 1) % len(panes)].setFocus()

    def shut_down(self) -> None:
        if self.is_equipped:
            self.findings.details.shut_down()
            self.viewer.shutdown()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and _is_typing(cast(QKeyEvent, event)):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:  # out of a field, keeping the selection
            self.take_focus()
        else:
            super().keyPressEvent(event)

    def _show_case(self) -> None:
        case = self._session.case
        if case:
            self.equip()
        study_id = case.study.id if case else None
        switched, self._shown_id = study_id != self._shown_id, study_id
        if switched:
            self._arrange()
        if self.is_equipped:
            self.viewer.show_study(self._session.study, case.prior if case else None)
            self._show_progress()
            self.findings.refresh()
            self._note_first_look()
        self.worklist.mark_open(study_id)
        if switched and self.isVisible() and not self.worklist.view.hasFocus():
            self.take_focus()

    def _show_selection(self, reveal: bool) -> None:
        self.viewer.select_finding(self._session.selected, reveal)

    def _show_progress(self) -> None:
        for image in self._session.study.images if self._session.study else ():
            self.viewer.set_progress(image.id, self._session.progress(image.id))

    def _picked(self, finding_id: int) -> None:
        self._session.select(finding_id, reveal=False)
        if self._session.selected is None:
            self._context.say("That finding is the prior study's. Open that study to change it.")

    def _escape(self) -> None:
        self._session.select(None)
        self.take_focus()

    def _note_first_look(self) -> None:
        holding = self._context.settings.get(HOLD_MARKS, False)
        if self._shown_id and holding and not self.viewer.marks_held:
            self.worklist.mark_revealed(self._shown_id)

    def _worklist_loaded(self) -> None:
        model = self.worklist.model
        self.welcome.show_count(model.rowCount() or self.worklist.filters.narrowed)
        if self._shown_id and model.place.study_id == self._session.wanted:
            self._session.look_ahead(model.place.after)

    def _decode_ahead(self, case: Case | None) -> None:
        if case:
            self.viewer.prefetch(case.study, case.prior)

    def _setting_changed(self, key: str) -> None:
        if key in ("window/show_worklist", "window/show_findings"):
            self._arrange()

    def _arrange(self) -> None:
        settings, reading = self._context.settings, self._shown_id is not None
        self.worklist.setVisible(settings.get("window/show_worklist", True) or not reading)
        if self.is_equipped:
            self._stage.setCurrentWidget(self.viewer if reading else self.welcome)
            self._toolbar.setVisible(reading)
            self.findings.setVisible(reading and settings.get("window/show_findings", True))
        letter = self.fontMetrics().height()
        left = settings.get("window/worklist_width", 17 * letter)
        right = settings.get("window/findings_width", 21 * letter)
        self._splitter.setSizes([left, max(1, self.width() - left - right), right])

    def _remember_widths(self) -> None:
        settings = self._context.settings
        if self.worklist.isVisible():
            settings.set("window/worklist_width", self.worklist.width())
        if self.is_equipped and self.findings.isVisible():
            settings.set("window/findings_width", self.findings.width())
            settings.set("window/findings_split", self.findings.splitter.sizes())


def _is_typing(key: QKeyEvent) -> bool:
    """Whether the focused control needs this key: R for "round" must not reject the finding."""
    focus = QApplication.focusWidget()
    if key.modifiers() & ~Qt.KeyboardModifier.ShiftModifier:
        return False
    if key.key() == Qt.Key.Key_Escape:
        return isinstance(focus, QComboBox | QLineEdit | QPlainTextEdit | QAbstractButton)
    if isinstance(focus, QPlainTextEdit):
        return key.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
    if isinstance(focus, QComboBox):
        return key.text().isalnum() or key.text() == " "
    return isinstance(focus, QAbstractButton) and key.text() == " "
