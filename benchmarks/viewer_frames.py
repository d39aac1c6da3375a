"""One painted frame of a drag with the heat map on, against pyqtgraph's `ImageItem`."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pydicom
import pyqtgraph as pg
from pydicom import uid
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QApplication

from benchmarks.mammograms import write_copies
from benchmarks.timing import Row
from benchmarks.viewer_scene import (
    STUDIES,
    analysed_study,
    open_fully,
    scratch,
    shown_viewer,
    stock_viewer,
)
from workstation.analysis.segments import segment
from workstation.domain.study import Study
from workstation.imaging.heat import heat_table, score_rows

FRAMES = 16
ZOOM = 1.07  # a frame; the drag ends three times closer, and the pan is made there
TARGET = "5x, goal 15x"


def _mean_frame(step: Callable[[int], object]) -> float:
    """The mean, since only some frames of a drag have to draw anew."""
    QApplication.processEvents()
    start = time.perf_counter()
    for frame in range(FRAMES):
        step(frame)
        for _ in range(2):  # pyqtgraph schedules its paint from a queued call
            QApplication.processEvents()
    return 1000 * (time.perf_counter() - start) / FRAMES


def _pan(frame: int) -> tuple[float, float]:
    return 12 * math.cos(frame / 4), 12 * math.sin(frame / 4)


def _ours(study: Study) -> list[float]:
    with shown_viewer() as viewer:
        open_fully(viewer, study)
        canvas, navigation = viewer.stage.active, viewer.navigation
        assert all(each.overlay for each in viewer.stage.canvases)
        return [
            _mean_frame(lambda _: navigation.drag_window(canvas.pane, -3, 2)),
            _mean_frame(lambda _: navigation.zoom(canvas, ZOOM)),
            _mean_frame(lambda frame: navigation.pan(canvas, *_pan(frame))),
        ]


def _stock(study: Study) -> list[float]:
    with stock_viewer(len(study.images)) as items:
        for item, image in zip(items, study.images, strict=True):
            item.setImage(pydicom.dcmread(image.path).pixel_array, levels=(0, 4095))
            segments = segment(image.analysis.evidence)
            heat = pg.ImageItem(axisOrder="row-major")
            heat.setImage(score_rows(segments)[segments.labels], levels=(0, 255), lut=heat_table())
            heat.setRect(QRectF(0, 0, item.width(), item.height()))
            item.getViewBox().addItem(heat)
        boxes = [item.getViewBox() for item in items]

        def pan(frame: int) -> None:
            for box in boxes:
                box.translateBy([step * box.viewPixelSize()[0] for step in _pan(frame)])

        QApplication.processEvents()
        return [
            # `setLevels`, which is far quicker than calling `apply_voi_lut` for each frame.
            _mean_frame(lambda at: [item.setLevels((20 * at + 1, 4000)) for item in items]),
            _mean_frame(lambda _: [box.scaleBy((1 / ZOOM, 1 / ZOOM)) for box in boxes]),
            _mean_frame(pan),
        ]


def _rows(folder: Path, name: str, shape: tuple[int, int], views: int) -> Iterator[Row]:
    study = analysed_study(write_copies(folder, shape, uid.ExplicitVRLittleEndian, views))
    ours, stock = _ours(study), _stock(study)
    for drag, *times in zip(("window drag", "zoom", "pan"), ours, stock, strict=True):
        yield Row(f"A frame of {drag}, heat map on, {name}", *times, target=TARGET)
    means = statistics.mean(ours), statistics.mean(stock)
    yield Row(f"A frame, the three drags together, {name}", *means, target=TARGET)


def run() -> list[Row]:
    with scratch() as folder:
        return [row for study in STUDIES for row in _rows(folder, *study)]
