"""Drafts each section of a report from its structured fields."""

from collections.abc import Iterator
from dataclasses import replace

from workstation import NOTICE
from workstation.domain.finding import Verdict
from workstation.domain.image import Modality, Side
from workstation.domain.report import Lesion, Passage, Report, Section
from workstation.reports import phrases
from workstation.reports.lexicon import BREASTS, CATEGORIES, COMPOSITIONS, PATHOLOGY
from workstation.reports.phrases import sentence

DRAFT = "DRAFT: not signed"
SYNTHETIC = "Synthetic images: this is no real patient."
STALE = "The fields changed after this text was written. They now read:"


def with_text(report: Report) -> Report:
    """The report with its passages drafted afresh, under the reader's edits."""
    passages = (
        Passage(section, "\n".join(_DRAFTS[section](report)), report.form.edits.get(section))
        for section in Section
        if _applies(section, report)
    )
    return replace(report, passages=tuple(passages))


def printed(passage: Passage) -> str:
    """An outdated rewording never leaves the app without what has replaced it."""
    return f"{passage.text}\n[{STALE}]\n{passage.draft}" if passage.stale else passage.text


def status(report: Report) -> str:
    return f"Signed by {phrases.signed(report.signature)}" if report.signature else DRAFT


def models(report: Report) -> list[str]:
    """Every model that the report rests on, with what it does not look for."""
    limits = {f.model: "" for image in report.images for f in image.findings}
    limits |= {image.model: image.limits for image in report.images if image.limits}
    used = dict.fromkeys([image.model for image in report.images]) | limits
    lines = [f"Model {name}. {said or ''}".strip() for name, said in used.items() if name]
    return lines or ["No model has analysed these images."]


def plain_text(report: Report) -> str:
    patient = report.patient
    who = " · ".join(filter(None, [*phrases.names(patient), patient.patient_id]))
    blocks = [
        f"{phrases.title(report)}, {phrases.day(report.date)}\n{who}\n{status(report)}",
        *(f"{passage.section.upper()}\n{printed(passage)}" for passage in report.passages),
        *(f"ADDENDUM by {phrases.signed(each.signature)}\n{each.text}" for each in report.addenda),
        "\n".join([*models(report), NOTICE, *[SYNTHETIC] * report.synthetic]),
    ]
    return "\n\n".join(blocks)


def describe(report: Report, lesion: Lesion) -> str:
    what = ", ".join(filter(None, [phrases.appearance(lesion), phrases.size(lesion)]))
    parts = [what, phrases.position(lesion), f"seen on {phrases.views(report, lesion)}"]
    parts += map(phrases.biopsy, lesion.biopsies[-1:])
    return " ".join([*(sentence(part) for part in parts if part), lesion.details.note]).strip()


def sides(report: Report) -> list[Side]:
    """The breasts that were imaged or assessed."""
    present = {image.info.side for image in report.radiology} | set(report.form.categories)
    return [side for side in Side if side in present]


def _applies(section: Section, report: Report) -> bool:
    if section in report.form.edits or section in (Section.INDICATION, Section.FINDINGS):
        return True
    if section == Section.PATHOLOGY:
        return Modality.HISTOLOGY in report.modalities
    if section == Section.COMPOSITION:
        return Modality.MG in report.modalities
    return bool(report.radiology)


def _indication(report: Report) -> Iterator[str]:
    yield sentence(report.form.indication.strip() or "not stated")


def _composition(report: Report) -> Iterator[str]:
    letter = report.form.composition
    yield f"Category {letter}: {COMPOSITIONS[letter]}." if letter else "Not stated."


def _findings(report: Report) -> Iterator[str]:
    for side, breast in BREASTS.items():
        images = [image for image in report.images if image.info.side == side]
        lines = [
            f"{lesion.number}. {describe(report, lesion)}"
            for lesion in report.lesions
            if lesion.side == side
        ]
        for image in images:
            if undecided := len(image.with_verdict(Verdict.UNDECIDED)):
                lines.append(
                    f"{image.label}: {phrases.counted(undecided, 'mark')} not yet decided."
                )
            if not image.was_read_by_model:
                lines.append(f"{image.label}: {phrases.why_unread(image)}.")
        if images and not lines:
            rejected = sum(len(image.with_verdict(Verdict.REJECTED)) for image in images)
            why = f"{phrases.counted(rejected, 'mark')} rejected" if rejected else "nothing marked"
            yield f"{breast}: no finding recorded ({why})."
        elif images:
            yield from [f"{breast}:"] * bool(side or report.radiology) + lines


def _comparison(report: Report) -> Iterator[str]:
    if report.prior_dates:
        yield f"Earlier studies: {', '.join(map(phrases.day, report.prior_dates))}."
    else:
        yield "No earlier study is on file." if report.date else "This study has no date."
    for lesion in report.lesions:
        if lesion.earlier:
            yield f"Finding {lesion.number}: {phrases.change(lesion)}."


def _assessment(report: Report) -> Iterator[str]:
    for side in sides(report):
        category = report.form.categories.get(side)
        yield f"{BREASTS[side]}: {phrases.assessment(category) if category else 'not assessed'}."
    if not sides(report):
        yield "Not assessed."


def _pathology(report: Report) -> Iterator[str]:
    given = {"Diagnosis": "not stated"} | dict(report.form.pathology)
    yield from (f"{name}: {given[name]}." for name in PATHOLOGY if given.get(name))


def _management(report: Report) -> Iterator[str]:
    advice = {side: CATEGORIES[category][1] for side, category in report.form.categories.items()}
    if len(advice) == len(Side) and len(set(advice.values())) == 1:
        yield f"Both breasts: {advice[Side.RIGHT].lower()}"
    else:
        yield from (f"{BREASTS[side]}: {text.lower()}" for side, text in advice.items())
    if not advice:
        yield "Not stated."


_DRAFTS = {
    Section.INDICATION: _indication,
    Section.COMPOSITION: _composition,
    Section.FINDINGS: _findings,
    Section.COMPARISON: _comparison,
    Section.ASSESSMENT: _assessment,
    Section.PATHOLOGY: _pathology,
    Section.MANAGEMENT: _management,
}
