"""Builds the one-folder bundle: `python packaging/build.py [FOLDER]`."""

import shutil
import sys
import tempfile
from pathlib import Path

import licences
import PyInstaller.__main__

HERE = Path(__file__).parent
ROOT = HERE.parent


def build(output: Path) -> Path:
    with tempfile.TemporaryDirectory() as work:
        options = ["--noconfirm", "--log-level=WARN", f"--distpath={output}", f"--workpath={work}"]
        PyInstaller.__main__.run([*options, str(HERE / "workstation.spec")])
    bundle = output / "breast-workstation"
    shutil.copy(ROOT / "LICENSE", bundle)
    (bundle / "THIRD-PARTY.md").write_text(licences.listing(), encoding="utf-8")
    licences.copy_texts(bundle / "licences")
    if sys.platform == "linux":
        shutil.copy(HERE / "breast-workstation.desktop", bundle)
        shutil.copy(ROOT / "resources/icons/workstation.svg", bundle / "breast-workstation.svg")
    return bundle


if __name__ == "__main__":
    print(build(Path(sys.argv[1] if sys.argv[1:] else "dist")))
