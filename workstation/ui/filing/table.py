"""One line of fields for each file."""

from collections.abc import Sequence
from pathlib import PurePath

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from workstation.ui.labels import plain_label, plain_tooltip, scrolling

_NAME_WIDTH = 250
_MOST_HEIGHT = 210


def file_table(titles: Sequence[str], rows: Sequence[tuple[str, Sequence[QWidget]]]) -> QWidget:
    body = QWidget()
    grid = QGridLayout(body)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnStretch(0, 1)
    grid.setAlignment(Qt.AlignmentFlag.AlignTop)
    for column, title in enumerate(["File", *titles]):
        grid.addWidget(plain_label(title, "muted", wrap=False), 0, column)
    distinct = len({PurePath(name).name for name, _ in rows}) == len(rows)
    for number, (name, fields) in enumerate(rows, 1):
        short = PurePath(name).name if distinct else name
        short = body.fontMetrics().elidedText(short, Qt.TextElideMode.ElideLeft, _NAME_WIDTH)
        label = plain_label(short, wrap=False)
        label.setToolTip(plain_tooltip(name))
        for column, widget in enumerate([label, *fields]):
            grid.addWidget(widget, number, column)
    area = scrolling(body)
    size = body.sizeHint()
    area.setMinimumSize(size.width() + 12, min(size.height(), _MOST_HEIGHT))
    return area
