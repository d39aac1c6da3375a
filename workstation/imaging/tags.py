"""A file's header as rows for the tag browser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset

from workstation.imaging.dicom.dataset import read_dataset
from workstation.imaging.files import read_info
from workstation.imaging.formats import Format, format_of

_SHOWN_VALUES, _SHOWN_CHARACTERS = 16, 1024
# Any free text can name the patient, so only text that is known to be technical counts as safe.
_NUMBERS_AND_CODES = {"CS", "DS", "IS", "US", "SS", "UL", "SL", "UV", "SV", "FL", "FD", "AT", "SQ"}
_TECHNICAL_TEXT = re.compile(
    r"Manufacturer(ModelName)?|SoftwareVersions|Code(Value|Meaning)|CodingScheme\w+|RescaleType"
    r"|\w*Explanation|\w*ClassUID|TransferSyntaxUID|Filter\w+|PaddleDescription|LUTData"
)


@dataclass(frozen=True)
class Tag:
    depth: int
    tag: str
    name: str
    vr: str = ""
    value: str = ""
    identifying: bool = False  # to be hidden along with the patient's identity


def list_tags(path: Path | str) -> list[Tag]:
    kind = format_of(Path(path))
    if kind is Format.DICOM:
        header = read_dataset(path)
        return [*_rows(header.file_meta, 0), *_rows(header, 0)]
    info = read_info(path)
    facts = {"Format": kind and kind.name, "Rows": info.shape[0], "Columns": info.shape[1]}
    return [
        Tag(0, "", name, "", str(value))
        for name, value in (facts | {"Frames": info.frames}).items()
    ]


def _rows(dataset: Dataset, depth: int) -> Iterator[Tag]:
    for tag in sorted(dataset.keys()):
        try:
            element = dataset[tag]
            value = _shown(element)
        except Exception:  # pydicom parses on first use, and fails in many ways
            yield Tag(depth, str(tag), "Damaged element")
            continue
        yield Tag(depth, str(tag), element.name, str(element.VR), value, _identifies(element))
        if element.VR == "SQ":
            for count, item in enumerate(element.value, 1):
                yield Tag(depth + 1, "", f"Item {count}")
                yield from _rows(item, depth + 2)


def _shown(element: DataElement) -> str:
    value = element.value
    if element.is_empty:
        return ""
    if element.VR == "SQ":
        return f"{len(value)} item{'s' * (len(value) != 1)}"
    if isinstance(value, bytes):
        return f"{len(value):,} bytes"
    if element.VM > 1:
        more = f" … ({element.VM:,} values)" if element.VM > _SHOWN_VALUES else ""
        return "\\".join(map(str, value[:_SHOWN_VALUES])) + more
    if element.VR == "UI" and value.name != value:
        return f"{value} ({value.name})"
    return str(value)[:_SHOWN_CHARACTERS]


def _identifies(element: DataElement) -> bool:
    if element.is_private or element.tag.group == 0x0010:
        return bool(element.VR != "SQ")
    return element.VR not in _NUMBERS_AND_CODES and not _TECHNICAL_TEXT.fullmatch(element.keyword)
