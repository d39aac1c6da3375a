"""The panel that sets how the heat map looks, with its legend."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRect, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSlider,
    QWidget,
)

from workstation.domain.analysis import Criterion
from workstation.domain.image import Modality
from workstation.imaging.heat import Palette, colours
from workstation.ui import theme
from workstation.ui.labels import plain_label
from workstation.ui.viewer.cad import Cad
from workstation.ui.viewer.preferences import MapMode, Preferences
from workstation.ui.viewer.stage import Stage

_MAPS = {
    "Heat map": (MapMode.HEAT, Palette.SPECTRUM),
    "Colour-blind heat map": (MapMode.HEAT, Palette.COLOUR_BLIND),
    "Binarised": (MapMode.BINARISED, None),
    "Outlines only": (MapMode.NONE, None),
}
_STEPS_AN_OCTAVE = 4  # of the tolerance slider


class Legend(QWidget):
    """The colour of each score, with a pointer at the threshold."""

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.threshold: float | None = None
        self.setFixedHeight(14 + self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        now, bar = self._preferences.now, QRect(0, 5, self.width(), 8)
        table = colours(now.palette)
        if now.mode is MapMode.BINARISED:
            table[:] = 0
            table[round(255 * (self.threshold or 0.5)) :] = 255
        with QPainter(self) as painter:
            painter.setOpacity(0.3 if now.mode is MapMode.NONE else 0.85)
            painter.drawImage(bar, QImage(table.data, 256, 1, QImage.Format.Format_RGB888))
            painter.setOpacity(1)
            painter.setPen(QColor(theme.MUTED))
            below = self.rect().adjusted(0, bar.bottom() + 1, 0, 0)
            painter.drawText(below, Qt.AlignmentFlag.AlignLeft, "0")
            painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, "Segment suspicion")
            painter.drawText(below, Qt.AlignmentFlag.AlignRight, "1")
            if self.threshold is not None:
                x = self.threshold * bar.width()
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor("black"))
                painter.setBrush(QColor(theme.TEXT))
                painter.drawPolygon(
                    QPolygonF([QPointF(x - 5, 0), QPointF(x + 5, 0), QPointF(x, 9)])
                )


class OverlayControls(QWidget):
    def __init__(self, cad: Cad, preferences: Preferences, stage: Stage, parent: QWidget) -> None:
        super().__init__(parent)
        self._cad, self._preferences, self._stage = cad, preferences, stage
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(1, 1)
        self._values: dict[QSlider, QLabel] = {}

        self.map = QComboBox()
        self.map.setAccessibleName("Overlay")
        self.map.addItems(list(_MAPS))
        self.map.textActivated.connect(self._choose_map)
        self.borders = QCheckBox("Borders")
        self.borders.clicked.connect(lambda on: preferences.set(borders=on))
        top = QHBoxLayout()
        top.addWidget(self.map, 1)
        top.addWidget(self.borders)
        self._grid.addLayout(top, 0, 0, 1, 3)
        self.legend = Legend(preferences)
        self._grid.addWidget(self.legend, 1, 0, 1, 3)

        self.opacity = self._slider("Opacity", 0, 100, self._set_opacity)
        self.threshold = self._slider("Threshold", 1, 99, self._set_threshold)
        self.reset = QPushButton("Back to the model's threshold")
        self.reset.clicked.connect(lambda: self._set_threshold(None))
        self._grid.addWidget(self.reset, self._grid.rowCount(), 0, 1, 3)
        self.criterion = QComboBox()
        self.criterion.setAccessibleName("Homogeneity criterion")
        self.criterion.addItems([criterion.capitalize() for criterion in Criterion])
        self.criterion.textActivated.connect(
            lambda text: preferences.set(criterion=Criterion(text.lower()))
        )
        row = self._grid.rowCount()
        self._grid.addWidget(plain_label("Homogeneity", "muted", wrap=False), row, 0)
        self._grid.addWidget(self.criterion, row, 1, 1, 2)
        reach = 2 * _STEPS_AN_OCTAVE
        self.tolerance = self._slider("Tolerance", -reach, reach, self._set_tolerance)
        self.tolerance.setToolTip("How much a segment may vary: fine segments to coarse ones")
        # Focus left here by a click would take the reading keys away.
        for control in (self.map, self.borders, self.criterion, self.reset, *self._values):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._grid.setRowStretch(self._grid.rowCount(), 1)
        self.refresh()

    def refresh(self) -> None:
        now, pane = self._preferences.now, self._stage.active_pane
        chosen = (now.mode, now.palette if now.mode is MapMode.HEAT else None)
        self.map.setCurrentIndex(list(_MAPS.values()).index(chosen))
        self.borders.setChecked(now.borders)
        self.criterion.setCurrentText(now.criterion.capitalize())
        opacity = now.opacity(self._modality)
        self._show(self.opacity, 100 * opacity, f"{opacity:.0%}")
        self.opacity.setEnabled(now.mode is not MapMode.NONE)
        steps = _STEPS_AN_OCTAVE * math.log2(now.tolerance)
        self._show(self.tolerance, steps, f"{now.tolerance:.2g}×")
        model = self._cad.model(pane.image) if pane else ""
        threshold = self._cad.threshold(pane.image) if pane and model else None
        self._show(self.threshold, 100 * (threshold or 0), f"{threshold:.2f}" if threshold else "")
        self.threshold.setEnabled(bool(model))
        self.reset.setHidden(model not in now.thresholds)
        self.legend.threshold = threshold
        self.legend.update()

    @property
    def _modality(self) -> Modality | None:
        return pane.image.info.modality if (pane := self._stage.active_pane) else None

    def _slider(self, name: str, low: int, high: int, moved: Callable[[int], None]) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(low, high)
        slider.setAccessibleName(name)
        slider.setPageStep((high - low) // 8)
        slider.valueChanged.connect(moved)
        value = self._values[slider] = plain_label(wrap=False)
        value.setFixedWidth(self.fontMetrics().horizontalAdvance("0.25× "))
        value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row = self._grid.rowCount()
        for column, widget in enumerate((plain_label(name, "muted", wrap=False), slider, value)):
            self._grid.addWidget(widget, row, column)
        return slider

    def _show(self, slider: QSlider, position: float, text: str) -> None:
        with QSignalBlocker(slider):
            slider.setValue(round(position))
        self._values[slider].setText(text)

    def _choose_map(self, name: str) -> None:
        mode, palette = _MAPS[name]
        self._preferences.set(mode=mode, palette=palette or self._preferences.now.palette)

    def _set_opacity(self, percent: int) -> None:
        self._preferences.set(**{self._preferences.now.opacity_name(self._modality): percent / 100})

    def _set_threshold(self, percent: int | None) -> None:
        if pane := self._stage.active_pane:
            self._cad.set_threshold(pane.image, None if percent is None else percent / 100)

    def _set_tolerance(self, steps: int) -> None:
        self._preferences.set(tolerance=2 ** (steps / _STEPS_AN_OCTAVE))
