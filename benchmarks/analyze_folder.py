"""`workstation analyze` on large JPEG 2000 mammograms, against only decoding and windowing them."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pydicom import uid

from benchmarks.mammograms import write_copies
from benchmarks.timing import Row, milliseconds

_SHAPES = ((2850, 2394), (3328, 2560), (4096, 3328), (5355, 4915))  # 6 to 26 megapixels
_COPIES = 4
_STOCK = """
import pathlib, sys
import pydicom
for path in pathlib.Path(sys.argv[1]).iterdir():
    dataset = pydicom.dcmread(path)
    pydicom.pixels.apply_voi_lut(dataset.pixel_array, dataset)
"""


def run() -> list[Row]:
    """Each side is a process of its own, so both pay for starting."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        for shape in _SHAPES:
            write_copies(Path(folder), shape, uid.JPEG2000Lossless, _COPIES)
        count = len(_SHAPES) * _COPIES

        def analyze() -> None:
            command = [sys.executable, "-m", "workstation", "analyze", folder, "--json"]
            lines = subprocess.check_output(command, env=os.environ | {"WORKSTATION_HOME": home})
            assert [json.loads(line)["status"] for line in lines.splitlines()] == ["ok"] * count

        def stock() -> None:
            subprocess.run([sys.executable, "-c", _STOCK, folder], check=True)

        ours, theirs = (milliseconds(work, 1) / count for work in (analyze, stock))
    what = f"`analyze` on {count} JPEG 2000 mammograms of 6 to 26 megapixels, an image"
    return [Row(what, ours, theirs, target="1x, goal 2x")]
