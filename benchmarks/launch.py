"""From starting the process to a painted worklist that takes keys."""

import importlib.util
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Row
from benchmarks.worklist import STUDIES, fill

# The real command, which reports as soon as its first rows have been painted.
_OURS = """
import os
from workstation.ui.worklist.row import StudyRow
from PySide6.QtCore import QTimer
paint = StudyRow.paint
def painting(*arguments):
    paint(*arguments)
    QTimer.singleShot(0, lambda: (print(flush=True), os._exit(0)))
StudyRow.paint = painting
from workstation.cli.main import main
main([])
"""
_STOCK = "import os, torch, torchvision; print(flush=True); os._exit(0)"


def until_ready(script: str, home: Path, repeats: int = 3) -> float:
    """The median, after one run that warms the disk cache and compiles the bytecode."""
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "WORKSTATION_HOME": str(home)}
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.parent / "pyc")}
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        command = [sys.executable, "-c", script]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            if not process.stdout.readline():
                raise RuntimeError("The process ended before it was ready")
            times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def run() -> list[Row]:
    with TemporaryDirectory() as scratch:
        large, small = Path(scratch, "large"), Path(scratch, "small")
        fill(large, STUDIES)
        fill(small, 10)
        few, many = until_ready(_OURS, small, 5), until_ready(_OURS, large, 5)
        torch = until_ready(_STOCK, small) if importlib.util.find_spec("torchvision") else None
    return [
        Row("Launch to a usable worklist, against importing torch", few, torch, target="2x to 4x"),
        Row("Launch with 100,000 studies, against ten", many, few, target="no slower"),
    ]
