"""Says what is missing when Qt cannot start. Importable without Qt."""

import ctypes
import os
import sys
from pathlib import Path

from workstation.domain.errors import WorkstationError

_INSTALL = """Install Qt's system libraries, then start again.
Debian, Ubuntu:
  sudo apt install libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 \
libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-randr0 libxcb-shape0 \
libxcb-sync1 libxcb-xfixes0
Fedora:
  sudo dnf install libglvnd-egl libglvnd-glx glib2 dbus-libs fontconfig libxkbcommon-x11 \
libX11-xcb xcb-util-cursor xcb-util-wm xcb-util-keysyms"""

_NO_DISPLAY = """Start it from a desktop, or connect with `ssh -X`. For a virtual display:
  sudo apt install xvfb && xvfb-run workstation
The commands analyze, import, list and report need no display."""


def require_qt() -> None:
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise WorkstationError(_missing_library(error)) from error


def why_no_window(plugins: Path, qt_says: str) -> str:
    """The cause of a platform plugin's failure, which Qt's own message does not name."""
    if sys.platform != "linux":
        return qt_says
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not display:
        return f"There is no display to open a window on. {_NO_DISPLAY}"
    try:
        ctypes.CDLL(str(plugins / "platforms" / "libqxcb.so"))
    except OSError as error:
        return _missing_library(error)
    return f"No window can be opened on display {display}. {_NO_DISPLAY}\nQt says: {qt_says}"


def _missing_library(error: Exception) -> str:
    return f"Qt cannot be loaded: {error}\n{_INSTALL if sys.platform == 'linux' else ''}".strip()
