"""A DICOM file's header, where its pixel data starts, and tolerant access to its values."""

import io
import logging
import math
import re
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pydicom
from pydicom import filereader, uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.multival import MultiValue

from workstation.domain.errors import UnreadableError
from workstation.imaging.limits import MAX_HEADER_BYTES, readable

# pydicom's complaints quote the value, which may be a patient's name.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
warnings.filterwarnings("ignore", module=r"pydicom\.")
logging.getLogger("pydicom").propagate = False

_PIXEL_DATA = 0x7FE00010
_SYNTAX_BY_ENCODING: dict[Any, uid.UID] = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


@dataclass(frozen=True)
class DicomFile:
    path: Path
    header: Dataset
    header_end: int
    deflated_from: int | None = None  # offsets then count inflated bytes from here

    @classmethod
    def open(cls, path: Path) -> "DicomFile":
        with path.open("rb") as file:
            filereader.read_preamble(file, force=True)
            meta = filereader.read_dataset(
                file, False, True, stop_when=lambda tag, *_: tag.group != 2
            )
            if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
                return cls._open_deflated(path, FileMetaDataset(meta), file.tell())
            file.seek(0)
            header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            if not header.file_meta.get("TransferSyntaxUID"):
                header.file_meta.TransferSyntaxUID = _SYNTAX_BY_ENCODING[header.original_encoding]
            return cls(path, header, file.tell())

    @classmethod
    def _open_deflated(cls, path: Path, meta: FileMetaDataset, start: int) -> "DicomFile":
        """pydicom would inflate the whole file, however large, to read its header."""
        for size in (1 << 16, MAX_HEADER_BYTES):
            stream = io.BytesIO(_inflate(path, start, 0, size))
            try:
                header = filereader.read_dataset(
                    stream, False, True, stop_when=lambda tag, *_: tag == _PIXEL_DATA
                )
            except Exception:
                if stream.tell() < size - 12:
                    raise
                continue
            if stream.tell() < size - 12:
                header.file_meta = meta
                return cls(path, header, stream.tell(), start)
        raise UnreadableError(f"The header is over the limit of {MAX_HEADER_BYTES >> 20} MB")

    @property
    def syntax(self) -> uid.UID:
        return uid.UID(self.header.file_meta.TransferSyntaxUID)

    def size(self, enough: int) -> int:
        """Its length in bytes. A deflated file is counted only until there are `enough`."""
        if self.deflated_from is None:
            return self.path.stat().st_size
        total = 0
        for piece in _inflated_pieces(self.path, self.deflated_from):
            if (total := total + len(piece)) >= enough:
                break
        return total

    def read(self, offset: int, size: int) -> bytes:
        if self.deflated_from is not None:
            return _inflate(self.path, self.deflated_from, offset, size)
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(size)


def _inflate(path: Path, start: int, offset: int, size: int) -> bytes:
    kept = bytearray()
    for piece in _inflated_pieces(path, start):
        kept += piece[offset : offset + size - len(kept)]
        offset = max(0, offset - len(piece))
        if len(kept) == size:
            break
    return bytes(kept)


def _inflated_pieces(path: Path, start: int) -> Iterator[bytes]:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    with path.open("rb") as file:
        file.seek(start)
        while not inflater.eof and (packed := file.read(1 << 14)):  # at most 16 MB inflated
            yield inflater.decompress(packed)


def read_dataset(path: Path | str) -> Dataset:
    """The header without the pixels. Its file meta always names a transfer syntax."""
    with readable("the DICOM header"):
        return DicomFile.open(Path(path)).header


def values(dataset: Dataset, keyword: str) -> list[Any]:
    """An attribute's values or items. One that is absent or can't be parsed has none."""
    try:
        value = dataset.get(keyword)
    except Exception:  # pydicom parses on first use, and fails in many ways
        return []
    if isinstance(value, MultiValue | pydicom.Sequence | list):
        return list(value)
    return [] if value is None or value == "" else [value]


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    return [item for item in values(dataset, keyword) if isinstance(item, Dataset)]


def text(dataset: Dataset, keyword: str) -> str:
    return "\\".join(str(value) for value in values(dataset, keyword)).strip(" \0")


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    try:
        found = [float(value) for value in values(dataset, keyword)]
    except (TypeError, ValueError):
        return []
    return found if all(map(math.isfinite, found)) else []


def number(dataset: Dataset, keyword: str, default: float = 0.0) -> float:
    return next(iter(numbers(dataset, keyword)), default)


def day(dataset: Dataset, keyword: str) -> date | None:
    """None for the empty, zero and impossible dates that anonymisers leave."""
    try:
        found = date.fromisoformat(re.sub(r"[-./]", "", text(dataset, keyword)))
    except ValueError:
        return None
    return found if found.year > 1800 else None


def for_frame(dataset: Dataset, macro: str, frame: int = 0) -> Dataset:
    """Where a frame's attributes are: its own functional group, the shared one, or the top."""
    groups = items(dataset, "PerFrameFunctionalGroupsSequence")[frame : frame + 1]
    groups += items(dataset, "SharedFunctionalGroupsSequence")
    return next((item for group in groups for item in items(group, macro)), dataset)
