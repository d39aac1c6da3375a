"""The file that `analyze -o` writes and resumes: JSON lines, one for each input file."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from workstation.domain.analysis import Status
from workstation.domain.errors import WorkstationError

_START = b'{"file": '
_LONGEST_LINE = 1 << 24


class _Entry(NamedTuple):
    number: int  # of its line
    model: str | None  # None unless the status is ok


class ResultsFile:
    """Lines are appended as they come. One that a later line replaces is dropped on closing."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._entries: dict[bytes, _Entry] = {}
        self._replaced: set[int] = set()
        self._count = 0
        if self.path.exists() and not self.path.is_file():
            raise WorkstationError(f"{path} is not a plain file, so it cannot be resumed.")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.written_ns = self.path.stat().st_mtime_ns if self.path.exists() else 0
        self._file = self.path.open("a+b")
        try:
            self._load()
        except BaseException:
            self._file.close()
            raise

    def model_of(self, name: str) -> str | None:
        """The model that has answered for this file; None if it is still to do or went wrong."""
        entry = self._entries.get(_key(name))
        return entry.model if entry else None

    def add(self, line: dict[str, Any]) -> None:
        self._file.write(json.dumps(line).encode() + b"\n")
        self._file.flush()
        if _key(line["file"]) in self._entries:
            self._note(line)
        else:
            self._count += 1  # a run meets each file once, so this need not be remembered

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        draft = self.path.with_name(f".{self.path.name}.part")
        with self._file:
            os.fsync(self._file.fileno())
            if not self._replaced:
                return
            with draft.open("wb") as new:
                new.writelines(
                    text
                    for number, text in enumerate(self._lines())
                    if number not in self._replaced
                )
                new.flush()
                os.fsync(new.fileno())
        shutil.copymode(self.path, draft)
        draft.replace(self.path)

    def _lines(self) -> Iterator[bytes]:
        self._file.seek(0)
        return iter(lambda: self._file.readline(_LONGEST_LINE), b"")

    def _load(self) -> None:
        whole, text = 0, b"\n"
        for text in self._lines():
            if line := _parsed(text):
                self._note(line)
            elif self._is_torn(text):
                self._file.truncate(whole)
                return
            elif text.strip() or not self._entries:
                raise WorkstationError(
                    f"{self.path} is not an output of `analyze` (see its line {self._count + 1}), "
                    "so it is left as it is. Choose another file."
                )
            else:
                self._count += 1
            whole += len(text)
        if not text.endswith(b"\n"):
            self._file.write(b"\n")

    def _is_torn(self, text: bytes) -> bool:
        """The start of one of our lines, cut off by a kill, or padded with zeros by a power cut."""
        start = text.rstrip(b"\0")[: len(_START)]
        if text.endswith(b"\n") or len(text) == _LONGEST_LINE or not _START.startswith(start):
            return False
        try:
            json.loads(text)
        except ValueError:
            return bool(start or self._entries)
        return False

    def _note(self, line: dict[str, Any]) -> None:
        key = _key(line["file"])
        if key in self._entries:
            self._replaced.add(self._entries[key].number)
        model = str(line.get("model", "")) if line["status"] == Status.OK else None
        self._entries[key] = _Entry(self._count, model and sys.intern(model))
        self._count += 1


def _parsed(text: bytes) -> dict[str, Any] | None:
    try:
        line = json.loads(text)
        return line if isinstance(line["file"], str) and Status(line["status"]) else None
    except (ValueError, KeyError, TypeError):
        return None


def _key(name: str) -> bytes:
    path = os.fsencode(os.path.abspath(name))  # noqa: PTH100 (links are not followed)
    return hashlib.blake2b(path, digest_size=12).digest()
