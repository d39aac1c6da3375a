"""`workstation learn`."""

import argparse
from pathlib import Path

from workstation.domain.image import Modality
from workstation.reading.audit import MEASURES, Period, run_audit
from workstation.records.database import Database


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without an option it learns and compares, and changes nothing."
    parser.add_argument("--modality", type=Modality, choices=list(Modality), default=Modality.MG)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--switch", action="store_true", help="use the candidate if it is offered, else exit 1")
    add("--back", action="store_true", help="return to the model before the last switch")
    add("--export", type=Path, metavar="DIR", help="write the decisions as a training set")
    add("--audit", type=Period, choices=list(Period), help="print the audit by this period")


def run(args: argparse.Namespace) -> int:
    with Database() as db:
        if args.audit:
            _audit(db, args.modality, args.audit)
        elif args.export:
            _export(db, args.modality, args.export)
        else:
            return _learn(db, args)
    return 0


def _learn(db: Database, args: argparse.Namespace) -> int:
    from workstation.analysis.catalogue import Catalogue
    from workstation.training.learning.versions import learn, switch, switch_back

    catalogue = Catalogue(db.folder / "models")
    if args.back:
        print(f"Now reading with {switch_back(catalogue, args.modality)}.")
        return 0
    print(lesson := learn(db, catalogue, args.modality))
    if lesson.offered and args.switch:
        print(f"Now reading with {switch(catalogue, lesson)}.")
    elif lesson.offered:
        print("Add --switch to use it.")
    return int(args.switch and not lesson.offered)


def _export(db: Database, modality: Modality, out: Path) -> None:
    from tqdm import tqdm

    from workstation.training.learning.export import export_set

    with tqdm(total=100, unit="%", delay=1, leave=False) as bar:
        exported = export_set(db, modality, out, lambda done: bar.update(int(100 * done) - bar.n))
    print(exported)


def _audit(db: Database, modality: Modality, period: Period) -> None:
    print("Period", "Model", *(measure.title for measure in MEASURES), sep="\t")
    for key, counts in run_audit(db, modality, period).counts.items():
        print(*key, *(measure.text(counts) for measure in MEASURES), sep="\t")
