"""The widget that shows one frame of one image, with its heat map and marks."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QRegion, QTransform
from PySide6.QtWidgets import QWidget

from workstation.domain.finding import Finding
from workstation.domain.geometry import Point
from workstation.ui import theme
from workstation.ui.viewer import marks
from workstation.ui.viewer.cad import Cad
from workstation.ui.viewer.pane import Pane
from workstation.ui.viewer.preferences import MapMode, Preferences
from workstation.ui.viewer.raster import Overlay, Raster, uncovered
from workstation.ui.viewer.transform import Basis, Camera, Transform

if TYPE_CHECKING:
    from workstation.imaging.frame import Frame

LENS_SIDE = 340  # logical pixels


class Canvas(QWidget):
    def __init__(self, cad: Cad, preferences: Preferences, parent: QWidget) -> None:
        super().__init__(parent)
        self._cad, self._preferences = cad, preferences
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMouseTracking(True)
        self.scales = {Basis.FIT: 1.0, Basis.TRUE_SIZE: 1.0}  # device pixels a millimetre
        self.identity_hidden = False
        self.assign(None)

    def assign(self, pane: Pane | None) -> None:
        """Show another image. Nothing of the last one is kept."""
        self.pane = pane
        self.frame: Frame | None = None
        self.frame_index = pane.index if pane else 0
        self.error = ""
        self.camera = Camera()
        self.lens: QPointF | None = None
        self.sketch: list[Point] = []
        self._raster, self._lens_raster = Raster(), Raster()
        self._transform: Transform | None = None
        self.update()

    @property
    def device_size(self) -> tuple[int, int]:
        ratio = self.devicePixelRatioF()
        return max(1, round(self.width() * ratio)), max(1, round(self.height() * ratio))

    def base_scale(self, basis: Basis) -> float:
        assert self.pane
        if basis is Basis.PIXELS:
            return 1 / float(self.pane.placement.pixel.min())
        return self.scales[basis if self.pane.placement.spacing else Basis.FIT]

    @property
    def transform(self) -> Transform:
        assert self.pane
        scale = self.base_scale(self.camera.basis) * self.camera.zoom
        current = Transform(self.pane.placement, self.device_size, scale, self.camera.pan)
        if self._transform is None or current != self._transform:  # keep what it has worked out
            self._transform = current
        return self._transform

    @property
    def view(self) -> QTransform:
        """From stored pixels to this widget's coordinates."""
        return marks.to_widget(self.transform.matrix, self.devicePixelRatioF())

    def to_device(self, position: QPointF) -> np.ndarray:
        return np.array([position.x(), position.y()]) * self.devicePixelRatioF()

    def to_stored(self, position: QPointF) -> Point:
        x, y = self.transform.to_stored(self.to_device(position))
        return float(x), float(y)

    @property
    def findings(self) -> list[Finding]:
        if self.pane is None or self.frame is None:
            return []
        return self._cad.findings(self.pane.image, self.frame_index)

    @property
    def overlay(self) -> Overlay | None:
        now = self._preferences.now
        if self.pane is None or (now.mode is MapMode.NONE and not now.borders):
            return None
        segments = self._cad.segments(self.pane.image, self.frame_index)
        if segments is None:
            return None
        threshold = self._cad.threshold(self.pane.image)
        opacity = now.opacity(self.pane.image.info.modality)
        return Overlay(segments, now.mode, now.palette, opacity, threshold, now.borders)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.pane is None or self.frame is None:
                self._paint_notice(painter)
                return
            self._paint_image(painter, self.pane, self.frame)
            self._paint_marks(painter, self.pane)
            if self.lens is not None:
                self._paint_lens(painter, self.pane, self.frame, self.lens)

    def _paint_notice(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), Qt.GlobalColor.black)
        text = "Loading…" if self.pane else "No such view in this study"
        if self.error:
            text = f"This image cannot be shown.\n{self.error}"
        painter.setPen(QColor(theme.DANGER if self.error else theme.MUTED))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(12, 0, -12, 0), flags, text)

    def _paint_image(self, painter: QPainter, pane: Pane, frame: "Frame") -> None:
        transform = self.transform
        # A pixel more than the widget, which a fractional pixel ratio may round up.
        screen = QRect(0, 0, transform.size[0] + 1, transform.size[1] + 1)
        self._enter_device_pixels(painter)
        shown = self._shown_region(pane, transform)
        for area in uncovered(screen, shown):
            painter.fillRect(area, Qt.GlobalColor.black)
        painter.setClipRegion(shown)
        self._raster.draw(painter, transform, screen, frame, pane.look, self.overlay)
        painter.restore()

    def _paint_marks(self, painter: QPainter, pane: Pane) -> None:
        view = self.view
        for finding in self.findings:
            label = self._cad.labels.get(finding.id, "")
            marks.draw_finding(painter, view, finding, label, finding.id == self._cad.selected)
        for measurement in pane.measurements:
            if measurement.frame == self.frame_index:
                marks.draw_measurement(painter, view, measurement, pane.image.info)
        if self.sketch:
            marks.draw_sketch(painter, view, self.sketch)

    def _paint_lens(self, painter: QPainter, pane: Pane, frame: "Frame", at: QPointF) -> None:
        """The tissue alone, at twice the size on screen and never less than 1:1."""
        centre = self.to_device(at)
        scale = max(2 * self.transform.scale, self.base_scale(Basis.PIXELS))
        close = replace(self.transform, scale=scale)
        close = close.moved(*(centre - close.to_screen(self.to_stored(at))))
        side = int(min(LENS_SIDE * self.devicePixelRatioF(), 0.7 * min(self.device_size)))
        area = QRect(int(centre[0]) - side // 2, int(centre[1]) - side // 2, side, side)
        self._enter_device_pixels(painter)
        painter.fillRect(area, Qt.GlobalColor.black)
        painter.setPen(QColor(theme.MUTED))
        painter.drawRect(area.adjusted(-1, -1, 0, 0))
        painter.setClipRegion(self._shown_region(pane, close).intersected(area))
        self._lens_raster.draw(painter, close, area, frame, pane.look)
        painter.restore()

    def _enter_device_pixels(self, painter: QPainter) -> None:
        painter.save()
        painter.scale(1 / self.devicePixelRatioF(), 1 / self.devicePixelRatioF())

    def _shown_region(self, pane: Pane, transform: Transform) -> QRegion:
        """Scanners burn the patient's name in around the scan, so hiding it shows only the scan."""
        whole = QRegion(*transform.corner, *transform.extent)
        if not (self.identity_hidden and pane.image.info.regions):
            return whole
        scans = QRegion()
        for region in pane.image.info.regions:
            box = QRectF(QPointF(region.left, region.top), QPointF(region.right, region.bottom))
            box = marks.to_widget(transform.matrix, 1).mapRect(box.adjusted(-0.5, -0.5, 0.5, 0.5))
            scans = scans.united(box.toRect())
        return whole.intersected(scans)
