"""The findings pane: the study's header, the list, the verdicts, and tabs about the selection."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QHBoxLayout,
    QSplitter,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from workstation.domain.finding import Verdict
from workstation.ui import pages
from workstation.ui.context import Context
from workstation.ui.findings import wording
from workstation.ui.findings.documents import Documents
from workstation.ui.findings.header import StudyHeader
from workstation.ui.findings.listing import FindingList
from workstation.ui.labels import button, plain_label, scrolling
from workstation.ui.lazy import Lazy
from workstation.ui.session import Session

if TYPE_CHECKING:
    from workstation.ui.viewer.viewer import Viewer


class FindingsPanel(QWidget):
    def __init__(self, context: Context, session: Session, viewer: "Viewer") -> None:
        super().__init__()
        self._context, self._session, self._viewer = context, session, viewer
        self.header = StudyHeader(context, session)
        self.tally = plain_label(role="heading")
        self.list = FindingList(session)
        self.next = button("Next (N)", lambda: self.step(1))
        self.next.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.accept = button("Accept (A)", lambda: self.decide(Verdict.ACCEPTED), "primary")
        self.reject = button("Reject (R)", lambda: self.decide(Verdict.REJECTED))
        self.undo = button("Undo (U)", session.undo)
        self.details = Lazy(lambda: pages.details_form(context), self._tell_selection)
        self.similar = Lazy(lambda: pages.similar_panel(context), self._tell_selection)
        self.documents = Documents(context)
        self.tabs = QTabWidget(documentMode=True)
        self.splitter = QSplitter(Qt.Orientation.Vertical)
        self._lay_out()

        later = Qt.ConnectionType.QueuedConnection  # the list asks while it paints
        self.list.thumbnail_wanted.connect(viewer.request_thumbnail, later)
        viewer.thumbnail_ready.connect(self.list.set_thumbnail)
        viewer.shown_findings_changed.connect(self.refresh)
        session.selection_changed.connect(self._show_selection)
        session.progressed.connect(self.list.viewport().update)
        context.identity_changed.connect(self.refresh)

    def refresh(self) -> None:
        case, held = self._session.case, self._viewer.marks_held
        rows = wording.listing(case.study, self._viewer.shows) if case else []
        self.header.refresh(held)
        self.tally.setText(wording.tally(case.study, rows, case.analysing, held) if case else "")
        self.list.show_rows(rows)
        self.next.setVisible(bool(rows))
        self._viewer.set_finding_labels({row.finding.id: row.label for row in rows})
        self.documents.show_study(self._session.study)
        self.tabs.setTabVisible(3, bool(case and case.study.documents))
        self.undo.setEnabled(bool(case and case.can_undo))
        if self._session.selected and self.list.selected_row is None:
            self._session.select(None)  # a key must never decide on what is out of sight
        else:
            self._show_selection()

    def step(self, by: int) -> None:
        """Select the next or the previous finding, going round."""
        rows, at = self.list.rows, self.list.selected_row
        if not rows:
            self._context.say(f"{self.tally.text().rstrip('.')}. D draws a finding.")
            return
        undecided = (n for n, row in enumerate(rows) if row.finding.verdict == Verdict.UNDECIDED)
        number = next(undecided, 0) if at is None else (at + by) % len(rows)
        self._session.select(rows[number].finding.id)

    def decide(self, verdict: Verdict) -> None:
        if self._session.selected is None:
            self._context.say("Select a finding first: N goes to the next.", "warning")
        else:
            self._session.decide(self._session.selected, verdict)

    def remove(self) -> None:
        finding = self._session.finding
        if finding and finding.drawn:
            self._session.remove(finding.id)
        else:
            self._context.say("Only a drawn finding can be removed. R rejects a mark.", "warning")

    def show_tab(self, number: int) -> None:
        if self.tabs.isTabVisible(number):
            self.show()
            self.tabs.setCurrentIndex(number)

    def describe(self) -> None:
        self.show_tab(1)
        self.details.take_focus()

    def _show_selection(self) -> None:
        for each in (self.accept, self.reject):
            each.setEnabled(self._session.selected is not None)
        self.details.refresh()
        self.similar.refresh()

    def _tell_selection(self, widget: Any) -> None:
        study, finding = self._session.study, self._session.finding
        image = study.image(finding.image_id) if study and finding else None
        widget.show_finding(study, image, finding)

    def _lay_out(self) -> None:
        controls = self._viewer.overlay_controls()
        self.tabs.addTab(scrolling(controls), "Map")
        self.tabs.addTab(scrolling(self.details), "Details")
        self.tabs.addTab(self.similar, "Similar")
        self.tabs.addTab(self.documents, "Documents")
        self.tabs.tabBar().setDrawBase(False)
        verdicts = QHBoxLayout()
        for each in (self.accept, self.reject, self.undo):
            # Were a click to leave the focus here, the space bar would decide again.
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            verdicts.addWidget(each)
        upper = QWidget()
        column = QVBoxLayout(upper)
        column.setContentsMargins(0, 0, 0, 0)
        heading = QHBoxLayout()
        heading.addWidget(self.tally, 1)
        heading.addWidget(self.next)
        column.addLayout(heading)
        column.addWidget(self.list, 1)
        column.addLayout(verdicts)
        self.splitter.addWidget(upper)
        self.splitter.addWidget(self.tabs)
        self.splitter.setCollapsible(0, False)
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 6, 6, 2)
        column.addWidget(self.header)
        column.addWidget(self.splitter, 1)
