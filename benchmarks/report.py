"""Exporting a signed four-view report of full-size mammograms, with nothing decoded beforehand."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import cv2
import numpy as np
from pydicom import uid

from benchmarks.timing import Row, milliseconds
from tests.builders import write_mammogram
from tests.records.fakes import analysis, candidate
from tests.reports.studies import filed, sign
from workstation.domain.finding import Verdict
from workstation.domain.image import Side
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.reading.reporting_export import export
from workstation.records.analyses import save_analysis
from workstation.records.database import Database
from workstation.records.findings import decide
from workstation.records.studies import load_study
from workstation.reports.pictures import hung_picture

SHAPE = (4096, 3328)
SYNTAXES = {"uncompressed": uid.ExplicitVRLittleEndian, "JPEG 2000": uid.JPEG2000Lossless}


def run() -> list[Row]:
    rows = []
    for name, syntax in SYNTAXES.items():
        with TemporaryDirectory() as scratch, Database(Path(scratch, "home")) as db:
            study_id = _signed_study(db, Path(scratch), syntax)
            pdf, dicom = (
                partial(_export, db, study_id, k, Path(scratch)) for k in ("pdf", "dicom")
            )
            what = f"Four views, {name}"
            rows += [
                Row(f"{what}: PDF report", milliseconds(pdf, 3), target="under 1000 ms"),
                Row(f"{what}: longest stall meanwhile", _stall_ms(pdf), target="under 50 ms"),
                Row(f"{what}: all DICOM results", milliseconds(dicom, 1)),
            ]
    return rows


def _signed_study(db: Database, folder: Path, syntax: uid.UID) -> int:
    """With one accepted finding on each view of the left breast."""
    paths = []
    for view in ("CC", "MLO"):
        left = cv2.resize(mammogram(Side.LEFT, view, mass=17).pixels, SHAPE[::-1])
        grain = np.random.default_rng(0).integers(0, 64, SHAPE, np.uint16)  # it slows decoding
        left = np.minimum(left + grain * (left > 0), 4095)
        for side, pixels in (("R", left[:, ::-1]), ("L", left)):
            paths.append(write_mammogram(folder / (side + view), side, view, pixels, syntax=syntax))
    study = filed(db, *paths)
    for image in study.images:
        marks = [candidate(900, 1400)] * (image.info.side == Side.LEFT)
        save_analysis(db, image.id, analysis(*marks, shape=SHAPE))
    for finding in load_study(db, study.id).findings:
        decide(db, finding.id, Verdict.ACCEPTED, "Benchmark")
    sign(db, study)
    return study.id


def _export(db: Database, study_id: int, kind: str, folder: Path) -> None:
    hung_picture.cache_clear()
    export(db, study_id, kind, folder / kind)


def _stall_ms(work: Callable[[], None]) -> float:
    """The longest that this thread, standing for the window's, waits while a worker exports."""
    longest = 0.0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not running.done():
            start = perf_counter()
            sleep(0.001)
            longest = max(longest, perf_counter() - start)
        running.result()
    return 1000 * longest
