"""`workstation [PATH...]`"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from workstation.domain.errors import WorkstationError
from workstation.ui.system_check import require_qt


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders")


def run(args: argparse.Namespace) -> int:
    if args.paths and not any(path.exists() for path in args.paths):
        raise WorkstationError(
            f"{args.paths[0]} is no file, folder or command. See `workstation --help`."
        )
    return open_window(args.paths)


def open_window(paths: Sequence[Path] = (), demo: bool = False) -> int:
    require_qt()
    from workstation.ui import launch

    return launch.run(paths, demo)
