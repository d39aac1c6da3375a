"""Long work in the status bar, with a way to stop it."""

from collections.abc import Callable

from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from workstation.ui.labels import plain_label


class Activity(QWidget):
    def __init__(self, cancel: Callable[[], object]) -> None:
        super().__init__()
        self.label = plain_label(wrap=False)
        self.stop = QToolButton()
        self.stop.setText("Stop")
        self.stop.clicked.connect(lambda: cancel())
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.label)
        row.addWidget(self.stop)
        self.hide()

    def say(self, text: str) -> None:
        """An empty text means that the work is over."""
        self.label.setText(text)
        self.setVisible(bool(text))
