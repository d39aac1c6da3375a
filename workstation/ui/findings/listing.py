"""The list of findings, with thumbnails."""

from PySide6.QtCore import QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem

from workstation.domain.finding import Verdict
from workstation.ui import theme
from workstation.ui.findings.wording import Listed
from workstation.ui.labels import plain_tooltip
from workstation.ui.rows import Index, Span, draw_lines
from workstation.ui.session import Session

_VERDICTS = {
    Verdict.UNDECIDED: "To decide",
    Verdict.ACCEPTED: "✓ Accepted",
    Verdict.REJECTED: "✕ Rejected",
}


class FindingList(QListWidget):
    thumbnail_wanted = Signal(object, int)  # finding, device pixels

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAccessibleName("Findings")
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setItemDelegate(_Row(self))
        self.session = session
        self.rows: list[Listed] = []
        self._thumbnails: dict[int, QImage] = {}
        self._asked: dict[int, object] = {}  # what each thumbnail was asked to show
        self.currentRowChanged.connect(self._choose)
        self.pressed.connect(lambda index: self._choose(index.row()))
        session.selection_changed.connect(self._follow_selection)

    @property
    def selected_row(self) -> int | None:
        ids = [row.finding.id for row in self.rows]
        return ids.index(self.session.selected) if self.session.selected in ids else None

    def show_rows(self, rows: list[Listed]) -> None:
        self.rows = rows
        for gone in self._asked.keys() - {row.finding.id for row in rows}:
            del self._asked[gone]
            self._thumbnails.pop(gone, None)
        with QSignalBlocker(self):
            while self.count() > len(rows):
                self.takeItem(self.count() - 1)
            self.addItems([""] * (len(rows) - self.count()))
            for number, row in enumerate(rows):
                self.item(number).setToolTip(plain_tooltip(row.story))
        self._follow_selection()

    def lines(self, row: Listed) -> list[tuple[Span, Span]]:
        verdict = _VERDICTS[row.finding.verdict], theme.VERDICT_COLOURS[row.finding.verdict]
        if self.session.storing[row.finding.id]:
            verdict = "Storing…", theme.MUTED
        text = theme.MUTED if row.finding.verdict == Verdict.REJECTED else theme.TEXT
        nothing = "", text
        return [
            ((row.title, text), verdict),
            ((row.scores, text), nothing),
            ((row.remarks, theme.MUTED), nothing),
        ]

    def thumbnail(self, row: Listed, side: int) -> QImage | None:
        subject = row.finding.outline, row.image.info.hanging
        if self._asked.get(row.finding.id) != subject:
            self._asked[row.finding.id] = subject
            self.thumbnail_wanted.emit(row.finding, round(side * self.devicePixelRatio()))
        return self._thumbnails.get(row.finding.id)

    def set_thumbnail(self, finding_id: int, picture: QImage) -> None:
        if finding_id in self._asked:
            self._thumbnails[finding_id] = picture
            self.viewport().update()

    def focusInEvent(self, event: object) -> None:
        """Qt would move to the first row, and so select a finding that the reader did not."""
        self.update()

    def _choose(self, number: int) -> None:
        if 0 <= number < len(self.rows):
            self.session.select(self.rows[number].finding.id)

    def _follow_selection(self) -> None:
        with QSignalBlocker(self):
            self.setCurrentRow(-1 if self.selected_row is None else self.selected_row)
        self.viewport().update()


class _Row(QStyledItemDelegate):
    def __init__(self, listing: FindingList) -> None:
        super().__init__(listing)
        self._list = listing

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 3 * option.fontMetrics.height() + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, area = self._list.rows[index.row()], option.rect
        side = area.height() - 8
        square = QRect(area.left() + 4, area.top() + 4, side, side)
        painter.save()
        if row.finding.id == self._list.session.selected:
            painter.fillRect(area, QColor(theme.SELECTED))
        painter.fillRect(square, Qt.GlobalColor.black)
        if (picture := self._list.thumbnail(row, side)) is not None:
            painter.drawImage(square, picture)
        draw_lines(painter, area.adjusted(side + 11, 0, -5, 0), self._list.lines(row))
        painter.restore()
