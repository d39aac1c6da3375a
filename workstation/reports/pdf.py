"""What goes on the pages of a report. `resources/templates/report.typ` lays it out."""

import base64
import io
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from PIL import Image

from workstation import NOTICE, __version__
from workstation.domain.errors import UnreadableError
from workstation.domain.image import Side
from workstation.domain.report import Lesion, Letterhead, Report, ReportImage
from workstation.reports import drawings, phrases, typesetting, wording
from workstation.reports.lexicon import BREASTS
from workstation.reports.pictures import KEY_PIXELS, accepted_marks, figure, hung_picture

Paths = Mapping[int, Path]  # by image id

_OVERVIEW_IMAGES, _OVERVIEW_PIXELS, _CLOSE_UP_PIXELS = 4, 800, 500
_SEXES = {"F": "Female", "M": "Male", "O": "Other"}


def make_pdf(report: Report, paths: Paths) -> bytes:
    return typesetting.to_pdf(_words(report), _drawings(report, paths))


def make_pages(report: Report, paths: Paths, ppi: float) -> list[bytes]:
    """The PDF's pages as PNG."""
    return typesetting.to_pages(_words(report), _drawings(report, paths), ppi)


def _words(report: Report) -> dict[str, Any]:
    patient, letterhead = report.patient, report.letterhead
    born = phrases.day(patient.birth_date) if patient.birth_date else ""
    facts = {
        "Patient ID": patient.patient_id,
        "Born": born,
        "Sex": _SEXES.get(patient.sex, ""),
        "Study date": phrases.day(report.date),
        "Accession": report.accession,
        "Examination": report.description,
    }
    return {
        "title": phrases.title(report),
        "clinic": letterhead.clinic,
        "address": letterhead.address,
        "paper": letterhead.paper,
        "names": phrases.names(patient) or ["Name not recorded"],
        "id": patient.patient_id,
        "date": phrases.day(report.date),
        "facts": [(name, value) for name, value in facts.items() if value],
        "signed": report.signature is not None,
        "status": wording.status(report),
        "synthetic": wording.SYNTHETIC if report.synthetic else "",
        "categories": [(BREASTS[side], c) for side, c in report.form.categories.items()],
        "passages": [(p.section.capitalize(), wording.printed(p)) for p in report.passages],
        "addenda": [(phrases.signed(each.signature), each.text) for each in report.addenda],
        "lesions": [_row(report, lesion) for lesion in report.lesions],
        "labels": {str(image.id): image.label for image in report.images},
        "images": [(i.label, phrases.sentence(phrases.image_state(i))) for i in report.images],
        "unplaced": ", ".join(str(x.number) for x in report.lesions if not drawings.dot(x)),
        "models": wording.models(report),
        "notice": NOTICE,
        "software": f"Breast Workstation {__version__}",
    }


def _row(report: Report, lesion: Lesion) -> list[str]:
    scores = [
        finding.score
        for finding in lesion.findings
        if finding.score is not None and report.image(finding.image_id).was_read_by_model
    ]
    drawn = all(finding.drawn for finding in lesion.findings)
    return [
        str(lesion.number),
        lesion.side.name.title() if lesion.side else "Unknown",
        phrases.views(report, lesion),
        phrases.position(lesion) or "–",
        phrases.size(lesion) or "–",
        phrases.appearance(lesion),
        "drawn" if drawn else f"{max(scores):.2f}" if scores else "–",
    ]


def _drawings(report: Report, paths: Paths) -> dict[str, Any]:
    with ThreadPoolExecutor(2, "pdf") as pool:
        images = list(pool.map(lambda i: _key_image(report, i, paths[i.id]), _key_images(report)))
    return {
        "logo": _logo(report.letterhead),
        "diagram": drawings.diagram(report.lesions) if report.radiology else "",
        "images": images,
    }


def _key_images(report: Report) -> list[ReportImage]:
    """Every image with a finding, and others to make up four, in the order of a hanging."""
    marked = [image for image in report.images if accepted_marks(report, image)]
    others = [image for image in report.images if image not in marked]
    chosen = marked + others[: max(0, _OVERVIEW_IMAGES - len(marked))]
    return sorted(chosen, key=lambda i: (i.info.view, i.info.side != Side.RIGHT, i.id))


def _key_image(report: Report, image: ReportImage, path: Path) -> dict[str, Any]:
    marks = accepted_marks(report, image)
    try:
        pixels = hung_picture(path, image.info, KEY_PIXELS if marks else _OVERVIEW_PIXELS)
    except UnreadableError:  # the page says so in the picture's place
        return {"id": str(image.id), "picture": "", "wide": False, "close_ups": []}
    shown = figure(pixels, image.info, marks)
    return {
        "id": str(image.id),
        "picture": drawings.picture(shown, _OVERVIEW_PIXELS),
        "wide": pixels.shape[1] > pixels.shape[0],
        "close_ups": [
            (mark.label, drawings.picture(shown.close_up(mark), _CLOSE_UP_PIXELS, labelled=False))
            for mark in shown.marks
        ],
    }


def _logo(letterhead: Letterhead) -> str:
    if not letterhead.logo:
        return ""
    size = Image.open(io.BytesIO(base64.b64decode(letterhead.logo))).size
    return drawings.svg(*size, [drawings.embedded("png", letterhead.logo, *size)])
