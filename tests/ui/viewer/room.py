"""A viewer on generated files, and a reader's hands and eyes for it."""

import itertools
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from tests.builders import write_mammogram
from workstation.domain.analysis import Analysis, EvidenceMap, Status
from workstation.domain.finding import Decision, Finding
from workstation.domain.geometry import Grid, Outline
from workstation.domain.study import Study, StudyImage
from workstation.imaging.files import read_info
from workstation.ui.settings import Settings
from workstation.ui.viewer.raster import pixels_of
from workstation.ui.viewer.viewer import Viewer

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
NO_KEY = Qt.KeyboardModifier.NoModifier
VIEWS = ("RCC", "LCC", "RMLO", "LMLO")

_ids = itertools.count(1)


def image_of(path, **info):
    return StudyImage(next(_ids), path, replace(read_info(path), **info))


def study_of(*images, **facts):
    given = {"id": next(_ids), "patient_key": 1, "patient": images[0].info.patient, "uid": "1.2"}
    return Study(images=images, **given | facts)


def box(left, top, right, bottom):
    return Outline.of([(left, top), (right, top), (right, bottom), (left, bottom)])


def finding_on(image, outline, score=0.8, verdict=None, **facts):
    decision = verdict and Decision(verdict, "reader", datetime.now(UTC))
    point = tuple(outline.points.mean(0))
    given = {"score": score, "marked": score >= 0.5, "decision": decision}
    return Finding(next(_ids), image.id, point, outline, **given | facts)


def analysed(image, hot=None, findings=(), **facts):
    """With evidence only where `hot`, a mask over the whole image, is set."""
    hot = np.zeros(image.info.shape, bool) if hot is None else hot
    evidence = np.where(hot, 240, 0).astype(np.uint8)
    grid = Grid.over(image.info.shape, hot.shape)
    made = EvidenceMap(grid, evidence, np.ones(hot.shape, bool), evidence)
    analysis = Analysis(Status.OK, "test 1", evidence=made, **facts)
    return replace(image, analysis=analysis, findings=tuple(findings))


def seen(widget):
    """RGB, in device pixels."""
    picture = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return pixels_of(picture)[..., 2::-1].astype(np.int16)


def centre_of(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.mean(), rows.mean()]) + 0.5


class Room:
    def __init__(self, qtbot, folder):
        self.qtbot, self.folder = qtbot, folder
        self.heard = []
        self.start()

    def start(self):
        viewer = self.viewer = Viewer(Settings())
        self.qtbot.addWidget(viewer)
        for name in ("finding_picked", "outline_edited", "outline_drawn", "message"):
            getattr(viewer, name).connect(lambda *values, n=name: self.heard.append((n, *values)))
        viewer.resize(720, 540)
        with self.qtbot.waitActive(viewer):
            viewer.show()
            viewer.activateWindow()

    def restart(self):
        self.viewer.shutdown()
        self.viewer.close()
        self.start()

    def path(self):
        return self.folder / f"{next(_ids)}.dcm"

    def mammogram(self, view="LCC", pixels=None, **tags):
        return image_of(write_mammogram(self.path(), view[0], view[1:], pixels, **tags))

    def four_views(self, **facts):
        return study_of(*map(self.mammogram, VIEWS), **facts)

    def open(self, study, prior=None):
        self.viewer.show_study(study_of(study) if isinstance(study, StudyImage) else study, prior)
        self.settle()
        return self.canvas

    def settle(self):
        self.qtbot.waitUntil(lambda: not self.viewer.busy, timeout=60_000)

    @property
    def canvas(self):
        return self.viewer.stage.active

    @property
    def canvases(self):
        return self.viewer.stage.canvases

    @property
    def labels(self):
        slots = [viewport.slot for viewport in self.viewer.stage.viewports]
        return ["prior " * slot.prior + slot.label for slot in slots]

    def captions(self, canvas=None):
        viewport = (canvas or self.canvas).parent()
        return f"{viewport.header.text}\n{viewport.footer.text}"

    def last(self, signal):
        return next(tuple(values) for name, *values in reversed(self.heard) if name == signal)

    def press(self, *keys):
        for key in keys:
            self.qtbot.keySequence(self.viewer.stage, key)
            self.settle()

    def at(self, stored, canvas=None):
        """Where a stored point is in the widget."""
        point = (canvas or self.canvas).view.map(QPointF(*stored))
        return np.array([point.x(), point.y()])

    def mouse(self, kind, at, canvas=None, button=LEFT, keys=NO_KEY):
        at = QPointF(*at)
        event = QMouseEvent(getattr(QMouseEvent.Type, kind), at, at, button, button, keys)
        QApplication.sendEvent(canvas or self.canvas, event)

    def drag(self, *points, **how):
        self.mouse("MouseButtonPress", points[0], **how)
        for point in points[1:]:
            self.mouse("MouseMove", point, **how)
        self.mouse("MouseButtonRelease", points[-1], **how)
        self.settle()

    def click(self, at, **how):
        self.drag(at, **how)

    def wheel(self, notches, at=(100, 100), canvas=None, keys=NO_KEY):
        at, turn, phase = QPointF(*at), QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, keys, phase, False)
        QApplication.sendEvent(canvas or self.canvas, event)
