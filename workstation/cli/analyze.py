"""`workstation analyze`"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from workstation import NOTICE, parallel
from workstation.analysis.card import CARD
from workstation.analysis.catalogue import Catalogue
from workstation.cli.progress import counted, say
from workstation.domain.analysis import Status
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.imaging.discovery import Found
from workstation.paths import home
from workstation.reading.batch import Batch, Line, run_batch
from workstation.reading.results_file import ResultsFile


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="files, folders, DICOMDIR discs or zip archives")
    add(
        "--modality", type=str.lower, choices=[*map(str, Modality)], help="where a file doesn't say"
    )
    add("--model", default="", metavar="NAME|DIR", help="in place of the chosen model")
    add("--json", action="store_true", help="print one JSON object an image")
    add("-o", "--output", type=Path, metavar="FILE", help="write JSON lines here; resume from it")
    add("--overlays", type=Path, metavar="DIR", help="write each image with its heat map, as PNG")
    add("--dicom-out", type=Path, metavar="DIR", help="write the unreviewed findings as SR and SEG")
    parallel.add_options(parser)


def run(args: argparse.Namespace) -> int:
    models = (home() / "models").absolute()
    model = args.model
    if model:  # a wrong one is one error, not one for each file
        Catalogue(models).find(model).stages()
        model = str(Path(model).absolute()) if Path(model, CARD).is_file() else model
    batch = Batch(
        models=models,
        modality=args.modality and Modality(args.modality),
        model=model,
        overlays=args.overlays and args.overlays.resolve(),
        dicom_out=args.dicom_out and args.dicom_out.resolve(),
    )
    tally: Counter[str] = Counter()
    with ExitStack() as stack:
        results = args.output and stack.enter_context(ResultsFile(args.output))

        def skip(found: Found) -> bool:
            if not results:
                return False
            if found.path.resolve() == results.path:
                return True
            done = _is_done(batch, results, found)
            tally["done before"] += done
            return done

        lines = run_batch(batch, args.paths, skip, args.jobs, args.scheduler)
        for line in counted(stack.enter_context(closing(lines)), "Analysing"):
            tally[line["status"]] += 1
            if results:
                results.add(line)
                if line["status"] != Status.OK:
                    say(next(_text(line)), sys.stderr)
            else:
                for text in [json.dumps(line)] if args.json else _text(line):
                    say(text)
    if args.output or not args.json:
        counts = ", ".join(f"{number} {what}" for what, number in tally.items() if number)
        say(f"{counts or 'No files'}. {NOTICE}", sys.stderr)
    return int(bool(tally[Status.FAILED] or tally[Status.UNSUPPORTED]))


def _is_done(batch: Batch, results: ResultsFile, found: Found) -> bool:
    earlier = results.model_of(found.name)
    if earlier is None or found.error or not batch.has_outputs(found):
        return False
    if not found.temporary and found.path.stat().st_mtime_ns > results.written_ns:
        return False
    if batch.would_use_another(earlier, found.path):
        raise WorkstationError(
            f"{results.path} holds results of another model ({earlier}). Choose another file."
        )
    return True


def _text(line: Line) -> Iterator[str]:
    if line["status"] != Status.OK:
        yield f"{line['file']}: {line['status'].upper()}: {line['error']}"
        return
    marked = [finding for finding in line["findings"] if finding["marked"]]
    count = {0: "no findings", 1: "1 finding"}.get(len(marked), f"{len(marked)} findings")
    if "unfamiliar" in line:
        verdict = f"UNFAMILIAR, so not scored: {line['unfamiliar'].rstrip('.')}"
    else:
        verdict = f"{line['label']}, suspicion {line['score']:.2f}, {count}"
    density = f", density {line['density']}" if "density" in line else ""
    yield f"{line['file']}: {verdict}{density} ({line['model']})"
    for finding in marked:
        malignancy = finding["malignancy"]
        more = "" if malignancy is None else f", malignancy {malignancy:.2f}"
        yield f"    at x {finding['x']}, y {finding['y']}: score {finding['score']:.2f}{more}"
