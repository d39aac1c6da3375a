"""Compose a study's report, sign it and add to it. It decodes images: call it on a worker."""

from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from workstation.analysis.breast import find_breast, stand_upright
from workstation.analysis.tissue import to_grey
from workstation.domain.analysis import Analysis, Status
from workstation.domain.errors import UnreadableError, WorkstationError
from workstation.domain.finding import Verdict
from workstation.domain.image import ImageInfo
from workstation.domain.report import Addendum, Report, ReportImage, Signature
from workstation.domain.study import Study, StudyImage
from workstation.imaging.resample import resize
from workstation.records import reports, worklist
from workstation.records.database import Database
from workstation.records.patients import studies_of
from workstation.records.studies import load_study
from workstation.reports import checks, phrases, wording
from workstation.reports.lesions import FindLandmarks, lesions_of
from workstation.reports.location import Landmarks, find_landmarks, shows_whole_breast
from workstation.reports.pictures import KEY_PIXELS, hung_picture

_MASK_PIXELS = 480
_LEAST_BREAST = 0.02  # of the image


def load_report(db: Database, study_id: int) -> Report:
    """The report as it was signed, or else the present draft."""
    return reports.load_signed(db, study_id) or compose(db, study_id)


def compose(db: Database, study_id: int) -> Report:
    """A draft from the database as it is now, whether or not a report was signed."""
    with db.read():
        history = patient_history(db, study_id)
        study = next(each for each in history if each.id == study_id)
        return draft(db, study, history, landmarks_of)


def patient_history(db: Database, study_id: int) -> list[Study]:
    """All the studies of this study's patient, newest first."""
    with db.read():
        patient_key = worklist.entry(db, study_id).patient_key
        return [load_study(db, each, evidence=False) for each in studies_of(db, patient_key)]


def draft(db: Database, study: Study, history: list[Study], landmarks: FindLandmarks) -> Report:
    labels = phrases.image_labels([image.info for image in study.images])
    earlier = {s.date for s in history if s.date and study.date and s.date < study.date}
    report = Report(
        study.id,
        study.uid,
        study.patient,
        study.date,
        study.description,
        study.accession,
        study.synthetic,
        reports.load_letterhead(db),
        reports.load_form(db, study.id),
        tuple(map(_report_image, study.images, labels)),
        lesions_of(study, history, reports.biopsies_of(db, study.patient_key), landmarks),
        tuple(sorted(earlier, reverse=True)),
    )
    return wording.with_text(report)


def sign(db: Database, seen: Report, reader: str, acknowledged: bool = False) -> Report:
    """Freeze the draft that the reader has seen. `acknowledged` accepts its warnings."""
    signed = replace(seen, signature=_signature(reader))
    for problem in checks.problems(seen):
        if problem.blocks or not acknowledged:
            raise WorkstationError(f"The report is not signed. {problem.text}")
    compose(db, seen.study_id)  # decodes now, so that the write lock is held for a moment only
    with db.write():
        if reports.load_signed(db, seen.study_id):
            raise WorkstationError("This report has been signed already.")
        if compose(db, seen.study_id) != seen:
            raise WorkstationError("The study has just changed. Read the report again, then sign.")
        reports.freeze(db, signed)
    return signed


def add_addendum(db: Database, study_id: int, text: str, reader: str) -> None:
    if not text.strip():
        raise WorkstationError("The addendum is empty.")
    reports.add_addendum(db, study_id, Addendum(text.strip(), _signature(reader)))


def changed_since(signed: Report, now: Report) -> bool:
    """Whether the patient, the images or the accepted findings are no longer those signed for."""

    def substance(report: Report) -> object:
        lesions = [
            (x.side, replace(x.stated, lesion=None), [f.outline for f in x.findings])
            for x in report.lesions
        ]
        return report.patient, [image.label for image in report.images], lesions

    return substance(signed) != substance(now)


def landmarks_of(image: StudyImage) -> Landmarks | None:
    try:
        return _landmarks(image.path, image.info) if shows_whole_breast(image.info) else None
    except UnreadableError:
        return None


@lru_cache(maxsize=256)
def _landmarks(path: Path, info: ImageInfo) -> Landmarks | None:
    grey = to_grey(hung_picture(path, info, KEY_PIXELS))
    grey = resize(grey, min(1.0, _MASK_PIXELS / max(grey.shape)))
    breast = find_breast(grey)
    # Without air around it there is no skin line, and so no nipple.
    if not _LEAST_BREAST < breast.mean() < 0.95:
        return None
    return find_landmarks(info, breast, stand_upright(grey, breast))


def _report_image(image: StudyImage, label: str) -> ReportImage:
    analysis = image.analysis or Analysis(Status.OK)
    findings = tuple(
        each
        for each in image.findings
        if each.marked or each.drawn or each.edited or each.verdict != Verdict.UNDECIDED
    )
    remark = analysis.error or analysis.unfamiliar
    return ReportImage(
        image.id, image.info, label, image.state, analysis.model, analysis.limits, remark, findings
    )


def _signature(reader: str) -> Signature:
    if not reader.strip():
        raise WorkstationError("Give the reader's name first.")
    return Signature(reader.strip(), datetime.now().astimezone().replace(microsecond=0))
