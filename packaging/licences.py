"""What others wrote: `python packaging/licences.py > packaging/THIRD-PARTY.md`."""

import re
import shutil
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_INTRODUCTION = """\
# Third-party licences

A bundle holds the texts under `licences/`, with those of the C libraries inside each package.
Qt, PySide6 and the FFmpeg inside OpenCV are used under the LGPL. They are separate shared
libraries in `_internal/`, which you may replace; their sources are at <https://code.qt.io> and
<https://ffmpeg.org>. A Linux bundle also holds system libraries from the computer that built it,
under that distribution's terms. Each model's card names the licences of what it learned from.

| Part | Licence |
|---|---|
| Python | PSF-2.0 |
| PyInstaller's bootloader | GPL-2.0-or-later with an exception for bundled programs |
| Noto fonts | OFL-1.1 |
| DINOv2-small and ConvNeXt weights, inside the models | Apache-2.0 |
"""


def distributions() -> list[metadata.Distribution]:
    """Everything that the default install depends on, on this platform."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting, found = list(project["dependencies"]), {}
    while waiting:
        wanted = Requirement(waiting.pop())
        if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
            continue
        distribution = metadata.distribution(wanted.name)
        if distribution.name.lower() not in found:
            found[distribution.name.lower()] = distribution
            waiting += distribution.requires or []
    return [found[name] for name in sorted(found)]


def licence_of(distribution: metadata.Distribution) -> str:
    fields = distribution.metadata
    stated = fields.get("License-Expression") or fields.get("License") or ""
    classified = [
        line.rpartition(" :: ")[2]
        for line in fields.get_all("Classifier", [])
        if line.startswith("License ::")
    ]
    # Some packages put the whole text in the field, or a file's name.
    is_name = 0 < len(stated) < 80 and stated != "LICENSE"
    return stated if is_name else ", ".join(classified) or "see its text"


def listing() -> str:
    return _INTRODUCTION + "".join(f"| {d.name} | {licence_of(d)} |\n" for d in distributions())


def copy_texts(folder: Path) -> None:
    texts = {
        Path("Python/LICENSE.txt"): Path(sysconfig.get_path("stdlib")) / "LICENSE.txt",
        Path("Noto/OFL.txt"): ROOT / "resources/fonts/OFL.txt",
        # Qt's wheels carry no text of their own; Debian and its relatives have one.
        Path("Qt/LGPL-3"): Path("/usr/share/common-licenses/LGPL-3"),
        Path("Qt/GPL-3"): Path("/usr/share/common-licenses/GPL-3"),
    }
    for distribution in distributions():
        for file in distribution.files or []:
            if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc"):
                texts[Path(distribution.name, *file.parts[1:])] = Path(str(file.locate()))
    for name, source in texts.items():
        if source.is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)


if __name__ == "__main__":
    print(listing(), end="")
