"""A patient's studies, findings, reports and biopsies in order of time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from workstation.domain.finding import Verdict
from workstation.domain.report import Report
from workstation.reading.reporting import draft, patient_history
from workstation.records import reports
from workstation.records.database import Database
from workstation.reports import phrases, wording
from workstation.reports.lesions import appearances
from workstation.reports.lexicon import BREASTS


@dataclass(frozen=True)
class Event:
    date: date | None
    study_id: int
    title: str
    lines: tuple[str, ...] = ()


def timeline(db: Database, study_id: int) -> list[Event]:
    """For this study's patient, newest first. Undated studies come last."""
    events: list[Event] = []
    with db.read():
        history = patient_history(db, study_id)
        for study in reversed(history):
            signed = reports.load_signed(db, study.id)
            events += _study_events(signed or draft(db, study, history, lambda _: None))
        found = {each.finding.id: each for each in appearances(history)}
        for biopsy in reports.biopsies_of(db, history[0].patient_key):
            where = found.get(biopsy.finding_id)  # the reader may have taken the finding back
            lines = [phrases.sentence(phrases.biopsy(biopsy))]
            if where:
                breast = BREASTS[where.image.info.side]
                lines.append(f"{breast}, a finding of {phrases.day(where.study.date)}.")
            owner = where.study.id if where else study_id
            events.append(Event(biopsy.date, owner, f"Biopsy: {biopsy.outcome}", tuple(lines)))
    return sorted(events, key=lambda event: event.date or date.min)[::-1]


def _study_events(report: Report) -> Iterator[Event]:
    kinds = ", ".join(kind.display_name for kind in report.modalities) or "Study"
    title = f"{kinds}, {phrases.counted(len(report.images), 'image')}"
    yield Event(report.date, report.study_id, title, tuple(_study_lines(report)))
    if report.signature:
        by = f"Report signed by {report.signature.reader}"
        yield Event(report.signature.time.date(), report.study_id, by, (_of(report),))
    for addendum in report.addenda:
        by = f"Addendum by {addendum.signature.reader}"
        yield Event(
            addendum.signature.time.date(), report.study_id, by, (_of(report), addendum.text)
        )


def _study_lines(report: Report) -> Iterator[str]:
    if report.description:
        yield report.description
    for side, category in report.form.categories.items():
        yield f"{BREASTS[side]}: {phrases.assessment(category)}."
    if diagnosis := report.form.pathology.get("Diagnosis"):
        yield f"Diagnosis: {diagnosis}."
    for lesion in report.lesions:
        change = phrases.sentence(phrases.change(lesion)) if lesion.earlier else ""
        described = f"{wording.describe(report, lesion)} {change}".strip()
        yield f"{lesion.number}. {BREASTS[lesion.side]}: {described}"
    for image in report.images:
        if not image.was_read_by_model or image.with_verdict(Verdict.UNDECIDED):
            yield f"{image.label}: {phrases.image_state(image)}."
    if report.signature is None:
        yield "The report is not signed."


def _of(report: Report) -> str:
    return f"{phrases.title(report)}, study of {phrases.day(report.date)}."
