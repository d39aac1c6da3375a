"""`workstation backup`"""

import argparse
import sys
from pathlib import Path

from workstation.cli.progress import fraction_bar
from workstation.domain.errors import WorkstationError
from workstation.paths import home
from workstation.records.backup import back_up, verify
from workstation.records.database import FILE_NAME, Database


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a new or empty folder")
    parser.add_argument("--check", action="store_true", help="only verify the backup in FOLDER")


def run(args: argparse.Namespace) -> int:
    faults = []
    if not args.check:
        if not (home() / FILE_NAME).exists():
            raise WorkstationError(f"There is no database in {home()} to back up.")
        with Database() as db, fraction_bar("Copying") as progress:
            faults = back_up(db, args.folder, progress)
    with fraction_bar("Verifying") as progress:
        verify(args.folder, progress)
    print(f"The backup in {args.folder} matches its hashes.")
    for fault in faults:
        print(f"{fault} Import its file again to mend it.", file=sys.stderr)
    return int(bool(faults))
