"""Time and memory of `import` and `analyze` at ten times the files. Needs a POSIX system."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Row
from tests.builders import write_mammogram
from workstation.imaging.phantoms.mammogram import mammogram

COMMANDS = {
    "import": (200, ["import", "--no-analysis"]),
    "analyze": (16, ["analyze", "--json"]),
}
# A child starts with its parent's peak of memory, so the parent must be a small one.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(words: list[str], folder: Path) -> tuple[float, float]:
    """Milliseconds, and the peak of resident megabytes."""
    command = [sys.executable, "-m", "workstation", *words, str(folder)]
    start = time.perf_counter()
    peak = subprocess.check_output(
        [sys.executable, "-c", LAUNCHER, *command],
        env=os.environ | {"WORKSTATION_HOME": f"{folder}-home"},
    )
    per_megabyte = 1 << (20 if sys.platform == "darwin" else 10)
    return 1000 * (time.perf_counter() - start), int(peak) / per_megabyte


def run() -> list[Row]:
    pixels = mammogram("L", "CC", shape=(416, 320), mass=15).pixels
    rows = []
    for name, (usual, words) in COMMANDS.items():
        figures = []
        for files in (10 * usual, usual):
            with TemporaryDirectory() as scratch:
                folder = Path(scratch, "files")
                for number in range(files):
                    study = number // 4 + 1
                    tags = dict.fromkeys(["PatientID", "PatientName"], f"Synthetic{study}")
                    tags["StudyInstanceUID"] = f"2.25.{study}"
                    write_mammogram(folder / f"{number}.dcm", pixels=pixels, **tags)
                elapsed, memory = measure(words, folder)
            figures.append((elapsed / files, memory))
        times, peaks = zip(*figures, strict=True)
        what = f"`{name}` of {10 * usual:,} files, against {usual}"
        rows.append(Row(f"{what}: time a file", *times, target="no slower"))
        rows.append(Row(f"{what}: peak memory", *peaks, unit="MB", target="flat"))
    return rows
