"""Painting shared by the worklist and the findings list."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QFont, QPainter

Index = QModelIndex | QPersistentModelIndex
Span = tuple[str, str]  # text, colour


def joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def draw_lines(painter: QPainter, area: QRect, lines: list[tuple[Span, Span]]) -> None:
    """Lines of a left and a right part, the first in bold. Left parts give way when cramped."""
    height = painter.fontMetrics().height()
    top = area.top() + (area.height() - height * len(lines)) // 2
    for number, (left, right) in enumerate(lines):
        line = QRect(area.left(), top + number * height, area.width(), height)
        painter.setPen(QColor(right[1]))
        painter.drawText(line, Qt.AlignmentFlag.AlignRight, right[0])
        room = line.width() - painter.fontMetrics().horizontalAdvance(right[0] and f" {right[0]}")
        painter.save()
        if number == 0:
            font = painter.font()
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
        painter.setPen(QColor(left[1]))
        text = painter.fontMetrics().elidedText(left[0], Qt.TextElideMode.ElideRight, room)
        painter.drawText(line, Qt.TextFlag.TextSingleLine, text)
        painter.restore()
