"""The viewports of one hanging step: where they lie, at what scale, and which is active."""

import math

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workstation.domain.image import Modality
from workstation.ui import theme
from workstation.ui.viewer.cad import Cad
from workstation.ui.viewer.calibration import pixels_per_mm
from workstation.ui.viewer.canvas import Canvas
from workstation.ui.viewer.hanging import Step
from workstation.ui.viewer.pane import Pane
from workstation.ui.viewer.preferences import Preferences
from workstation.ui.viewer.transform import Basis, fit_scale
from workstation.ui.viewer.viewport import Viewport

SEAM = 1  # between the two breasts of a pair
GUTTER = 2  # between blocks


class Stage(QWidget):
    viewport_made = Signal(object)
    activated = Signal()

    def __init__(self, cad: Cad, preferences: Preferences, parent: QWidget) -> None:
        super().__init__(parent)
        self._cad, self._preferences = cad, preferences
        self._pool: list[Viewport] = []
        self._block_size = 1
        self.viewports: list[Viewport] = []
        self.panes: dict[int, Pane] = {}
        self.active: Canvas | None = None
        self.identity_hidden = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Images")
        self.setMinimumSize(320, 240)

    @property
    def canvases(self) -> list[Canvas]:
        """Those that have an image."""
        return [viewport.canvas for viewport in self.viewports if viewport.canvas.pane]

    @property
    def active_pane(self) -> Pane | None:
        return self.active.pane if self.active else None

    def canvas_of(self, pane: Pane | None) -> Canvas | None:
        return next((canvas for canvas in self.canvases if canvas.pane is pane), None)

    def show_step(self, step: Step | None, keep_view: bool = False) -> None:
        slots = [slot for block in step.blocks for slot in block] if step else []
        self._block_size = len(step.blocks[0]) if step else 1
        was_active = self.active_pane
        while len(self._pool) < len(slots):
            self._pool.append(Viewport(self._cad, self._preferences, self))
            self.viewport_made.emit(self._pool[-1])
        self.viewports = self._pool[: len(slots)]
        for viewport in self._pool[len(slots) :]:
            viewport.hide()
            viewport.canvas.assign(None)
        for viewport, slot in zip(self.viewports, slots, strict=True):
            pane = None if slot.image_id is None else self.panes[slot.image_id]
            viewport.slot = slot
            if not (keep_view and viewport.canvas.pane is pane):
                viewport.canvas.assign(pane)
            viewport.show()
        self.active = self.canvas_of(was_active) or next(iter(self.canvases), None)
        self.arrange()
        self.activated.emit()

    def activate(self, canvas: Canvas) -> None:
        if canvas.pane and canvas is not self.active:
            self.active = canvas
            self.refresh()
            self.activated.emit()

    def refresh(self) -> None:
        for viewport in self.viewports:
            viewport.active = viewport.canvas is self.active and len(self.viewports) > 1
            viewport.canvas.identity_hidden = self.identity_hidden
            viewport.refresh()

    def arrange(self) -> None:
        """Lay the blocks out in the grid that shows the images largest."""
        self.update()
        if not self.viewports:
            return
        blocks = len(self.viewports) // self._block_size
        choices = (1, 2, blocks) if blocks > 2 else (blocks, 1)
        columns = max(choices, key=lambda count: self._fit(*self._cell(count, blocks)))
        width, height = self._cell(columns, blocks)
        for at, viewport in enumerate(self.viewports):
            block, within = divmod(at, self._block_size)
            row, column = divmod(block, columns)
            left = column * (self._block_size * (width + SEAM) - SEAM + GUTTER)
            left += within * (width + SEAM)
            viewport.place(QRect(left, row * (height + GUTTER), width, height))
        self._set_scales()
        self.refresh()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self.arrange()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            for viewport in self.viewports:
                frame = viewport.geometry().adjusted(0, 0, GUTTER, GUTTER)
                painter.fillRect(frame, QColor(theme.FIELD))
            if not self.viewports:
                painter.setPen(QColor(theme.MUTED))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No study is open")

    def _cell(self, columns: int, blocks: int) -> tuple[int, int]:
        rows = math.ceil(blocks / columns)
        block = (self.width() + GUTTER) // columns - GUTTER
        return (block + SEAM) // self._block_size - SEAM, (self.height() + GUTTER) // rows - GUTTER

    def _fit(self, width: int, height: int) -> float:
        room = (width, height - self.viewports[0].caption_height(width))
        return fit_scale([canvas.pane.placement for canvas in self.canvases if canvas.pane], room)

    def _set_scales(self) -> None:
        placements = {canvas: canvas.pane.placement for canvas in self.canvases if canvas.pane}
        mammograms = [each for each in placements.values() if each.info.modality is Modality.MG]
        true_size = pixels_per_mm(self.screen(), self._preferences.now)
        for canvas, placement in placements.items():
            together = mammograms if placement.info.modality is Modality.MG else [placement]
            fit = fit_scale(together, canvas.device_size)
            canvas.scales = {Basis.FIT: fit, Basis.TRUE_SIZE: true_size}
