"""The process's peak memory through 100 studies in a row, then a 60-frame tomosynthesis."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydicom import uid

from benchmarks.mammograms import write_copies
from benchmarks.timing import Row
from benchmarks.viewer_scene import (
    STUDIES,
    analysed_study,
    open_fully,
    scratch,
    shown_viewer,
    until_painted,
)
from tests.builders import breast, write_dicom
from tests.ui.viewer.room import image_of, study_of
from workstation.analysis.catalogue import shipped
from workstation.domain.analysis import Status
from workstation.reading.examining import examine

COUNT = 100
SLICES, SLICE_SHAPE = 60, (2457, 1996)
TARGET = "under 1,500 MB"


def _write(folder: Path) -> list[Path]:
    """An image of each size and the stack, uncompressed so that 100 studies are quick."""
    paths = [
        write_copies(folder, shape, uid.ExplicitVRLittleEndian, 1)[0] for _, shape, _ in STUDIES
    ]
    stack = np.broadcast_to(breast(SLICE_SHAPE), (SLICES, *SLICE_SHAPE))
    return [*paths, write_dicom(folder / "tomosynthesis.dcm", stack)]


def _four_views(source: Path, number: int) -> list[Path]:
    """Other names for one file, which the viewer has to decode as other images."""
    paths = [source.with_name(f"{number}-{view}.dcm") for view in range(4)]
    for path in paths:
        path.hardlink_to(source)
    return paths


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def run() -> list[Row]:
    with scratch() as folder, shown_viewer() as viewer:
        # Written by another process, so that it does not count towards this one's peak.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            usual, large, stack = pool.submit(_write, folder).result()
        sources = (large if number % 5 < 2 else usual for number in range(COUNT + 1))
        studies = (analysed_study(_four_views(source, at)) for at, source in enumerate(sources))
        for study, following in pairwise(studies):
            viewer.show_study(study)
            viewer.prefetch(following)
            # One view stands for the four: what the model holds does not grow with their number.
            first = following.images[0]
            assert examine(first.path, first.info, shipped).status is Status.OK
            until_painted(lambda: not viewer.busy)
        after_studies = _peak_megabytes()

        open_fully(viewer, study_of(image_of(stack)))
        canvas = viewer.stage.active
        for by in [1] * SLICES + [-1] * SLICES:
            viewer.feed.scroll(canvas.pane, by)
            until_painted(lambda: canvas.frame_index == canvas.pane.index)
            assert canvas.frame, canvas.error
    what = "Peak memory: 100 four-view studies of 13 and 26 megapixels, read ahead and analysed"
    return [
        Row(what, after_studies, unit="MB", target=TARGET),
        Row(
            "Peak memory: then a 60-frame tomosynthesis",
            _peak_megabytes(),
            unit="MB",
            target=TARGET,
        ),
    ]
