"""How long the real window keeps the reader waiting: during analysis, and on a huge worklist."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import Qt, QTimer

from benchmarks.timing import Row, milliseconds
from benchmarks.worklist import STUDIES, fill
from tests.builders import write_mammogram
from tests.ui.desk import Desk, pause, wait_until
from workstation.domain.analysis import Status
from workstation.domain.image import Side
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.ui.launch import application

SHAPE = (4096, 3328)


@contextmanager
def desk_in(home: Path) -> Iterator[Desk]:
    os.environ["WORKSTATION_HOME"] = str(home)
    desk = Desk().start(size=(1920, 1080))
    try:
        yield desk.settle()
    finally:
        desk.stop()


def longest_stall(work: Callable[[], object]) -> float:
    """The longest that a 1 ms timer on the UI thread had to wait while `work` ran."""
    beats = [time.perf_counter()]
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    work()
    timer.stop()
    return 1000 * max(after - before for before, after in pairwise(beats))


def write_studies(folder: Path) -> None:
    folder.mkdir()
    for view in ("CC", "MLO"):
        pixels = mammogram(Side.LEFT, view, seed=1, mass=17.0).pixels
        pixels = pixels.repeat(3, 0).repeat(3, 1)[-SHAPE[0] :, : SHAPE[1]]
        for number in (1, 2):
            for side, hung in (("L", pixels), ("R", pixels[:, ::-1])):
                tags = {"StudyInstanceUID": f"1.2.{number}", "PatientID": f"SYN{number}"}
                write_mammogram(folder / f"{number}{side}{view}.dcm", side, view, hung, **tags)


def reading(scratch: Path) -> list[Row]:
    write_studies(scratch / "files")
    with desk_in(scratch / "reading") as desk:

        def open_files() -> None:
            desk.window.importer.open([scratch / "files"])
            wait_until(lambda: desk.study)
            desk.settle()

        def decide_during_analysis() -> None:
            for key in ("F5", "N", "A", "N", "R", "U", "PgUp", "F5", "N", "A", "PgDown"):
                desk.press(key)
                pause(150)
            desk.settle()

        opening, deciding = longest_stall(open_files), longest_stall(decide_during_analysis)
        if any(image.analysis.status != Status.OK for image in desk.study.images):
            raise RuntimeError("The model did not run, so this has measured nothing")
    return [
        Row(f"Longest UI stall: {what}", stall, target="under 50 ms")
        for what, stall in {
            "importing, opening and analysing two studies of four 4096x3328 views": opening,
            "deciding and switching studies during analysis": deciding,
        }.items()
    ]


def huge_worklist(scratch: Path) -> list[Row]:
    fill(scratch / "worklist", STUDIES)
    with desk_in(scratch / "worklist") as desk:
        worklist = desk.reading.worklist
        filters, bar = worklist.filters, worklist.view.verticalScrollBar()

        def until_painted(change: Callable[[object], object], *values: object) -> float:
            def once() -> None:
                for value in values:
                    change(value)
                    worklist.view.viewport().repaint()
                    while worklist.model.busy:
                        pause(1)
                    worklist.view.viewport().repaint()

            return milliseconds(once) / len(values)

        # More pages than are kept, so that every jump has to ask the database.
        rows = range(STUDIES // 30, STUDIES, STUDIES // 30)
        sorts = "By name", "Newest study first", "Most suspicious first"
        figures = {
            "search": until_painted(filters.search.setText, "ka", "kalo mi", "SYN0054321", ""),
            "sort": until_painted(filters.boxes["Sort"].setCurrentText, *sorts),
            "jump of the scroll bar": until_painted(bar.setValue, *rows),
        }
    return [
        Row(f"Window on 100,000 studies: {what}, until painted", time, target="under 50 ms")
        for what, time in figures.items()
    ]


def run() -> list[Row]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application()
    with TemporaryDirectory() as scratch:
        return reading(Path(scratch)) + huge_worklist(Path(scratch))
