"""Fields that store themselves, and that no reload overwrites during typing."""

from collections.abc import Iterable

from PySide6.QtCore import QRegularExpression, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QRegularExpressionValidator
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QSizePolicy,
    QTextEdit,
    QWidget,
)

from workstation.ui.filing.fields import Choice

_PAUSE_MS = 400


class Prose(QTextEdit):
    """Plain text that grows with its lines. `edited` follows a pause in typing, or leaving it."""

    edited = Signal(str)

    def __init__(self, name: str, placeholder: str = "", lines: int = 1) -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(name)
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._lines = lines
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(lambda: self.edited.emit(self.toPlainText()))
        self.textChanged.connect(self._pause.start)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    @property
    def unsaved(self) -> bool:
        return self._pause.isActive()

    def show_text(self, text: str) -> None:
        if not self.unsaved and text != self.toPlainText():
            self.setPlainText(text)
            self._pause.stop()

    def flush(self) -> None:
        if self.unsaved:
            self._pause.stop()
            self.edited.emit(self.toPlainText())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.flush()
        super().focusOutEvent(event)

    def _fit(self) -> None:
        least = self._lines * self.fontMetrics().lineSpacing() + 8
        self.setFixedHeight(max(least, int(self.document().size().height())) + 4)


class Length(QLineEdit):
    """Millimetres, with a point or a comma. Empty takes the proposal."""

    edited = Signal(object)  # float | None

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip("Millimetres. 0 leaves it out of the report.")
        number = QRegularExpression(r"([0-9]{1,3}([.,][0-9]{0,3})?)?")
        self.setValidator(QRegularExpressionValidator(number, self))
        self.editingFinished.connect(self.flush)

    def show_length(self, stated: float | None, proposed: float | None) -> None:
        self.setPlaceholderText(f"{proposed:g} (proposed)" if proposed else "not measured")
        if not self.isModified():
            self.setText("" if stated is None else f"{stated:g}")

    def flush(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit(float(self.text().replace(",", ".")) if self.text() else None)


def choice(name: str, terms: Iterable[str] = ()) -> Choice:
    """One of `terms`, or the empty string."""
    made = Choice(name, {"–": ""} | {term: term for term in terms})
    made.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(10)
    return made


def form_on(widget: QWidget) -> QFormLayout:
    form = QFormLayout(widget)
    form.setContentsMargins(0, 0, 0, 0)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form
