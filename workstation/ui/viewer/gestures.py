"""What the mouse does on a viewport."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent

from workstation.domain.geometry import Point
from workstation.ui.tasks import Tasks
from workstation.ui.viewer.canvas import Canvas
from workstation.ui.viewer.editing import Editing
from workstation.ui.viewer.feed import Feed
from workstation.ui.viewer.measure import Measurement, ellipse_statistics
from workstation.ui.viewer.navigation import Navigation
from workstation.ui.viewer.pane import Pane
from workstation.ui.viewer.stage import Stage
from workstation.ui.viewer.viewport import Viewport

SLOP = 4  # logical pixels that a click may wander
HANDLE = 10
NOTCH = 120  # Qt's wheel units in one step
NOTCH_ZOOM = 1.2

MOUSE_HELP = [
    ("Drag, or middle drag with any tool", "Pan"),
    ("Right drag", "Window width (sideways) and level (up and down)"),
    ("Wheel", "Zoom, or scroll through the frames of a tomosynthesis or cine"),
    ("Ctrl+wheel", "Zoom"),
    ("Click a finding", "Select it"),
    ("Shift+click a segment", "Add it to the selected finding, or take it out"),
    ("Double-click", "This image alone, and back"),
]


class Tool(Enum):
    POINTER = "pointer"
    MAGNIFIER = "magnifier"
    RULER = "ruler"
    ELLIPSE = "ellipse"
    DRAW = "draw"
    SEGMENTS = "segments"


@dataclass
class _Drag:
    """From a press to its release. It holds only while its canvas shows the same picture."""

    canvas: Canvas
    pane: Pane
    frame_index: int
    button: Qt.MouseButton
    last: QPointF
    move: Callable[[QPointF, QPointF], None]  # the position, and the step that led to it
    release: Callable[[], None] = lambda: None
    click: Callable[[], None] | None = None
    abandon: Callable[[], None] = lambda: None
    moved: bool = False


class Gestures(QObject):
    double_clicked = Signal()

    def __init__(self, stage: Stage, navigation: Navigation, feed: Feed, editing: Editing) -> None:
        super().__init__(stage)
        self._stage, self._navigation, self._feed, self._editing = stage, navigation, feed, editing
        self._tasks = Tasks(self)
        self._drag: _Drag | None = None
        self._wheel = 0
        self.tool = Tool.POINTER
        stage.viewport_made.connect(self._watch)
        feed.changed.connect(self._measure)

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    def use(self, tool: Tool) -> None:
        self.abandon()
        self.tool = tool
        plain = tool is Tool.POINTER
        self._stage.setCursor(Qt.CursorShape.ArrowCursor if plain else Qt.CursorShape.CrossCursor)
        for canvas in self._stage.canvases:
            canvas.lens = None
            canvas.update()

    def abandon(self) -> None:
        if drag := self._drag:
            self._drag = None
            drag.abandon()
            drag.canvas.update()

    def close(self) -> None:
        self._tasks.close()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(watched, Canvas):
            return False
        kind = event.type()
        if kind == QEvent.Type.Leave and watched.lens is not None:
            watched.lens = None
            watched.update()
        if isinstance(event, QWheelEvent) and watched.pane:
            self._turn_wheel(watched, watched.pane, event)
            return True
        if not isinstance(event, QMouseEvent):
            return False
        drag = self._drag
        if drag and (drag.canvas.pane, drag.canvas.frame_index) != (drag.pane, drag.frame_index):
            self.abandon()
        if kind == QEvent.Type.MouseMove:
            self._move(watched, event.position())
        elif kind == QEvent.Type.MouseButtonRelease:
            self._release(event)
        elif watched.pane:
            self._press(watched, watched.pane, event)
        return True

    def _watch(self, viewport: Viewport) -> None:
        viewport.canvas.installEventFilter(self)

    def _turn_wheel(self, canvas: Canvas, pane: Pane, event: QWheelEvent) -> None:
        self._stage.activate(canvas)
        turn = event.angleDelta().y()
        if pane.image.info.frames > 1 and not event.modifiers():
            notches = int((self._wheel + turn) / NOTCH)
            self._wheel += turn - notches * NOTCH
            self._feed.scroll(pane, -notches)
        else:
            fixed = canvas.to_device(event.position())
            self._navigation.zoom(canvas, NOTCH_ZOOM ** (turn / NOTCH), fixed)

    def _press(self, canvas: Canvas, pane: Pane, event: QMouseEvent) -> None:
        self.abandon()
        self._stage.activate(canvas)
        self._stage.setFocus()
        at, button = event.position(), event.button()

        def pan(_: QPointF, step: QPointF) -> None:
            self._navigation.pan(canvas, *canvas.to_device(step))

        drag = self._drag = _Drag(canvas, pane, canvas.frame_index, button, at, pan)
        if button == Qt.MouseButton.RightButton:
            drag.move = lambda _, step: self._navigation.drag_window(pane, step.x(), step.y())
        if button != Qt.MouseButton.LeftButton:
            return
        twice = event.type() == QEvent.Type.MouseButtonDblClick
        if self.tool is Tool.SEGMENTS or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            if not twice:  # it would undo the first click, or start a second finding
                drag.click = partial(self._editing.toggle_segment, canvas, at)
        elif self.tool is Tool.DRAW:
            self._start_stroke(drag)
        elif self.tool in (Tool.RULER, Tool.ELLIPSE):
            self._start_measuring(drag)
        elif twice:
            drag.click = self.double_clicked.emit
        else:
            drag.click = partial(self._editing.pick, canvas, at)

    def _move(self, canvas: Canvas, position: QPointF) -> None:
        if self.tool is Tool.MAGNIFIER:
            canvas.lens = position
            canvas.update()
        drag = self._drag
        if drag and (drag.moved or (position - drag.last).manhattanLength() > SLOP):
            step, drag.last, drag.moved = position - drag.last, position, True
            drag.move(position, step)
            drag.canvas.update()

    def _release(self, event: QMouseEvent) -> None:
        drag = self._drag
        if drag and drag.button == event.button():
            self._move(drag.canvas, event.position())
            self._drag = None
            (drag.release if drag.moved else drag.click or drag.release)()
            drag.canvas.update()

    def _start_stroke(self, drag: _Drag) -> None:
        canvas = drag.canvas
        self._feed.play(False)
        if not self._editing.allows(canvas):
            return
        points = canvas.sketch = [canvas.to_stored(drag.last)]

        def release() -> None:
            canvas.sketch = []
            self._editing.finish_stroke(canvas, points)

        drag.move = lambda position, _: points.append(canvas.to_stored(position))
        drag.release, drag.abandon = release, points.clear

    def _start_measuring(self, drag: _Drag) -> None:
        """A press on the end of a measurement moves that end; any other starts a new one."""
        canvas, measurements = drag.canvas, drag.pane.measurements
        if canvas.frame is None:
            return
        self._feed.play(False)
        start = canvas.to_stored(drag.last)
        new = Measurement(self.tool is Tool.ELLIPSE, drag.frame_index, [start, start])
        measurement, end = _handle_at(canvas, measurements, drag.last) or (new, 1)

        def move(position: QPointF, _: QPointF) -> None:
            if measurement not in measurements:
                measurements.append(measurement)
            measurement.ends[end], measurement.statistics = canvas.to_stored(position), ""
            self._measure()

        drag.move = move

    def _measure(self) -> None:
        """Have the statistics of the ellipses on screen worked out, never from a preview."""
        for canvas in self._stage.canvases:
            if canvas.pane is None or canvas.frame is None or canvas.frame.is_preview:
                continue
            for each in canvas.pane.measurements:
                if each.is_ellipse and not each.statistics and each.frame == canvas.frame_index:
                    work = partial(ellipse_statistics, canvas.frame, list(each.ends))
                    self._tasks.run(work, partial(self._measured, each), key=each)

    def _measured(self, measurement: Measurement, statistics: str) -> None:
        measurement.statistics = statistics
        self._stage.refresh()


def _handle_at(
    canvas: Canvas, measurements: list[Measurement], position: QPointF
) -> tuple[Measurement, int] | None:
    def near(point: Point) -> bool:
        return (canvas.view.map(QPointF(*point)) - position).manhattanLength() <= HANDLE

    handles = (
        (measurement, end)
        for measurement in reversed(measurements)
        for end in (1, 0)
        if measurement.frame == canvas.frame_index and near(measurement.ends[end])
    )
    return next(handles, None)
