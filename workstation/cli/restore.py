"""`workstation restore`"""

import argparse
from pathlib import Path

from workstation.cli.progress import fraction_bar
from workstation.paths import home
from workstation.records.backup import restore


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="made by `workstation backup`")
    parser.add_argument(
        "--replace", action="store_true", help="move a database that holds patients aside"
    )


def run(args: argparse.Namespace) -> int:
    with fraction_bar("Restoring") as progress:
        aside = restore(args.folder, home(), args.replace, progress)
    print(f"Restored to {home()}.")
    if aside:
        print(f"What was there is now in {aside}. Delete it when you no longer need it.")
    return 0
