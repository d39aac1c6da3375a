"""The patient's page: every study, finding, report and biopsy, newest first."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from workstation.domain.study import Study
from workstation.reading.reporting_timeline import Event, timeline
from workstation.reports import phrases
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label, scrolling
from workstation.ui.tasks import Tasks

_WIDEST = 1100


class Timeline(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._tasks = context, Tasks(self)
        self._study: Study | None = None
        self.events: list[Event] = []
        self.title = plain_label(role="title")
        self._area = scrolling(QWidget())
        column = QVBoxLayout(self)
        column.addWidget(self.title)
        column.addWidget(self._area, 1)
        context.identity_changed.connect(self._show_title)
        self._show_title()

    def show_study(self, study: Study | None) -> None:
        if study is None or self._study is None or study.patient_key != self._study.patient_key:
            self._tasks.cancel("load")
            self._show([])
        self._study = study
        self._show_title()
        if study:
            self._tasks.run(
                partial(timeline, self._context.database, study.id),
                self._show,
                key="load",
                failed=lambda why: self._context.say(why, "error"),
            )

    def _show_title(self) -> None:
        self.title.setText(
            self._context.patient_text(self._study.patient)
            if self._study
            else "Open a study to see its patient's history."
        )

    def _show(self, events: list[Event]) -> None:
        if events == self.events:
            return
        self.events = events
        holder = QWidget(maximumWidth=_WIDEST)
        grid, top = QGridLayout(holder), Qt.AlignmentFlag.AlignTop
        grid.setContentsMargins(0, 10, 10, 0)
        grid.setSpacing(18)
        grid.setColumnStretch(1, 1)
        for row, event in enumerate(events):
            words = QVBoxLayout()
            words.setSpacing(3)
            words.addWidget(plain_label(event.title, "heading"))
            words.addWidget(plain_label("\n".join(event.lines)))
            opener = button(
                "Open study", partial(self._context.study_requested.emit, event.study_id)
            )
            grid.addWidget(plain_label(phrases.day(event.date), "muted", wrap=False), row, 0, top)
            grid.addLayout(words, row, 1)
            grid.addWidget(opener, row, 2, top)
        grid.setRowStretch(len(events), 1)
        self._area.setWidget(holder)
