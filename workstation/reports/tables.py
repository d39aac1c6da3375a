"""Findings as CSV and JSON."""

import csv
import io
import json
from collections.abc import Container, Iterator
from typing import Any

from workstation import NOTICE
from workstation.domain.finding import Details, Finding
from workstation.domain.geometry import Outline
from workstation.domain.report import Report, ReportImage
from workstation.reports.lesions import size_mm
from workstation.reports.wording import printed

FORMAT_VERSION = 1
_NO_FINDING = Finding(0, 0, (0, 0), Outline.of([(0, 0)]))  # lends its column names to an empty row
# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def to_json(report: Report, only: Container[str] | None = None) -> bytes:
    signature = report.signature
    document = {
        "format": FORMAT_VERSION,
        "notice": NOTICE,
        **_study(report),
        "signed_by": signature and signature.reader,
        "signed_at": signature and signature.time.isoformat(),
        "pathology": dict(report.form.pathology),
        "text": {passage.section: printed(passage) for passage in report.passages},
        "addenda": [
            {"text": a.text, "reader": a.signature.reader, "time": a.signature.time.isoformat()}
            for a in report.addenda
        ],
        "images": [
            _kept(_image(report, image), only)
            | {
                "findings": [
                    _kept(_finding(report, image, each) | {"outline": each.outline.rings}, only)
                    for each in image.findings
                ]
            }
            for image in report.images
        ],
    }
    return json.dumps(_kept(document, only), ensure_ascii=False, indent=1).encode()


def to_csv(report: Report, only: Container[str] | None = None) -> bytes:
    """One row a finding. An image without any has a row too, which tells how its analysis went."""
    rows = [_kept(row, only) for row in _rows(report)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [])
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def _rows(report: Report) -> Iterator[dict[str, Any]]:
    for image in report.images:
        blank = dict.fromkeys(_finding(report, image, _NO_FINDING))
        shared = _study(report) | _image(report, image) | blank
        for own in [_finding(report, image, finding) for finding in image.findings] or [{}]:
            yield shared | own


def _kept(values: dict[str, Any], only: Container[str] | None) -> dict[str, Any]:
    return {name: value for name, value in values.items() if only is None or name in only}


def _cell(value: object) -> object:
    if isinstance(value, dict):
        value = "; ".join(f"{name}: {term}" for name, term in value.items())
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def _study(report: Report) -> dict[str, Any]:
    patient = report.patient
    return {
        "patient_id": patient.patient_id,
        "patient_name": patient.name,
        "birth_date": patient.birth_date and patient.birth_date.isoformat(),
        "study_uid": report.study_uid,
        "study_date": report.date and report.date.isoformat(),
        "accession": report.accession,
        "synthetic": report.synthetic,
        "report": "signed" if report.signature else "draft",
        "composition": report.form.composition,
    }


def _image(report: Report, image: ReportImage) -> dict[str, Any]:
    info = image.info
    return {
        "image": image.label,
        "sop_uid": info.sop_uid,
        "modality": info.modality,
        "side": info.side,
        "view": info.view,
        "birads": report.form.categories.get(info.side) if info.side else None,
        "analysis": image.state,
        "remark": image.remark,
        "model": image.model,
    }


def _finding(report: Report, image: ReportImage, finding: Finding) -> dict[str, Any]:
    lesion, decision = report.lesion_of(finding.id), finding.decision
    details = lesion.details if lesion else Details(size_mm=size_mm(image.info, finding.outline))
    biopsy = lesion.biopsies[-1] if lesion and lesion.biopsies else None
    return {
        "finding": finding.id,
        "verdict": finding.verdict,
        "reader": decision and decision.reader,
        "decided": decision and decision.time.isoformat(),
        "drawn": finding.drawn,
        "finding_model": finding.model,
        "score": _rounded(finding.score),
        "malignancy": _rounded(finding.malignancy),
        "x": _rounded(finding.point[0]),
        "y": _rounded(finding.point[1]),
        "size_px": round(finding.outline.diameter(), 1),
        "size_mm": _rounded(details.size_mm),
        "number": lesion and lesion.number,
        "lesion": lesion and lesion.key,
        "clock": details.clock,
        "quadrant": details.quadrant,
        "depth": details.depth,
        "nipple_mm": details.nipple_mm,
        "descriptors": dict(details.descriptors),
        "note": details.note,
        "earlier_size_mm": lesion.earlier.size_mm if lesion and lesion.earlier else None,
        "biopsy": biopsy and biopsy.outcome,
        "biopsy_diagnosis": biopsy and biopsy.diagnosis,
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
