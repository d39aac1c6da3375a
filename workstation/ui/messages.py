"""Where the window speaks without stopping the reader."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy

from workstation.ui import theme
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label, plain_tooltip, set_role

_LINE_MS = 10_000
_ERRORS_SHOWN = 3


class Messages(QFrame):
    """A banner that keeps errors until they are dismissed, and `line` for passing news."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.errors: list[str] = []
        self.line = plain_label(wrap=False)
        self.line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._fade = QTimer(self, singleShot=True, interval=_LINE_MS)
        self._fade.timeout.connect(self.line.clear)

        self._text = plain_label()
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 6, 8, 6)
        row.addWidget(self._text, 1)
        row.addWidget(button("Dismiss (Ctrl+D)", self.dismiss))
        self.setStyleSheet(
            f"Messages {{ background: #45201f; border-bottom: 1px solid {theme.DANGER}; }}"
        )
        self.hide()
        context.said.connect(self._say)
        context.identity_changed.connect(self._forget_names)

    def dismiss(self) -> None:
        self.errors.clear()
        self.hide()

    def _say(self, text: str, level: str) -> None:
        if level == "error":
            self.errors = [*(each for each in self.errors if each != text), text][-_ERRORS_SHOWN:]
            self._text.setText("\n".join(self.errors))
            self.line.clear()
            self.show()
        else:
            self.line.setText(text)
            self.line.setToolTip(plain_tooltip(text))
            set_role(self.line, "warning" if level == "warning" else "")
            self._fade.start()

    def _forget_names(self, hidden: bool) -> None:
        """A message may quote a name or a file."""
        self.line.clear()
        self.line.setToolTip("")
        withheld = "An error is waiting. Show identities again (Ctrl+I) to read it."
        self._text.setText(withheld if hidden else "\n".join(self.errors))
