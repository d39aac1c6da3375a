"""From opening a JPEG 2000 study to pixels on screen: cold, read ahead, and the stock way."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pydicom
from pydicom import uid
from pydicom.pixels import apply_voi_lut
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
    until_painted,
)
from benchmarks.window import longest_stall
from workstation.domain.study import Study
from workstation.ui.viewer.viewer import Viewer


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def _first_picture(viewer: Viewer, study: Study) -> None:
    viewer.show_study(study)
    until_painted(lambda: any(canvas.frame for canvas in viewer.stage.canvases))


def _stock_first_picture(study: Study) -> float:
    with stock_viewer(len(study.images)) as items:

        def show() -> None:
            dataset = pydicom.dcmread(study.images[0].path)
            items[0].setImage(apply_voi_lut(dataset.pixel_array, dataset), levels=(0, 4095))
            for _ in range(2):  # pyqtgraph schedules its paint from a queued call
                QApplication.processEvents()

        return _timed(show)


def _round(earlier: Study, study: Study) -> tuple[float, float, float, float]:
    """First picture, full resolution, longest stall and read ahead, each from an empty cache."""
    with shown_viewer() as viewer:
        open_fully(viewer, earlier)
        first = _timed(lambda: _first_picture(viewer, study))
        cold = first + _timed(lambda: until_painted(lambda: not viewer.busy))
    with shown_viewer() as viewer:

        def read_ahead() -> None:
            open_fully(viewer, earlier)
            viewer.prefetch(study)
            until_painted(lambda: not viewer.busy)

        stall = longest_stall(read_ahead)
        return first, cold, stall, _timed(lambda: open_fully(viewer, study))


def _rows(folder: Path, name: str, shape: tuple[int, int], views: int) -> Iterator[Row]:
    paths = write_copies(folder, shape, uid.JPEG2000Lossless, 2 * views)
    earlier, study = analysed_study(paths[:views]), analysed_study(paths[views:])
    firsts, colds, stalls, aheads = zip(*(_round(earlier, study) for _ in range(2)), strict=True)
    first, cold, ahead = map(statistics.mean, (firsts, colds, aheads))
    stock = _stock_first_picture(study)
    yield Row(f"JPEG 2000, first picture on screen, {name}", first, stock, target="5x, goal 10x")
    yield Row(f"Next study, read ahead against cold, {name}", ahead, cold, target="10x, goal 30x")
    yield Row(f"Longest viewer stall while decoding, {name}", max(stalls), target="under 50 ms")


def run() -> list[Row]:
    with scratch() as folder:
        return [row for study in STUDIES for row in _rows(folder, *study)]
