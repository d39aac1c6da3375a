"""The PDF's own pages, set again after every change."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from workstation.domain.image import Patient
from workstation.domain.report import Report
from workstation.reading.reporting_export import image_paths
from workstation.reports.pdf import make_pages
from workstation.ui.context import Context
from workstation.ui.tasks import Tasks

_PAGE_INCHES, _GAP = 8.5, 8


class Preview(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__(accessibleName="Preview of the PDF")
        self._context, self._tasks = context, Tasks(self)
        self._report: Report | None = None
        self._asked: object = None
        self._message = ""
        self.pages: list[QImage] = []
        self._soon = QTimer(self, singleShot=True, interval=100)
        self._soon.timeout.connect(self._typeset)
        context.identity_changed.connect(self._identity_changed)

    def show_report(self, report: Report | None) -> None:
        self._report = report
        if report is None:
            self._forget()
        self._soon.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._soon.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.TextFlag.TextWordWrap, self._message)
            top = 0.0
            for page in self.pages:
                size = page.deviceIndependentSize()
                painter.drawImage(round((self.width() - size.width()) / 2), round(top), page)
                top += size.height() + _GAP

    def _identity_changed(self) -> None:
        self._forget()
        self._soon.start()

    def _forget(self) -> None:
        self._tasks.cancel("pages")
        self._asked = None
        self._show([])

    def _typeset(self) -> None:
        report, db, ratio = self._report, self._context.database, self.devicePixelRatioF()
        if report is None or not self.isVisible():
            return
        if self._context.identity_hidden:
            report = replace(report, patient=Patient(name="Identity hidden"), accession="")
        ppi = max(20, min(self.width(), 1100) / _PAGE_INCHES) * ratio
        if self._asked == (report, ppi):
            return
        self._asked = report, ppi

        def work() -> list[QImage]:
            pages = [
                QImage.fromData(png) for png in make_pages(report, image_paths(db, report), ppi)
            ]
            for page in pages:
                page.setDevicePixelRatio(ratio)
            return pages

        self._tasks.run(work, self._show, key="pages", failed=lambda why: self._show([], why))

    def _show(self, pages: list[QImage], message: str = "") -> None:
        self.pages, self._message = pages, message
        self.setMinimumHeight(round(sum(p.deviceIndependentSize().height() + _GAP for p in pages)))
        self.update()
