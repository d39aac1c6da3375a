"""Switch studies and quit in mid-analysis, again and again.

`python -m benchmarks.soak_window [ROUNDS]` fails at the first mark or map that is not its image's
own, and at the first thread or widget that outlives its window.
"""

import gc
import os
import random
import sys
import threading
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtWidgets import QApplication

from tests.builders import write_mammogram
from tests.ui.desk import Desk, pause, wait_until
from workstation.domain.analysis import Analysis
from workstation.domain.image import Side
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.reading.analysing import store
from workstation.reading.examining import examine
from workstation.reading.importing import import_files
from workstation.reading.workspace import Workspace
from workstation.records.studies import load_image
from workstation.ui.launch import application

STUDIES = 3


def prepare(folder: Path) -> dict[Path, Analysis]:
    """Imports unlike images, and returns what the model says of each when nothing else runs."""
    for number in range(STUDIES):
        for side, view in ((Side.RIGHT, "CC"), (Side.LEFT, "MLO")):
            pixels = mammogram(side, view, (416, 320), seed=number, mass=16.0 + 3 * number).pixels
            tags = {"StudyInstanceUID": f"1.2.{number}", "PatientID": f"SYN{number}"}
            write_mammogram(folder / f"{number}{side}.dcm", side, view, pixels, **tags)
    with Workspace() as workspace:
        results = import_files(workspace.db, sorted(folder.glob("*.dcm")))
        images = [load_image(workspace.db, result.image_id) for result in results]
        model_for = workspace.catalogue.for_modality
        truth = {image.path: examine(image.path, image.info, model_for) for image in images}
        for image in images[2:]:  # so that there are marks to mix up from the first round
            store(workspace.db, image, truth[image.path])
        return truth


def check(desk: Desk, truth: dict[Path, Analysis], counts: Counter) -> None:
    viewer, study = desk.reading.viewer, desk.study
    drawn = [(canvas.pane, canvas) for canvas in viewer.stage.canvases]
    marks = [(row.image, row.finding) for row in desk.findings.list.rows]
    for pane, canvas in drawn:
        image = pane.image
        assert study.image(image.id), "an image of another study is on screen"
        marks += [(image, finding) for finding in viewer.cad.findings(image, 0)]
        if canvas.frame:
            assert canvas.frame is viewer.frames.get(pane.want), "the pixels are another image's"
        if segments := viewer.cad.segments(image, 0):
            own = truth[image.path].evidence
            assert segments.grid == own.grid, "the heat map is another image's"
            assert np.array_equal(image.analysis.evidence.grey, own.grey)
            counts["maps checked"] += 1
    for image, finding in marks:
        points = [candidate.point for candidate in truth[image.path].candidates]
        assert study.image(image.id) and finding.image_id == image.id
        assert any(np.allclose(finding.point, point, atol=1) for point in points), "a foreign mark"
        counts["marks checked"] += 1


def one_round(truth: dict[Path, Analysis], chance: random.Random, counts: Counter) -> None:
    desk = Desk().start(size=(900, 600))
    try:
        window = desk.window
        for _ in range(chance.randint(2, 4)):
            window.open_study(chance.randint(1, STUDIES))
            window.session.analyse_again()
            counts["switches"] += 1
            for _ in range(chance.randint(1, 3)):
                pause(chance.choice([0, 1, 5, 20, 60]))
                check(desk, truth, counts)
        window.session.analyse_again()
        wait_until(lambda: not window.session.busy)
        check(desk, truth, counts)
        counts["quits in mid-analysis"] += not window.context.workspace.jobs.wait(0)
        window.close()
        assert not [text for level, text in desk.said if level == "error"], desk.said
    finally:
        desk.stop()


def soak(folder: Path, rounds: int) -> Counter:
    truth, chance, counts = prepare(folder), random.Random(0), Counter()
    threads, widgets = set(threading.enumerate()), len(QApplication.allWidgets())
    for number in range(1, rounds + 1):
        one_round(truth, chance, counts)
        assert set(threading.enumerate()) <= threads, "a thread outlived the window"
        assert len(QApplication.allWidgets()) <= widgets, "a widget outlived the window"
        if number % 10 == 0:
            gc.collect()  # each window freezes what it finds, its forerunner's remains included
        if number % 50 == 0:
            print(f"{number} rounds: {dict(counts)}", flush=True)
    return counts


def main(rounds: int = 1000) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application()
    errors = []
    sys.excepthook = lambda *error: (errors.append(error), sys.__excepthook__(*error))
    with TemporaryDirectory() as scratch:
        os.environ["WORKSTATION_HOME"] = str(Path(scratch, "home"))
        counts = soak(Path(scratch), rounds)
    print(f"{rounds} rounds, {len(errors)} errors: {dict(counts)}")
    sys.exit(bool(errors) or not counts["marks checked"])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
