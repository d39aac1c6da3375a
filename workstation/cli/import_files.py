"""`workstation import`"""

import argparse
import sys
import threading
from collections import Counter
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from workstation import parallel
from workstation.cli.progress import counted, say
from workstation.domain.analysis import Status
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality, Patient, Side
from workstation.domain.study import Given
from workstation.reading.backlog import analyse_studies
from workstation.reading.imported import Imported, ImportSummary, Outcome
from workstation.reading.importing import import_files
from workstation.reading.watching import WatchedFolder, check_watchable
from workstation.records import archive
from workstation.records.database import Database


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="files, folders, discs or zip archives"
    )
    add = parser.add_argument_group("where a file doesn't say (a header always wins)").add_argument
    add("--modality", type=str.lower, choices=[*map(str, Modality)])
    add("--patient", default="", metavar="NAME", help='such as "Family^Given"')
    add("--patient-id", default="", metavar="ID")
    add("--birth-date", type=date.fromisoformat, metavar="YYYY-MM-DD")
    add("--date", type=date.fromisoformat, metavar="YYYY-MM-DD", help="of the study")
    add("--side", type=_side, metavar="L|R")
    add("--view", default="", help="CC, MLO, ...")
    add("--together", action="store_true", help="files that name nobody are one person's")
    parser.add_argument("--no-analysis", action="store_true", help="only file the images")
    parser.add_argument("--watch", action="store_true", help="go on importing what arrives")
    parallel.add_options(parser)


def run(args: argparse.Namespace) -> int:
    given = Given(
        patient=Patient(args.patient_id.strip(), args.patient.strip(), args.birth_date),
        modality=args.modality and Modality(args.modality),
        side=args.side,
        view=args.view.strip(),
        study_date=args.date,
        together=args.together,
    )
    with Database() as db:
        archive.sweep(db)
        return _watch(db, given, args) if args.watch else _import(db, given, args)


def _import(db: Database, given: Given, args: argparse.Namespace) -> int:
    summary = ImportSummary()
    for result in counted(import_files(db, args.paths, given), "Importing"):
        summary.add(result)
        _remark(result)
    studies = len(summary.study_ids)
    say(
        f"{summary.added} added, {summary.duplicates} already there, {summary.skipped} skipped, "
        f"{summary.failed} failed; {studies} {'study' if studies == 1 else 'studies'}."
    )
    tally = _analyse(db, summary.study_ids, args)
    if tally:
        say(f"Analysis: {', '.join(f'{number} {status}' for status, number in tally.items())}.")
    return int(bool(summary.failed or tally[Status.FAILED] or not studies))


def _watch(db: Database, given: Given, args: argparse.Namespace) -> int:
    if len(args.paths) > 1:
        raise WorkstationError("--watch takes one folder.")
    check_watchable(db, args.paths[0])

    def arrived(result: Imported) -> None:
        _remark(result)
        if result.study_id is not None:
            _analyse(db, [result.study_id], args)
            say(f"{result.name}: {result.outcome}, study {result.study_id}")

    say(f"Watching {args.paths[0]}. Stop with Ctrl+C.", sys.stderr)
    WatchedFolder(db, args.paths[0], given).follow(threading.Event(), arrived)
    return 0


def _analyse(db: Database, study_ids: Iterable[int], args: argparse.Namespace) -> Counter[Status]:
    tally: Counter[Status] = Counter()
    if not args.no_analysis:
        results = analyse_studies(db, study_ids, args.jobs, args.scheduler)
        for image, analysis in counted(results, "Analysing"):
            tally[analysis.status] += 1
            if analysis.error:
                say(f"{image.source_name}: not analysed: {analysis.error}", sys.stderr)
    return tally


def _remark(result: Imported) -> None:
    if result.message:
        outcome = "FAILED" if result.outcome == Outcome.FAILED else result.outcome
        say(f"{result.name}: {outcome}: {result.message}", sys.stderr)


def _side(text: str) -> Side:
    if text.upper() not in ("L", "R", "LEFT", "RIGHT"):
        raise argparse.ArgumentTypeError("give L or R")
    return Side(text[0].upper())
