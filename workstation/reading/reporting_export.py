"""Write a study's report out. It takes a while, so call it on a worker."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from workstation.disk import sync
from workstation.domain.analysis import SegmentMap
from workstation.domain.errors import WorkstationError
from workstation.domain.report import Report, ReportImage
from workstation.reading.reporting import compose, load_report
from workstation.records import worklist
from workstation.records.database import Database
from workstation.records.studies import load_image
from workstation.reports import tables
from workstation.reports.pdf import make_pdf

FILE_FORMATS = ("pdf", "csv", "json")
FOLDER_FORMATS = ("dicom", "research")

Files = Iterable[tuple[str, bytes]]


def export(db: Database, study_id: int, kind: str, out: Path) -> list[Path]:
    """Returns the files written. `out` is a file or a folder, as the format needs."""
    if kind in FILE_FORMATS and out.is_dir():
        out /= f"report-{study_id}.{kind}"
    report = load_report(db, study_id)
    match kind:
        case "pdf":
            content = make_pdf(report, image_paths(db, report))
        case "csv":
            content = tables.to_csv(_with_later_biopsies(db, report))
        case "json":
            content = tables.to_json(_with_later_biopsies(db, report))
        case "dicom":
            return _write(out, _dicom_files(db, report))
        case "research":
            return _write(out, _research_files(db, _with_later_biopsies(db, report)))
        case _:
            raise WorkstationError(f"There is no export format {kind}.")
    return _write(out.parent, [(out.name, content)])


def image_paths(db: Database, report: Report) -> dict[int, Path]:
    return {image.id: load_image(db, image.id, evidence=False).path for image in report.images}


def _with_later_biopsies(db: Database, report: Report) -> Report:
    """Tables are data, not the signed document, so they also carry what was learned afterwards."""
    if report.signature is None:
        return report
    now = compose(db, report.study_id)
    lesions = (
        replace(signed, biopsies=(now.lesion_of(signed.findings[0].id) or signed).biopsies)
        for signed in report.lesions
    )
    return replace(report, lesions=tuple(lesions))


def _dicom_files(db: Database, report: Report) -> Iterator[tuple[str, bytes]]:
    from workstation.analysis.segments import segment
    from workstation.reports.dicom.reviewed import report_files

    def find_heat(image: ReportImage) -> tuple[SegmentMap, str] | None:
        analysis = load_image(db, image.id).analysis
        if analysis and analysis.evidence and not analysis.unfamiliar:
            return segment(analysis.evidence), analysis.model
        return None

    return report_files(report, image_paths(db, report), find_heat)


def _research_files(db: Database, report: Report) -> Iterator[tuple[str, bytes]]:
    from workstation.reading.reporting_anatomy import find_anatomy
    from workstation.reports.research.export import Pseudonyms, research_files

    with db.write():  # one secret a database, so that a patient keeps one pseudonym
        secret = db.setting("research_secret") or secrets.token_hex()
        db.set_setting("research_secret", secret)
    pseudonyms = Pseudonyms(secret, worklist.entry(db, report.study_id).patient_key)
    return research_files(report, image_paths(db, report), pseudonyms, find_anatomy)


def _write(folder: Path, files: Files) -> list[Path]:
    """Nothing appears, and nothing is replaced, until every file is complete."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as scratch:
        drafts: dict[str, Path] = {}
        for name, content in files:
            drafts[name] = Path(scratch, str(len(drafts)))
            drafts[name].write_bytes(content)
            sync(drafts[name])
        for name in drafts:
            (folder / name).parent.mkdir(exist_ok=True)
        return [draft.replace(folder / name) for name, draft in drafts.items()]
