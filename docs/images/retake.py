"""Retake demo.png from the demo's synthetic studies: `python docs/images/retake.py`."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent


def main() -> None:
    sys.path.insert(0, str(HERE.parents[1]))
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from tests.ui.desk import Desk
    from workstation.ui.launch import application

    application()
    with TemporaryDirectory() as scratch:
        os.environ["WORKSTATION_HOME"] = scratch
        desk = Desk()
        try:
            desk.start(demo=True, size=(1600, 900)).settle()
            desk.window.housekeeping.set_reader("Demo")
            desk.settle().press("N", "A", "N").settle()
            desk.window.grab().save(str(HERE / "demo.png"))
        finally:
            desk.stop()


if __name__ == "__main__":
    main()
