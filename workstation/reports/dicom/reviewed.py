"""A study's report as DICOM objects."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.coding import Code

from workstation import NOTICE, __version__
from workstation.domain.analysis import SegmentMap
from workstation.domain.errors import UnreadableError
from workstation.domain.finding import Finding, Verdict
from workstation.domain.report import Category, Report, ReportImage, Section
from workstation.reports import phrases, wording
from workstation.reports.dicom import captures, segmentations, structured
from workstation.reports.dicom.header import Origin, derived_uid, encode
from workstation.reports.dicom.presentation import presentation_state
from workstation.reports.dicom.sources import Source, header_of, settled, source_of
from workstation.reports.pdf import Paths, make_pdf
from workstation.reports.pictures import KEY_PIXELS, accepted_marks, figure, hung_picture, paint

# An image's present heat map and the model that made it.
FindHeat = Callable[[ReportImage], tuple[SegmentMap, str] | None]

_HEADINGS = {
    Section.INDICATION: Code("121109", "DCM", "Indications for Procedure"),
    Section.COMPOSITION: Code("129715009", "SCT", "Breast composition"),
    Section.FINDINGS: Code("121071", "DCM", "Finding"),
    Section.COMPARISON: Code("111424", "DCM", "Comparison to previous studies"),
    Section.ASSESSMENT: Code("121073", "DCM", "Impression"),
    Section.PATHOLOGY: Code("111042", "DCM", "Pathology"),
    Section.MANAGEMENT: Code("121075", "DCM", "Recommendation"),
}
# PS3.16 CID 6027. SNOMED CT has no codes for the others.
_CATEGORIES = {
    "0": "397138000",
    "1": "397140005",
    "2": "397141009",
    "3": "397143007",
    "4": "397144001",
    "5": "397145000",
}


def report_files(report: Report, paths: Paths, find_heat: FindHeat) -> Iterator[tuple[str, bytes]]:
    """Names and contents. A signed report always gives the same UIDs, until an addendum."""
    for kind, dataset in _objects(report, paths, find_heat):
        yield f"{kind}-{dataset.SOPInstanceUID}.dcm", encode(dataset)


def _objects(report: Report, paths: Paths, find_heat: FindHeat) -> Iterator[tuple[str, Dataset]]:
    headers = {image.id: header_of(paths[image.id], image.info) for image in report.images}
    origin = settled(_origin(report), list(headers.values()))
    title = ("" if report.signature else "DRAFT ") + phrases.title(report)
    sources = {}
    for image in report.images:
        try:
            source = source_of(origin, paths[image.id], image.info, headers[image.id])
        except UnreadableError:
            if accepted_marks(report, image):
                raise
            continue  # the report's text says that this image failed
        sources[image.id] = source
        if source.is_copy:
            yield "IMAGE", source.header
        if heat := find_heat(image):
            yield "HEAT", segmentations.heat_map(origin, source, *heat)
        if marks := accepted_marks(report, image):
            accepted = image.with_verdict(Verdict.ACCEPTED)
            outlined = [(_segment(report, finding), finding.outline) for finding in accepted]
            yield "SEG", segmentations.outlines(origin, source, outlined, title)
            yield "PR", presentation_state(origin, source, marks, title)
            shown = figure(hung_picture(paths[image.id], image.info, KEY_PIXELS), image.info, marks)
            painted = paint(shown, [f"{image.label} · {title}", NOTICE])
            yield "SC", captures.key_image(origin, painted, image.info, source.uid)
    if sources:
        yield "SR", _structured_report(origin, title, report, sources)
    pdf = make_pdf(report, paths)
    yield "PDF", captures.encapsulated_pdf(origin, pdf, title, report.signature is not None)


def _origin(report: Report) -> Origin:
    last = report.addenda[-1].signature if report.addenda else report.signature
    return Origin(
        report.patient,
        report.study_uid,
        last.time if last else datetime.now(),
        repr((__version__, report.signature, report.addenda)) if last else secrets.token_hex(),
        report.date,
        report.accession,
        report.description,
    )


def _segment(report: Report, finding: Finding) -> segmentations.Segment:
    lesion = report.lesion_of(finding.id)
    assert lesion
    method = "MANUAL" if finding.drawn else "SEMIAUTOMATIC"
    return segmentations.Segment(f"Finding {lesion.number}", method, finding.model)


def _structured_report(
    origin: Origin, title: str, report: Report, sources: Mapping[int, Source]
) -> Dataset:
    groups = []
    for lesion in report.lesions:
        # The findings of one lesion share a UID, as viewers expect of one thing in two images.
        tracking = (
            f"Finding {lesion.number}",
            derived_uid(origin.study_uid, lesion.key, lesion.side),
        )
        for finding in lesion.findings:
            source, text = sources[finding.image_id], wording.describe(report, lesion)
            values = [structured.length(lesion.details.size_mm, finding.outline)]
            if report.image(finding.image_id).was_read_by_model:
                values += structured.scores(finding.score, finding.malignancy, finding.model)
            groups.append(structured.finding_group(source, tracking, finding.outline, values, text))
    for image_id, source in sources.items():
        image = report.image(image_id)
        groups.append(structured.image_group(source, image.label, phrases.image_state(image)))
    deciders = [f.decision.reader for i in report.images for f in i.findings if f.decision]
    reader = report.signature.reader if report.signature else next(iter(deciders), "")
    return structured.document(
        origin, title, list(sources.values()), groups, _remarks(report), reader, report.signature
    )


def _remarks(report: Report) -> list[sr.ContentItem]:
    remarks = [structured.note(wording.status(report))]
    remarks += [structured.note(wording.printed(p), _HEADINGS[p.section]) for p in report.passages]
    for side, category in report.form.categories.items():
        name = Code("111005", "DCM", "Assessment Category")
        remarks.append(sr.CodeContentItem(name, _category(category), "CONTAINS"))
        laterality = Code("272741003", "SCT", "Laterality")
        remarks[-1].ContentSequence = sr.ContentSequence(
            [sr.CodeContentItem(laterality, structured.SIDES[side], "HAS CONCEPT MOD")]
        )
    for addendum in report.addenda:
        text = f"{addendum.text}\n{phrases.signed(addendum.signature)}"
        remarks.append(structured.note(text, Code("121078", "DCM", "Addendum")))
    about = [*wording.models(report), *[wording.SYNTHETIC] * report.synthetic]
    return [*remarks, *map(structured.note, about)]


def _category(category: Category) -> Code:
    if category in _CATEGORIES:
        return Code(_CATEGORIES[category], "SCT", f"BI-RADS {category}")
    return Code(f"MA.II.A.5.{category}", "BI", f"BI-RADS {category}", "4.0")
