"""What a reader must see before signing."""

import re
from collections.abc import Iterator

from workstation.domain.finding import Verdict
from workstation.domain.image import Modality, Side
from workstation.domain.report import Category, Lesion, Outcome, Problem, Report, Section
from workstation.reports import lexicon, phrases

_HARMLESS = (Category.NEGATIVE, Category.BENIGN, Category.PROBABLY_BENIGN)
_NAMED_CATEGORY = re.compile(
    r"\b(right|left)\b|\bBI-?RADS\W*(?:category\W*)?([0-6][ABC]?)\b", re.IGNORECASE
)


def problems(report: Report) -> list[Problem]:
    """Those that block signing come first."""
    found = [*_text(report), *_images(report), *_lesions(report), *_pathology(report)]
    for side in Side:
        found += [*_breast(report, side), *_unlinked(report, side)]
    unplaced = report.radiology and not any(image.info.side for image in report.radiology)
    if unplaced and not report.form.categories:
        found.append(Problem("No breast has an assessment.", blocks=True))
    if Modality.MG in report.modalities and not report.form.composition:
        found.append(Problem("The composition is not stated."))
    return sorted(found, key=lambda problem: not problem.blocks)


def _text(report: Report) -> Iterator[Problem]:
    for passage in report.passages:
        name = passage.section.capitalize()
        if passage.stale:
            yield Problem(f"{name}: the fields changed after you edited the text.", blocks=True)
        elif not passage.text.strip():
            yield Problem(f"{name}: the text is empty.")
        elif passage.edit and passage.section == Section.ASSESSMENT:
            yield from _named_categories(report, passage.text)


def _named_categories(report: Report, text: str) -> Iterator[Problem]:
    """A reworded assessment must not name another category than the one that is filed."""
    chosen = report.form.categories
    for line in text.splitlines():
        allowed = list(chosen.values())
        for side, named in _NAMED_CATEGORY.findall(line):
            if side:
                allowed = [c for s, c in chosen.items() if s == side[0].upper()]
            elif not any(category.startswith(named.upper()) for category in allowed):
                yield Problem(f"The assessment's text says BI-RADS {named}; the field does not.")


def _images(report: Report) -> Iterator[Problem]:
    for image in report.images:
        if undecided := len(image.with_verdict(Verdict.UNDECIDED)):
            yield Problem(f"{image.label}: {phrases.counted(undecided, 'finding')} undecided.")
        if not image.was_read_by_model:
            yield Problem(f"{image.label}: {phrases.why_unread(image)}.")


def _lesions(report: Report) -> Iterator[Problem]:
    for lesion in report.lesions:
        clock, region = lesion.details.clock, lesion.details.quadrant
        if lesion.side is None and lesion.modality != Modality.HISTOLOGY:
            yield Problem(f"Finding {lesion.number} has no side. Correct its image.", blocks=True)
        if lesion.side and clock and not lexicon.agree(clock, region, lesion.side):
            where = f"{clock} o'clock is not in the {phrases.region(region)} of this breast"
            yield Problem(f"Finding {lesion.number}: {where}.", blocks=True)


def _breast(report: Report, side: Side) -> Iterator[Problem]:
    breast, category = lexicon.BREASTS[side], report.form.categories.get(side)
    imaged = {image.info.side for image in report.radiology}
    if category is None:
        if side in imaged:
            yield Problem(f"{breast}: no assessment.", blocks=True)
        return
    said = f"{breast}: BI-RADS {category}"
    lesions = [x for x in report.lesions if x.side == side and x.modality != Modality.HISTOLOGY]
    if not imaged & {side, None}:
        yield Problem(f"{said}, but the study has no image of it.")
    if category == Category.NEGATIVE and lesions:
        yield Problem(f"{said} is negative, but a finding is accepted.", blocks=True)
    if category[0] in "345" and not lesions:
        yield Problem(f"{said}, but no finding is accepted.")
    proven = any(x.biopsies and x.biopsies[-1].outcome == Outcome.MALIGNANT for x in lesions)
    if category == Category.PROVEN and not proven:
        yield Problem(f"{said}, but no malignant biopsy is recorded for a finding.")
    if category in _HARMLESS and proven:
        yield Problem(f"{said}, but a biopsy was malignant.")
    for lesion in lesions if category in _HARMLESS else ():
        if terms := sorted(lexicon.SUSPICIOUS_TERMS & set(lesion.details.descriptors.values())):
            yield Problem(f"{said}, but finding {lesion.number} is {' and '.join(terms)}.")


def _unlinked(report: Report, side: Side) -> Iterator[Problem]:
    views = {_only_view(report, x): x.number for x in report.lesions if x.side == side}
    if "CC" in views and "MLO" in views:
        pair = f"Findings {views['CC']} and {views['MLO']} are each seen in one view"
        yield Problem(f"{pair}. If they are one lesion, link them in Details.")


def _only_view(report: Report, lesion: Lesion) -> str:
    views = {report.image(finding.image_id).info.view for finding in lesion.findings}
    return views.pop() if len(views) == 1 else ""


def _pathology(report: Report) -> Iterator[Problem]:
    if Modality.HISTOLOGY not in report.modalities:
        return
    form = report.form.pathology
    diagnosis, kind = form.get("Diagnosis"), form.get("Type")
    if not diagnosis:
        yield Problem("The pathology form has no diagnosis.", blocks=True)
    elif diagnosis in lexicon.MALIGNANT_DIAGNOSES:
        if kind in lexicon.BENIGN_TYPES:
            yield Problem(f"The diagnosis is {diagnosis}, but the type ({kind}) is benign.")
    else:
        marked = {lesion.details.descriptors.get("kind") for lesion in report.lesions}
        carcinoma = kind in lexicon.MALIGNANT_TYPES or marked & {*lexicon.MALIGNANT_DIAGNOSES}
        if carcinoma or form.get("Grade"):
            yield Problem(f"The diagnosis is {diagnosis}, but other fields describe a carcinoma.")
