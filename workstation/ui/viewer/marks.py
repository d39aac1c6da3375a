"""Outlines and measurements, drawn over the image in the widget's own coordinates."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from workstation.domain.finding import Finding, Verdict
from workstation.domain.geometry import Outline, Point
from workstation.domain.image import ImageInfo
from workstation.ui import theme
from workstation.ui.viewer.measure import Measurement

MEASURE_COLOUR = "#6fd8e8"
_SYMBOLS = {Verdict.UNDECIDED: "", Verdict.ACCEPTED: "✓", Verdict.REJECTED: "✕"}
_SHADE = QColor(0, 0, 0, 170)


def to_widget(matrix: np.ndarray, pixel_ratio: float) -> QTransform:
    """A `Transform.matrix` as Qt wants it, in logical pixels."""
    return QTransform(*(matrix.T.ravel() / pixel_ratio).tolist())


@lru_cache(256)
def path_of(outline: Outline) -> QPainterPath:
    path = QPainterPath()  # fills by the even-odd rule, as an Outline does
    for ring in outline.rings:
        path.addPolygon(_polygon(ring))
        path.closeSubpath()
    return path


def draw_finding(
    painter: QPainter, view: QTransform, finding: Finding, label: str, selected: bool
) -> None:
    path = view.map(path_of(finding.outline))
    box = path.boundingRect()
    if not box.intersects(painter.window()):
        return
    colour = theme.VERDICT_COLOURS[finding.verdict]
    pen = QPen(QColor(colour), 1.3)
    if finding.verdict is Verdict.REJECTED:
        pen.setStyle(Qt.PenStyle.DashLine)
    _stroke(painter, path, pen)
    if selected:
        box = box.adjusted(-8, -8, 8, 8)
        _draw_brackets(painter, box, colour)
    if text := f"{label} {_SYMBOLS[finding.verdict]}".strip():
        _draw_note(painter, [text], box, colour)


def draw_measurement(
    painter: QPainter, view: QTransform, measurement: Measurement, info: ImageInfo
) -> None:
    start, end = (view.map(QPointF(*point)) for point in measurement.ends)
    box = QRectF(start, end).normalized()
    path = QPainterPath(start)
    if measurement.is_ellipse:
        path.addEllipse(box)
    else:
        path.lineTo(end)
    for handle in (start, end):
        path.addEllipse(handle, 3, 3)
    _stroke(painter, path, QPen(QColor(MEASURE_COLOUR), 1.2))
    if box.adjusted(-1, -1, 1, 1).intersects(painter.window()):
        _draw_note(painter, measurement.lines(info), box.adjusted(-4, -4, 4, 4), MEASURE_COLOUR)


def draw_sketch(painter: QPainter, view: QTransform, points: list[Point]) -> None:
    path = QPainterPath()
    path.addPolygon(view.map(_polygon(points)))
    _stroke(painter, path, QPen(QColor(theme.VERDICT_COLOURS[Verdict.ACCEPTED]), 1.3))


def _stroke(painter: QPainter, path: QPainterPath, pen: QPen) -> None:
    """With a dark edge, so that it shows on dense tissue too."""
    edge = QPen(_SHADE, pen.widthF() + 1.6)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.strokePath(path, edge)
    painter.strokePath(path, pen)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _polygon(points: list[Point] | tuple[Point, ...]) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points])


def _draw_brackets(painter: QPainter, box: QRectF, colour: str) -> None:
    arm = min(10.0, box.width() / 3, box.height() / 3)
    path = QPainterPath()
    for x, inward_x in ((box.left(), arm), (box.right(), -arm)):
        for y, inward_y in ((box.top(), arm), (box.bottom(), -arm)):
            path.addPolygon(_polygon([(x + inward_x, y), (x, y), (x, y + inward_y)]))
    _stroke(painter, path, QPen(QColor(colour), 2))


def _draw_note(painter: QPainter, lines: list[str], beside: QRectF, colour: str) -> None:
    """Next to a box, on whichever side has room, so that it hides nothing inside it."""
    text, room = "\n".join(lines), QRectF(painter.window())
    size = painter.fontMetrics().size(0, text)
    width, height = size.width() + 8, size.height() + 2
    x = max(0.0, min(beside.left(), room.right() - width))
    y = max(0.0, min(beside.top(), room.bottom() - height))
    places = [
        QRectF(beside.right() + 3, y, width, height),
        QRectF(beside.left() - 3 - width, y, width, height),
        QRectF(x, beside.bottom() + 3, width, height),
        QRectF(x, beside.top() - 3 - height, width, height),
    ]
    note = next(filter(room.contains, places), QRectF(x, y, width, height))
    painter.fillRect(note, _SHADE)
    painter.setPen(QColor(colour))
    painter.drawText(note.adjusted(4, 1, 4, 0), 0, text)
