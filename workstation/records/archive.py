"""Imported files, unchanged, under the SHA-256 of their bytes.

Files enter and leave only under the database's write lock, so a row always has its file.
"""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from workstation.disk import copy_and_hash, file_hash, sync
from workstation.records.database import DISK_FULL, Database, StorageError

ARCHIVE = "archive"
_INCOMING = "incoming"
_PLACED = ".placed"


def relative_path(digest: str) -> Path:
    return Path(ARCHIVE, digest[:2], digest)


def path_of(db: Database, digest: str) -> Path:
    return db.folder / relative_path(digest)


@dataclass(frozen=True)
class Staged:
    """A private copy, so that what is hashed and what is stored are the same bytes."""

    path: Path
    hash: str


def scratch_path(db: Database) -> Path:
    """A free name in the data folder, which `sweep` clears if this process dies."""
    folder = db.folder / _INCOMING
    folder.mkdir(exist_ok=True)
    return folder / f"{os.getpid()}-{uuid.uuid4().hex}"


@contextmanager
def stage(db: Database, source: Path) -> Iterator[Staged]:
    try:
        copy = scratch_path(db)
        try:
            yield Staged(copy, copy_and_hash(source, copy))
        finally:
            copy.unlink(missing_ok=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise StorageError(DISK_FULL) from error
        raise


@contextmanager
def placing(db: Database, staged: Staged) -> Iterator[None]:
    """A transaction in which the file is in the archive, for writing the row that names it."""
    sync(staged.path)
    # If the row is never committed, this marker leads `sweep` to the file.
    marker = db.folder / _INCOMING / (staged.hash + _PLACED)
    target = path_of(db, staged.hash)
    with db.write():
        marker.touch()
        if not target.parent.is_dir():
            target.parent.mkdir(parents=True)
            sync(target.parent.parent)
            sync(db.folder)
        staged.path.replace(target)
        sync(target.parent)
        yield
    marker.unlink(missing_ok=True)


def take_back(db: Database, staged: Staged) -> None:
    """Inside `placing`, when no row will name the file after all."""
    path_of(db, staged.hash).replace(staged.path)


def is_intact(db: Database, digest: str) -> bool:
    path = path_of(db, digest)
    return path.is_file() and file_hash(path) == digest


def sweep(db: Database) -> None:
    """Remove the files of deleted images, and what a killed import left behind."""
    leftovers = list((db.folder / _INCOMING).glob("*"))
    with db.read() as sql:
        if not leftovers and not sql.execute("SELECT 1 FROM discarded").fetchone():
            return
    markers = [path for path in leftovers if path.suffix == _PLACED]
    with db.write() as sql:
        digests = [row[0] for row in sql.execute("SELECT hash FROM discarded")]
        for digest in digests + [marker.stem for marker in markers]:
            if not sql.execute("SELECT 1 FROM images WHERE hash = ?", [digest]).fetchone():
                path_of(db, digest).unlink(missing_ok=True)
        for marker in markers:
            marker.unlink(missing_ok=True)
        sql.execute("DELETE FROM discarded")
    for path in leftovers:
        _remove_if_abandoned(path)


def _remove_if_abandoned(path: Path) -> None:
    import shutil

    import psutil

    owner, dash, _ = path.name.partition("-")
    if dash and owner.isdigit() and not psutil.pid_exists(int(owner)):
        with suppress(FileNotFoundError):  # another instance was first
            shutil.rmtree(path) if path.is_dir() else path.unlink()
