"""Turns the reader's clicks and strokes into requests to pick, change or add a finding."""

import cv2
import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Signal

from workstation.domain.finding import Finding
from workstation.domain.geometry import Outline, Point
from workstation.domain.study import Study
from workstation.ui.viewer import marks
from workstation.ui.viewer.cad import ANALYSED_FRAME, Cad
from workstation.ui.viewer.canvas import Canvas

REACH = 6  # logical pixels around an outline in which a click still picks it
LEAST_AREA = 30  # square logical pixels; a smaller stroke is a slip of the hand


class Editing(QObject):
    picked = Signal(int)
    edited = Signal(int, object)
    drawn = Signal(int, object)
    message = Signal(str)

    def __init__(self, cad: Cad, parent: QObject) -> None:
        super().__init__(parent)
        self._cad = cad
        # By finding: its stored outline, then those sent since. A quick second click builds on
        # the first, though that has not come back from the database yet.
        self._sent: dict[int, list[Outline]] = {}

    def acknowledge(self, study: Study | None) -> None:
        stored = {finding.id: finding.outline for finding in study.findings} if study else {}
        self._sent = {
            key: sent[sent.index(stored[key]) :]
            for key, sent in self._sent.items()
            if stored.get(key) in sent
        }

    def pick(self, canvas: Canvas, position: QPointF) -> None:
        if canvas.pane is None or canvas.pane.prior:
            return
        hits = [each for each in canvas.findings if _is_hit(canvas, each, position)]
        if hits:
            self.picked.emit(min(hits, key=lambda finding: finding.outline.diameter()).id)

    def allows(self, canvas: Canvas) -> bool:
        """Whether a finding can go on what this canvas shows. If not, the reader is told why."""
        if canvas.pane is None or canvas.frame is None:
            return False
        if canvas.pane.prior:
            self.message.emit("This is the prior study. Open it to change its findings.")
        elif canvas.frame_index != ANALYSED_FRAME:
            self.message.emit("Findings can be placed on the first frame only.")
        else:
            return True
        return False

    def toggle_segment(self, canvas: Canvas, position: QPointF) -> None:
        from workstation.analysis.segments import toggle_segment  # kept out of start-up

        if canvas.pane is None or not self.allows(canvas):
            return
        image = canvas.pane.image
        segments = self._cad.segments(image, canvas.frame_index)
        if segments is None:
            self.message.emit("This image has no segments on show. Press D to draw a finding.")
            return
        point = canvas.to_stored(position)
        finding = next((each for each in canvas.findings if each.id == self._cad.selected), None)
        if finding is None:
            if outline := toggle_segment(None, segments, point):
                self.drawn.emit(image.id, outline)
            return
        sent = self._sent.setdefault(finding.id, [finding.outline])
        outline = toggle_segment(sent[-1], segments, point)
        if outline is None:
            self.message.emit("That is the finding's last segment. Reject the finding instead.")
        elif outline != sent[-1]:
            sent.append(outline)
            self.edited.emit(finding.id, outline)

    def finish_stroke(self, canvas: Canvas, points: list[Point]) -> None:
        assert canvas.pane
        rows, columns = canvas.pane.image.info.shape
        ring = np.clip(points, -0.5, (columns - 0.5, rows - 0.5)).astype(np.float32)
        area = abs(canvas.view.determinant())  # of a stored pixel, on screen
        if cv2.contourArea(cv2.convexHull(ring)) * area < LEAST_AREA:
            self.message.emit("Hold the button down and draw around the finding.")
            return
        simpler = cv2.approxPolyDP(ring, 0.5 / area**0.5, closed=True)[:, 0]
        self.drawn.emit(canvas.pane.image.id, Outline.of(simpler if len(simpler) > 2 else ring))


def _is_hit(canvas: Canvas, finding: Finding, position: QPointF) -> bool:
    path = canvas.view.map(marks.path_of(finding.outline))
    return path.intersects(QRectF(position.x() - REACH, position.y() - REACH, 2 * REACH, 2 * REACH))
