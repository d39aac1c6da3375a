"""DICOM objects that are not images to read, and the text of a structured report."""

from collections.abc import Iterator

from pydicom.dataset import Dataset

from workstation.imaging.dicom import facts
from workstation.imaging.dicom.dataset import day, items, text
from workstation.imaging.documents import Document

_KINDS = {
    " SR ": "Structured report",
    "Key Object": "Key object selection",
    "Encapsulated PDF": "PDF document",
    "Presentation State": "Presentation state",
    "Segmentation": "Segmentation",
    "Directory": "Disc index (DICOMDIR)",
}
_PLAIN_VALUES = ("TextValue", "PersonName", "DateTime", "Date", "Time", "UID")


def is_document(header: Dataset) -> bool:
    name = facts.class_name(header)
    if any(word in name for word in _KINDS) or "ContentSequence" in header:
        return True
    return name.endswith("Storage") and "Image" not in name and "Rows" not in header


def describe(header: Dataset) -> Document:
    name = facts.class_name(header)
    other = name.removesuffix(" Storage") or "Structured report"
    return Document(
        next((kind for word, kind in _KINDS.items() if word in name), other),
        text(header, "DocumentTitle")
        or _meaning(header, "ConceptNameCodeSequence")
        or text(header, "SeriesDescription"),
        facts.patient(header),
        text(header, "StudyInstanceUID"),
        text(header, "SOPInstanceUID"),
        day(header, "StudyDate"),
        "\n".join(_lines(header, 0)),
    )


def _lines(parent: Dataset, depth: int) -> Iterator[str]:
    for item in items(parent, "ContentSequence"):
        line = ": ".join(filter(None, [_meaning(item, "ConceptNameCodeSequence"), _value(item)]))
        if line:
            yield "  " * depth + line
        yield from _lines(item, depth + bool(line))


def _value(item: Dataset) -> str:
    for measured in items(item, "MeasuredValueSequence"):
        units = [
            text(code, "CodeValue") for code in items(measured, "MeasurementUnitsCodeSequence")
        ]
        return " ".join([text(measured, "NumericValue"), *(u for u in units if u != "1")])
    plain = (text(item, keyword) for keyword in _PLAIN_VALUES)
    return _meaning(item, "ConceptCodeSequence") or next(filter(None, plain), "")


def _meaning(item: Dataset, keyword: str) -> str:
    return ", ".join(text(code, "CodeMeaning") for code in items(item, keyword))
