"""What the viewer's benchmarks share: a full-HD viewer, and full-size studies with heat maps."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from tests.ui.desk import pause
from tests.ui.viewer.room import VIEWS, finding_on, image_of, study_of
from workstation.domain.analysis import Analysis, EvidenceMap, Status
from workstation.domain.geometry import Grid, Shape
from workstation.domain.image import Side
from workstation.domain.study import Study
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.imaging.regions import trace
from workstation.imaging.resample import largest_part
from workstation.ui.launch import application
from workstation.ui.settings import Settings
from workstation.ui.viewer.viewer import Viewer

SCREEN = (1920, 1080)
STUDIES = (("four views of 4096x3328", (4096, 3328), 4), ("5355x4915", (5355, 4915), 1))


@contextmanager
def scratch() -> Iterator[Path]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with TemporaryDirectory() as folder:
        os.environ["WORKSTATION_HOME"] = folder
        application()
        yield Path(folder)


@contextmanager
def shown_viewer() -> Iterator[Viewer]:
    viewer = Viewer(Settings())
    viewer.resize(*SCREEN)
    viewer.show()
    QApplication.processEvents()
    try:
        yield viewer
    finally:
        viewer.shutdown()
        viewer.close()


def until_painted(condition: Callable[[], object]) -> None:
    while not condition():
        pause(1)
    QApplication.processEvents()


def open_fully(viewer: Viewer, study: Study) -> None:
    viewer.show_study(study)
    until_painted(lambda: not viewer.busy)


@cache
def _evidence(shape: Shape) -> EvidenceMap:
    """Rising with density, so that the whole breast is tinted and has many segments."""
    grey = (mammogram("L", "MLO", (680, 552), mass=17).pixels >> 4).astype(np.uint8)
    dense = cv2.GaussianBlur(grey, (0, 0), 4)
    evidence = (255 * (dense / dense.max()) ** 4).astype(np.uint8)
    return EvidenceMap(Grid.over(shape, grey.shape), grey, grey > 8, evidence)


def analysed_study(paths: list[Path]) -> Study:
    """The files as the standard views, each with a heat map and a finding."""
    images = []
    for path, view in zip(paths, VIEWS, strict=False):
        image = image_of(path, side=Side(view[0]), view=view[1:])
        evidence = _evidence(image.info.shape)
        finding = finding_on(image, trace(largest_part(evidence.evidence > 150), evidence.grid))
        analysis = Analysis(Status.OK, "benchmark", evidence=evidence)
        images.append(replace(image, analysis=analysis, findings=(finding,)))
    return study_of(*images)


@contextmanager
def stock_viewer(views: int) -> Iterator[list[pg.ImageItem]]:
    """pyqtgraph as its documentation advises for large images, laid out as ours is."""
    widget = pg.GraphicsLayoutWidget()
    widget.resize(*SCREEN)
    items = [pg.ImageItem(axisOrder="row-major", autoDownsample=True) for _ in range(views)]
    for item in items:
        widget.addViewBox(lockAspect=True, invertY=True, defaultPadding=0).addItem(item)
    widget.show()
    QApplication.processEvents()
    try:
        yield items
    finally:
        widget.close()
