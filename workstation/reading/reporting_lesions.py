"""What the reader states about a lesion: its details, its links and its biopsies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Details
from workstation.domain.report import Biopsy, Lesion
from workstation.reading.reporting import draft, landmarks_of, patient_history
from workstation.records import findings, reports
from workstation.records.database import Database
from workstation.records.studies import study_of
from workstation.reports import phrases
from workstation.reports.lesions import Appearance, accepted, appearances, size_mm, stated_details


@dataclass(frozen=True)
class Link:
    """Another finding of the same breast, which could be the same lesion."""

    finding_id: int
    label: str
    linked: bool


def lesion_of(db: Database, finding_id: int) -> Lesion | None:
    """None unless the finding is accepted. It decodes images, so call it on a worker."""
    study_id = study_of(db, findings.load_finding(db, finding_id).image_id)
    history = patient_history(db, study_id)
    study = next(each for each in history if each.id == study_id)
    return draft(db, study, history, landmarks_of).lesion_of(finding_id)


def restate(
    db: Database, finding_id: int, change: Callable[[Details], Details], reader: str
) -> None:
    """Change what is stated about a lesion, on all its views in this study and modality."""
    with db.write():
        this, others = _among_patients(db, finding_id)
        group = [
            each
            for each in others
            if (each.identity, each.study.id) == (this.identity, this.study.id)
            and each.image.info.modality == this.image.info.modality
        ]
        group = sorted([this, *group], key=lambda each: (each.image.id, each.finding.id))
        details = change(stated_details(group))
        for each in group:
            own = replace(details, lesion=each.finding.details.lesion)
            findings.set_details(db, each.finding.id, own, reader)


def links(db: Database, finding_id: int) -> list[Link]:
    this, others = _among_patients(db, finding_id)
    return [
        Link(each.finding.id, _label(each, this), each.identity == this.identity)
        for each in others
        if _may_link(this, each) or each.identity == this.identity
    ]


def link(db: Database, finding_id: int, other_id: int, reader: str) -> None:
    """Make two findings, and all that either is linked to, one lesion."""
    with db.write():
        this, others = _among_patients(db, finding_id)
        other = next((each for each in others if each.finding.id == other_id), None)
        if other is None or not _may_link(this, other):
            raise WorkstationError(
                "A finding can only be linked to an accepted one on another image of the same "
                "breast of the same patient."
            )
        _unite(db, _members(db, this) + _members(db, other), reader)


def unlink(db: Database, finding_id: int, reader: str) -> None:
    """Take one finding out of its lesion. The rest stay linked."""
    with db.write():
        this, _ = _among_patients(db, finding_id)
        _unite(db, [each for each in _members(db, this) if each.finding.id != finding_id], reader)
        findings.set_details(db, finding_id, replace(this.finding.details, lesion=None), reader)


def record_biopsy(db: Database, biopsy: Biopsy) -> None:
    if biopsy.date > date.today():
        raise WorkstationError("The biopsy's date is in the future.")
    with db.write():
        _among_patients(db, biopsy.finding_id)
        reports.add_biopsy(db, biopsy)


def _among_patients(db: Database, finding_id: int) -> tuple[Appearance, list[Appearance]]:
    """This accepted finding, and the patient's others."""
    study_id = study_of(db, findings.load_finding(db, finding_id).image_id)
    every = accepted(patient_history(db, study_id))
    this = next((each for each in every if each.finding.id == finding_id), None)
    if this is None:
        raise WorkstationError("Accept the finding first.")
    return this, [each for each in every if each is not this]


def _members(db: Database, this: Appearance) -> list[Appearance]:
    """Rejected ones too, so that none is left pointing at a lesion that has gone."""
    every = appearances(patient_history(db, this.study.id))
    return [each for each in every if each.identity == this.identity]


def _unite(db: Database, members: list[Appearance], reader: str) -> None:
    key = min((each.finding.id for each in members), default=None)
    for each in members:
        findings.set_details(db, each.finding.id, replace(each.finding.details, lesion=key), reader)


def _may_link(one: Appearance, other: Appearance) -> bool:
    side = one.image.info.side
    return side is not None and side == other.image.info.side and one.image.id != other.image.id


def _label(other: Appearance, this: Appearance) -> str:
    images = other.study.images
    view = phrases.image_labels([image.info for image in images])[images.index(other.image)]
    size = size_mm(other.image.info, other.finding.outline)
    score = other.finding.score
    parts = [
        view,
        "" if other.study.id == this.study.id else phrases.day(other.study.date),
        f"{size:.0f} mm" if size else "",
        "drawn" if score is None else f"score {score:.2f}",
    ]
    return ", ".join(filter(None, parts))
