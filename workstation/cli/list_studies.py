"""`workstation list`"""

import argparse
import json
from datetime import date

from workstation.cli.progress import say
from workstation.domain.image import Modality
from workstation.domain.study import AnalysisState, ReadingStatus
from workstation.records import worklist
from workstation.records.database import Database
from workstation.records.worklist import Entry, Query, Sort

_LINE = "{:>6}  {:10}  {:9}  {:>6}  {:7}  {:16}  {:>9}  {:7}  {}"
_HEADINGS = "Study Date Modality Images Status Analysis Suspicion BI-RADS Patient"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("search", nargs="*", metavar="WORD", help="of a name, id or accession")
    parser.add_argument("--json", action="store_true", help="one JSON object a study")
    parser.add_argument("--status", choices=[*map(str, ReadingStatus)])
    parser.add_argument("--analysis", choices=[*map(str, AnalysisState)])
    parser.add_argument("--modality", choices=[*map(str, Modality)])
    parser.add_argument("--birads", default="", metavar="CATEGORY")
    parser.add_argument("--since", type=date.fromisoformat, metavar="YYYY-MM-DD")
    parser.add_argument("--until", type=date.fromisoformat, metavar="YYYY-MM-DD")
    parser.add_argument("--sort", choices=[*map(str, Sort)], default="arrival")


def run(args: argparse.Namespace) -> int:
    query = Query(
        text=" ".join(args.search),
        status=args.status,
        state=args.analysis,
        modality=args.modality,
        birads=args.birads,
        since=args.since,
        until=args.until,
        sort=Sort(args.sort),
        descending=args.sort in (Sort.DATE, Sort.SUSPICION),
    )
    with Database() as db, db.read():
        study_ids = worklist.study_ids(db, query)
        if not args.json:
            say(_LINE.format(*_HEADINGS.split()) if study_ids else "No studies.")
        for study_id in study_ids:
            entry = worklist.entry(db, study_id)
            say(_json(entry) if args.json else _text(entry))
    return 0


def _json(entry: Entry) -> str:
    facts = {
        "id": entry.study_id,
        "uid": entry.uid,
        "patient": entry.patient.name,
        "patient_id": entry.patient.patient_id,
        "birth_date": entry.patient.birth_date,
        "patient_key": entry.patient_key,
        "date": entry.date,
        "modality": entry.modality,
        "description": entry.description,
        "accession": entry.accession,
        "images": entry.images,
        "status": entry.status,
        "analysis": entry.state,
        "suspicion": entry.suspicion and round(entry.suspicion, 4),
        "marks": entry.marks,
        "birads": entry.birads or None,
        "synthetic": entry.synthetic,
    }
    return json.dumps(facts, default=str)


def _text(entry: Entry) -> str:
    patient = entry.patient
    more = [patient.display_name and patient.patient_id, patient.birth_date]
    known = ", ".join(map(str, filter(None, [*more, entry.synthetic and "synthetic"])))
    return _LINE.format(
        entry.study_id,
        str(entry.date or "-"),
        entry.modality or "-",
        entry.images,
        entry.status.display_name,
        entry.state.display_name,
        "-" if entry.suspicion is None else f"{entry.suspicion:.2f}",
        entry.birads or "-",
        f"{entry.label} ({known})" if known else entry.label,
    )
