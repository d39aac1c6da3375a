"""The bundle's entry point."""

import os
import sys

from workstation.cli.main import main

if sys.stdout is None:  # the Windows program without a console
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
# The bundle's libraries are loaded by now or found by their own paths. A program that the
# workstation starts, such as a PDF viewer, must get the system's.
if sys.platform == "linux":
    os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")

sys.exit(main())
