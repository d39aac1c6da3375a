"""`workstation report`: export a study's report."""

import argparse
import sys
from pathlib import Path

from workstation.domain.errors import WorkstationError
from workstation.reading.reporting_export import FILE_FORMATS, FOLDER_FORMATS, export
from workstation.records.database import Database
from workstation.records.reports import load_signed
from workstation.records.studies import find_study


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", help="its number in `workstation list`, UID or accession number")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="a file or a folder"
    )
    parser.add_argument(
        "--format",
        choices=FILE_FORMATS + FOLDER_FORMATS,
        help="by default the ending of OUT, or else pdf; dicom and research fill a folder",
    )


def run(args: argparse.Namespace) -> int:
    kind = args.format or _format_of(args.output)
    with Database() as db:
        study_id = find_study(db, args.study)
        for path in export(db, study_id, kind, args.output):
            print(path)
        if load_signed(db, study_id) is None:
            print("This report is not signed, so it is marked as a draft.", file=sys.stderr)
    return 0


def _format_of(output: Path) -> str:
    ending = "" if output.is_dir() else output.suffix.lower().lstrip(".")
    if ending and ending not in FILE_FORMATS:
        raise WorkstationError(
            f"No format ends in .{ending}. Use .pdf, .csv or .json, or give --format and a folder."
        )
    return ending or "pdf"
