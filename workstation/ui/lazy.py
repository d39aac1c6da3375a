"""A place for a widget that is imported and made only when it is first needed."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget


class Lazy(QWidget):
    """`update` brings the widget up to date. It is put off for as long as the widget is hidden."""

    def __init__(
        self, make: Callable[[], QWidget], update: Callable[[Any], object] | None = None
    ) -> None:
        super().__init__()
        self._make, self._update = make, update
        self.made: Any = None
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)

    def widget(self) -> Any:
        if self.made is None:
            self.made = self._make()
            self._column.addWidget(self.made)
        return self.made

    def refresh(self) -> None:
        if self._update and self.isVisible():
            self._update(self.widget())
            self._enter()

    def take_focus(self) -> None:
        self.setFocus()
        self._enter()

    def shut_down(self) -> None:
        if hasattr(self.made, "shut_down"):
            self.made.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        self.widget().show()
        self.refresh()

    def _enter(self) -> None:
        """Pass the focus to the first field, once the widget has loaded its fields."""
        if not self.hasFocus():
            return
        if getattr(self.made, "busy", False):
            QTimer.singleShot(10, self, self._enter)
        else:
            self.focusNextChild()
            if not self.isAncestorOf(self.window().focusWidget()):
                self.setFocus()
