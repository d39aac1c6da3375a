"""Zip archives, unpacked a member at a time under names of our own, within limits."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workstation.domain.errors import UnreadableError
from workstation.imaging import limits
from workstation.imaging.limits import readable

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# zipfile inflates these in bounded steps; bzip2 and LZMA it does not.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@dataclass
class Budget:
    """What one archive and those inside it have claimed so far."""

    packed: int = 0
    unpacked: int = 0
    files: int = 0

    def claim(self, packed: int, entries: list[zipfile.ZipInfo]) -> None:
        self.packed = self.packed or packed
        self.unpacked += sum(entry.file_size for entry in entries)
        self.files += len(entries)
        if self.files > limits.MAX_ARCHIVE_FILES:
            raise UnreadableError(
                f"The archive is over the limit of {limits.MAX_ARCHIVE_FILES:,} files"
            )
        if self.unpacked > limits.MAX_ARCHIVE_BYTES:
            raise UnreadableError(
                f"The archive unpacks to more than the limit of {limits.MAX_ARCHIVE_BYTES >> 30} GB"
            )
        allowed = max(limits.ARCHIVE_RATIO_FROM_BYTES, limits.MAX_ARCHIVE_RATIO * self.packed)
        if self.unpacked > allowed:
            raise UnreadableError(
                f"The archive unpacks to more than the limit of {limits.MAX_ARCHIVE_RATIO} times"
                " its size"
            )


@dataclass(frozen=True)
class Member:
    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo
    parts: tuple[str, ...]

    def unpack(self, scratch: Path) -> Path:
        """Never more than the size that the entry claims, and checked against its CRC."""
        if self.entry.flag_bits & _ENCRYPTED:
            raise UnreadableError("The archive has a password; unpack it first")
        if self.entry.compress_type not in _METHODS:
            raise UnreadableError("The archive is not compressed with deflate; unpack it first")
        with readable("the archived file"), self.archive.open(self.entry) as packed:
            plain_name = re.sub(r"[^\w .-]", "_", self.parts[-1])[-60:]
            path = Path(tempfile.mkdtemp(dir=scratch)) / plain_name
            with path.open("xb") as unpacked:
                shutil.copyfileobj(packed, unpacked, 1 << 20)
        return path


def is_office_document(path: Path) -> bool:
    """Word and OpenDocument files are zips too, but their pictures are not studies."""
    with readable("the zip archive"), zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def members(path: Path, budget: Budget, depth: int) -> Iterator[Member]:
    """The whole archive is judged by its directory before a byte is unpacked."""
    if depth >= limits.MAX_ARCHIVE_DEPTH:
        raise UnreadableError(f"Archives are nested past the limit of {limits.MAX_ARCHIVE_DEPTH}")
    with readable("the zip archive"):
        archive, size = zipfile.ZipFile(path), path.stat().st_size
    with archive:
        entries = [
            entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))
        ]
        budget.claim(size, entries)
        found = [Member(archive, entry, _parts(entry)) for entry in entries]
        yield from sorted(found, key=lambda member: member.parts)


def _parts(entry: zipfile.ZipInfo) -> tuple[str, ...]:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 without saying so
        name = name.encode("cp437", "replace").decode("utf-8", "replace")
    parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
        raise UnreadableError("The archive holds a path that climbs out of it, and is refused")
    return parts or ("unnamed",)
