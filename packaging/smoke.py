"""Runs a bundle as a computer without Python would: `python packaging/smoke.py FOLDER`.

This script makes the inputs and judges the outputs. The bundle gets an empty PATH and a home of
its own, and draws on DISPLAY if there is one.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from pydicom import uid

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests import builders
from workstation.imaging.files import render
from workstation.imaging.phantoms.mammogram import mammogram

DEMO_STUDIES = 5
PATIENCE_S = 480


class Bundle:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.program = str((folder / "workstation").resolve())
        self.scratch = scratch
        self.environment = {"PATH": "", "HOME": str(scratch), "TMPDIR": str(scratch)}
        display = {
            name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ
        }
        self.environment |= display or {"QT_QPA_PLATFORM": "offscreen"}

    def run(self, *words: object, home: Path | None = None) -> str:
        done = subprocess.run(
            [self.program, *map(str, words)],
            env=self.environment | {"WORKSTATION_HOME": str(home or self.scratch / "home")},
            cwd=self.scratch,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert done.returncode == 0, f"{words}: {done.stdout}{done.stderr}"
        return done.stdout

    def lines(self, *words: object, home: Path | None = None) -> list[dict]:
        return [json.loads(line) for line in self.run(*words, "--json", home=home).splitlines()]


def check_every_encoding(bundle: Bundle) -> None:
    folder, output = bundle.scratch / "encodings", bundle.scratch / "rendered.png"
    for syntax in builders.SYNTAXES:
        pixels = builders.breast(bits=8 if syntax == uid.JPEGBaseline8Bit else 12)
        builders.write_dicom(folder / syntax.keyword, pixels, syntax)
    picture = Image.fromarray(builders.breast(bits=8))
    for suffix in ("png", "jpg", "pgm", "bmp"):
        picture.save(folder / f"raster.{suffix}")
    picture.save(folder / "raster.tif", compression="tiff_lzw")
    for path in sorted(folder.iterdir()):
        bundle.run("render", path, "-o", output)
        assert np.array_equal(Image.open(output), render(path)), path.name


def check_analysis(bundle: Bundle) -> None:
    """On a file large enough for reduced JPEG 2000 decoding."""
    path = bundle.scratch / "large.dcm"
    builders.write_dicom(path, mammogram("L", "MLO", (2800, 2200)).pixels, uid.JPEG2000Lossless)
    (line,) = bundle.lines("analyze", path, "--jobs", 2, "--overlays", "out", "--dicom-out", "out")
    assert line["status"] == "ok", line


def check_demo_and_report(bundle: Bundle) -> None:
    with subprocess.Popen([bundle.program, "demo"], env=bundle.environment) as window:
        try:
            home, studies = _analysed_demo(bundle, window)
            marked = next(study for study in studies if study["marks"] and study["images"] == 4)
            bundle.run("report", marked["id"], "-o", "report.pdf", home=home)
            bundle.run("report", marked["id"], "-o", "dicom", "--format", "dicom", home=home)
        finally:
            window.terminate()
    assert window.returncode == 0
    assert (bundle.scratch / "report.pdf").read_bytes().startswith(b"%PDF")
    assert any((bundle.scratch / "dicom").iterdir())


def _analysed_demo(bundle: Bundle, window: subprocess.Popen) -> tuple[Path, list[dict]]:
    deadline = time.monotonic() + PATIENCE_S
    while window.poll() is None and time.monotonic() < deadline:
        time.sleep(5)
        for home in bundle.scratch.glob("workstation-demo-*"):
            studies = bundle.lines("list", home=home)
            states = {study["analysis"] for study in studies}
            assert "failed" not in states, studies
            if len(studies) == DEMO_STUDIES and "not-analysed" not in states:
                return home, studies
    raise AssertionError("The demo's studies were not all analysed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for check in (check_every_encoding, check_analysis, check_demo_and_report):
            check(Bundle(Path(sys.argv[1]), Path(temporary)))
            print(f"ok  {check.__name__}", flush=True)
