"""How many of a monitor's pixels make a millimetre."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QScreen
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QSlider, QVBoxLayout, QWidget

from workstation.ui import theme
from workstation.ui.labels import plain_label
from workstation.ui.viewer.preferences import Choices

CARD_MM = (85.6, 53.98)  # ISO/IEC 7810 ID-1, the size of a bank card
STEPS = 100  # of the slider, for each pixel a millimetre


def monitor_name(screen: QScreen) -> str:
    size = screen.size() * screen.devicePixelRatio()
    return f"{screen.name()} {screen.model()} {size.width()}x{size.height()}"


def pixels_per_mm(screen: QScreen, choices: Choices) -> float:
    """In device pixels: as calibrated, or else as the monitor claims."""
    claimed = screen.physicalDotsPerInch() * screen.devicePixelRatio() / 25.4
    return choices.pixels_per_mm.get(monitor_name(screen), claimed)


class CalibrationDialog(QDialog):
    def __init__(self, start: float, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Calibrate true size")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        ratio = self.devicePixelRatioF()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Size of the box")
        self.slider.setRange(round(1.5 * STEPS * ratio), round(10 * STEPS * ratio))
        self.slider.setValue(round(start * STEPS))
        card = _Card(self)
        card.setMinimumSize(round(CARD_MM[0] * 10) + 4, 320)
        self.slider.valueChanged.connect(lambda: card.update())
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        advice = "Hold a bank card or a ruler to this monitor, and make the box 85.6 mm wide."
        for widget in (plain_label(advice), card, self.slider, buttons):
            layout.addWidget(widget)

    @property
    def pixels_per_mm(self) -> float:
        return self.slider.value() / STEPS


class _Card(QWidget):
    def __init__(self, dialog: CalibrationDialog) -> None:
        super().__init__(dialog)
        self._dialog = dialog

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = self._dialog.pixels_per_mm / self.devicePixelRatioF()
        box = QRectF(2, 2, CARD_MM[0] * scale, min(CARD_MM[1] * scale, self.height() - 4))
        with QPainter(self) as painter:
            painter.fillRect(box, QColor(theme.SELECTED))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"←  {CARD_MM[0]} mm  →")
