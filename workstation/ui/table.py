"""A small table of values, a status line and a row of widgets. All text stays plain."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QTreeWidget, QTreeWidgetItem, QWidget

from workstation.ui import theme
from workstation.ui.labels import plain_tooltip, set_role

_WIDEST_COLUMN = 340


class Table(QTreeWidget):
    def __init__(self, name: str, columns: Sequence[str], when_empty: str = "") -> None:
        super().__init__()
        self.values: list[Any] = []
        self._items: list[QTreeWidgetItem] = []
        self.when_empty = when_empty
        self._cells: Callable[[Any], Sequence[object]] = lambda _: ()
        self.setAccessibleName(name)
        self.setHeaderLabels(list(columns))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)

    def fill(
        self,
        values: Sequence[Any],
        cells: Callable[[Any], Sequence[object]],
        colour: Callable[[Any], str] = lambda _: theme.TEXT,
    ) -> None:
        """A row for each value. `colour` is that of its last cell."""
        self.clear()
        self.values, self._cells = list(values), cells
        self._items = [QTreeWidgetItem(self) for _ in values]
        for value, item in zip(values, self._items, strict=True):
            item.setForeground(self.columnCount() - 1, QColor(colour(value)))
        self.redraw()

    def redraw(self) -> None:
        for value, item in zip(self.values, self._items, strict=True):
            for column, cell in enumerate(self._cells(value)):
                text = "" if cell is None else " ".join(str(cell).split())
                item.setText(column, text)
                item.setToolTip(column, plain_tooltip(text))
        for column in range(self.columnCount() - 1):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, min(self.columnWidth(column) + 16, _WIDEST_COLUMN))

    def all_chosen(self) -> list[Any]:
        return [self.values[self.indexOfTopLevelItem(item)] for item in self.selectedItems()]

    def chosen(self) -> Any:
        return next(iter(self.all_chosen()), None)

    def choose(self, wanted: Callable[[Any], bool]) -> None:
        for value, item in zip(self.values, self._items, strict=True):
            if wanted(value):
                self.setCurrentItem(item)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.values:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.MUTED))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(
                    self.viewport().rect().adjusted(8, 0, -8, 0), flags, self.when_empty
                )


class Status(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)

    def say(self, text: str, role: str = "muted") -> None:
        self.setText(text)
        set_role(self, role)

    def fail(self, text: str) -> None:
        self.say(text, "danger")


def row(*widgets: QWidget | None) -> QHBoxLayout:
    """None is a stretch."""
    layout = QHBoxLayout()
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return layout
