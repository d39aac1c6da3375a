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


def measure(words: list[str], folder: Path) -> tuple[float, float]:
    """Milliseconds, and the peak of resident megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "workstation", *words, str(folder)],
        env=os.environ | {"WORKSTATION_HOME": f"{folder}-home"},
        stdout=subprocess.DEVNULL,
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"workstation {words[0]} failed")
    per_megabyte = 1 << (20 if sys.platform == "darwin" else 10)
    return 1000 * (time.perf_counter() - start), usage.ru_maxrss / per_megabyte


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
                    tags = {"PatientID": f"S{study}", "StudyInstanceUID": f"2.25.{study}"}
                    write_mammogram(folder / f"{number}.dcm", pixels=pixels, **tags)
                elapsed, memory = measure(words, folder)
            figures.append((elapsed / files, memory))
        times, peaks = zip(*figures, strict=True)
        what = f"`{name}` of {10 * usual:,} files, against {usual}"
        rows.append(Row(f"{what}: time a file", *times, target="no slower"))
        rows.append(Row(f"{what}: peak memory", *peaks, unit="MB", target="flat"))
    return rows
