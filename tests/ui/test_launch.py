import os
import subprocess
import sys

import pytest

from workstation.domain.errors import WorkstationError
from workstation.ui import system_check

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="about X11 libraries")


def python(*arguments, **environment):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")
    kept = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=kept | environment, capture_output=True, text=True, timeout=300
    )


@linux_only
def test_no_display_is_a_message_and_not_an_abort():
    ended = python("-m", "workstation")
    assert ended.returncode == 1
    assert "no display" in ended.stderr and "apt install xvfb" in ended.stderr


@linux_only
def test_a_missing_library_is_named_with_the_line_that_installs_it(monkeypatch, tmp_path):
    monkeypatch.setenv("DISPLAY", ":0")
    assert "sudo apt install" in system_check.why_no_window(tmp_path, "")
    monkeypatch.setitem(sys.modules, "PySide6.QtWidgets", None)
    with pytest.raises(WorkstationError, match=r"sudo apt install libegl1 .*libxcb-cursor0"):
        system_check.require_qt()


def test_the_worklist_needs_no_heavy_library():
    script = """
import sys
from workstation.ui import launch
app = launch.application()
with launch.opened_window():
    print([name for name in ("cv2", "pydicom", "onnxruntime", "pyqtgraph", "scipy") if name in sys.modules])
"""  # noqa: E501
    ended = python("-c", script, QT_QPA_PLATFORM="offscreen")
    assert (ended.stdout.strip(), ended.returncode) == ("[]", 0), ended.stderr
