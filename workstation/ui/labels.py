"""Widgets whose text stays text: left alone, Qt renders a name like `<b>O'Brien</b>` as HTML."""

import html
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QScrollArea, QWidget


def plain_label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(wrap)
    label.setProperty("role", role)
    return label


def plain_tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def set_role(widget: QWidget, role: str) -> None:
    """Restyle a widget with one of the theme's roles."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.clicked.connect(lambda: on_click())
    return made


def scrolling(widget: QWidget) -> QScrollArea:
    """For a column of fields that may be taller than the screen."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(widget)
    return area
