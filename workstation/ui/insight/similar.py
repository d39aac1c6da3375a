"""The most similar past findings, with what became of them."""

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Finding, Verdict
from workstation.domain.study import Study, StudyImage
from workstation.reading.similar import Similar, close_up, similar_findings
from workstation.ui.context import Context
from workstation.ui.rows import joined
from workstation.ui.table import Status
from workstation.ui.tasks import Report, Tasks

_SIDE = 56


class SimilarPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._tasks = Tasks(self)
        self._finding: Finding | None = None
        self._found: list[Similar] = []
        self.status = Status()
        self.list = QListWidget()
        self.list.setIconSize(QSize(_SIDE, _SIDE))
        self.list.setSpacing(2)
        self.list.setAccessibleName("Similar findings")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.status)
        layout.addWidget(self.list, 1)
        self.list.itemActivated.connect(self._open)
        context.identity_changed.connect(self._write_rows)

    def show_finding(
        self, study: Study | None, image: StudyImage | None, finding: Finding | None
    ) -> None:
        if finding != self._finding:
            self._finding = finding
            self._search()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._search()

    def _search(self) -> None:
        self._tasks.cancel("similar")
        self._found = []
        self.list.clear()
        self.status.say("Searching…" if self._finding else "Select a finding.")
        if not self._finding or not self.isVisible():
            return
        finding_id, side = self._finding.id, round(_SIDE * self.devicePixelRatio())

        def work(report: Report) -> None:
            report(found := similar_findings(self._context.database, finding_id))
            for number, similar in enumerate(found):
                with suppress(WorkstationError):  # the row is of use without its picture
                    report((number, close_up(similar.image, similar.finding, side)))

        self._tasks.run_with_progress(
            work, key="similar", failed=self.status.say, progress=self._take
        )

    def _take(self, news: list[Similar] | tuple[int, np.ndarray]) -> None:
        if isinstance(news, tuple):
            number, pixels = news
            side = len(pixels)
            picture = QImage(pixels.tobytes(), side, side, 3 * side, QImage.Format.Format_RGB888)
            self._set_picture(self.list.item(number), QPixmap.fromImage(picture))
            return
        self._found = news
        blank = QPixmap(_SIDE, _SIDE)
        blank.fill(Qt.GlobalColor.transparent)
        for _ in news:
            self._set_picture(QListWidgetItem(self.list), blank)
        self._write_rows()
        self.status.say(
            "Most alike first, as the model sees them. Enter opens the study."
            if news
            else "No finding of this kind has been decided in another study yet."
        )

    def _set_picture(self, item: QListWidgetItem, picture: QPixmap) -> None:
        icon = QIcon(picture)
        icon.addPixmap(picture, QIcon.Mode.Selected)  # untinted
        item.setIcon(icon)

    def _write_rows(self) -> None:
        for number, similar in enumerate(self._found):
            info, verdict = similar.image.info, similar.finding.verdict
            biopsy = f"biopsy {similar.outcome}" if similar.outcome else ""
            missing = "no biopsy" if verdict is Verdict.ACCEPTED else ""
            place = " ".join(filter(None, [info.side, info.view]))
            lines = [
                joined(verdict.capitalize(), biopsy or missing),
                joined(info.study_date, place, f"likeness {similar.similarity:.2f}"),
                " ".join(self._context.patient_text(info.patient).split()),
            ]
            self.list.item(number).setText("\n".join(lines))

    def _open(self, item: QListWidgetItem) -> None:
        self._context.study_requested.emit(self._found[self.list.row(item)].study_id)
