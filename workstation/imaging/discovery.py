"""From what the user points at to single files: folders, DICOMDIR discs and zip archives."""

# os.path answers False where access is denied; Path's own methods raise.
# ruff: noqa: PTH110, PTH112, PTH113, PTH114

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from workstation.domain.errors import UnreadableError
from workstation.imaging import archives
from workstation.imaging.formats import Format, format_of
from workstation.imaging.limits import readable

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information"}


@dataclass(frozen=True)
class Found:
    path: Path
    name: str  # as the user knows it, such as "study.zip/a.dcm"
    error: str = ""  # why there is nothing to read
    named: bool = False  # given by the user, not met in a folder or an archive
    temporary: bool = False  # an unpacked copy, which may be deleted after use


def discover(paths: Iterable[str | os.PathLike[str]], scratch: Path) -> Iterator[Found]:
    """Every file once, lazily, in name order. Archives are unpacked under `scratch`."""
    walk = _Walk(scratch)
    for path in paths:
        yield from walk.start(Found(Path(path), os.fspath(path), named=True))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


class _Walk:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._seen: set[str] = set()
        self._met = 0

    def start(self, given: Found) -> Iterator[Found]:
        before = self._met
        if given.path.name.upper() == "DICOMDIR" and os.path.isfile(given.path):
            yield from self._disc(given)
        else:
            yield from self._visit(given)
        if self._met == before:
            yield replace(given, error="There are no files in it")

    def _visit(self, found: Found, listed: bool = False) -> Iterator[Found]:
        """A folder stands for the files `listed` in it, so memory does not grow with them."""
        real = os.path.realpath(found.path)
        is_folder = os.path.isdir(real)
        in_place = listed and not os.path.islink(found.path)
        parent, name = os.path.split(real)
        in_walked_folder = parent in self._seen and os.path.exists(real) and not _is_litter(name)
        if real in self._seen or (in_walked_folder and not in_place):
            self._met += 1
            return
        if is_folder or not in_place:
            self._seen.add(real)
        try:
            if is_folder:
                yield from self._folder(found)
            else:
                yield from self._file(found, archives.Budget(), 0)
        except UnreadableError as error:
            self._met += 1
            yield replace(found, error=str(error))

    def _folder(self, folder: Found) -> Iterator[Found]:
        with readable("the folder"):
            children = sorted(folder.path.iterdir())
        for child in children:
            if not _is_litter(child.name):
                yield from self._visit(Found(child, str(child)), listed=True)

    def _file(self, found: Found, budget: archives.Budget, depth: int) -> Iterator[Found]:
        if format_of(found.path) is not Format.ZIP or archives.is_office_document(found.path):
            self._met += 1
            yield found
            return
        for member in archives.members(found.path, budget, depth):
            if any(map(_is_litter, member.parts)):
                continue
            inner = Found(found.path, "/".join([found.name, *member.parts]))
            try:
                inner = replace(inner, path=member.unpack(self._scratch), temporary=True)
                yield from self._file(inner, budget, depth + 1)
            except UnreadableError as error:
                self._met += 1
                yield replace(inner, error=str(error))

    def _disc(self, index: Found) -> Iterator[Found]:
        """The files that a DICOMDIR lists. One that is missing is reported, not passed over."""
        from workstation.imaging.dicom.dataset import items, read_dataset, values

        try:
            records = items(read_dataset(index.path), "DirectoryRecordSequence")
        except UnreadableError as error:
            self._met += 1
            yield replace(index, error=str(error))
            return
        for record in records:
            if parts := [str(part) for part in values(record, "ReferencedFileID")]:
                path = _locate(index.path.parent, parts)
                if path is None:
                    self._met += 1
                    name = "/".join([str(index.path.parent), *parts])
                    yield Found(index.path, name, "The DICOMDIR lists it, but the disc lacks it")
                else:
                    yield from self._visit(Found(path, str(path)))


def _locate(folder: Path, parts: list[str]) -> Path | None:
    """Discs are mounted in upper or lower case. Only real entries match, so ".." leads nowhere."""
    for part in parts:
        try:
            names = {
                child.name.upper().split(";")[0].rstrip("."): child for child in folder.iterdir()
            }
            folder = names[part.upper()]
        except (OSError, KeyError):
            return None
    return folder
