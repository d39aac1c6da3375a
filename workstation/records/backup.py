"""A backup is a folder: the database, the archive, local models and settings, and their hashes.

`SHA256SUMS` is written last, in the form that `sha256sum --check` reads.
"""

import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path, PurePosixPath

from workstation.disk import copy_and_hash, file_hash, sync
from workstation.domain.errors import WorkstationError
from workstation.records import sources
from workstation.records.archive import ARCHIVE, relative_path
from workstation.records.database import FILE_NAME, Database, explained_errors
from workstation.records.migrations import copy_database, version_of

MANIFEST = "SHA256SUMS"
_BESIDE = ("models/**/*", "settings.ini", "network/settings.json")
_UNFINISHED = ".unfinished"

Progress = Callable[[float], None] | None


def back_up(db: Database, target: Path, progress: Progress = None) -> list[str]:
    """Safe while others write. `target` appears only when it is whole.

    Returns what is missing or damaged in the archive itself; all the rest is still backed up.
    """
    target = target.resolve()
    if target.is_relative_to(db.folder.resolve()):
        raise WorkstationError("Choose a place for the backup outside the workstation's folder.")
    if _holds_anything(target):
        raise WorkstationError(f"{target} is not empty. Give a new folder for each backup.")
    faults = []
    with _draft(target) as draft, explained_errors():
        copy_database(db.path, draft / FILE_NAME)
        with (
            closing(sqlite3.connect(draft / FILE_NAME)) as copy,
            (draft / MANIFEST).open("w", encoding="utf-8", newline="\n") as manifest,
        ):
            _check_database(copy)
            manifest.write(f"{file_hash(draft / FILE_NAME)}  {FILE_NAME}\n")
            total = copy.execute("SELECT count(*) FROM images").fetchone()[0]
            images = copy.execute("SELECT id, hash, study_id FROM images")
            for done, (image_id, expected, study_id) in enumerate(images):
                if progress:
                    progress(done / total)
                name = relative_path(expected).as_posix()
                try:
                    digest = _copy(db.folder / name, draft / name)
                except FileNotFoundError:
                    faults.append(f"An image of study {study_id} is missing from the archive.")
                    continue
                if digest != expected:
                    faults.append(f"An image of study {study_id} is damaged in the archive.")
                    sources.forget(db, image_id)
                manifest.write(f"{digest}  {name}\n")
            for path in (p for pattern in _BESIDE for p in db.folder.glob(pattern) if p.is_file()):
                name = path.relative_to(db.folder).as_posix()
                manifest.write(f"{_copy(path, draft / name)}  {name}\n")
        sync(draft / MANIFEST)
        _put_in_place(draft, target)
    return faults


def verify(backup: Path, progress: Progress = None) -> None:
    for name, expected in _entries(backup, progress):
        _compare(name, file_hash(backup / name), expected)


def restore(
    backup: Path, folder: Path, replace: bool = False, progress: Progress = None
) -> Path | None:
    """Make `folder` what the backup holds. Nothing changes until every hash has matched.

    Returns where the folder's earlier content was moved; it is never deleted.
    """
    folder = folder.resolve()
    if backup.resolve().is_relative_to(folder):
        raise WorkstationError("Move the backup out of the workstation's folder first.")
    if _has_patients(folder) and not replace:
        raise WorkstationError(
            f"{folder} already holds patients. With --replace it is moved aside, not deleted."
        )
    with _draft(folder) as draft, explained_errors():
        for name, expected in _entries(backup, progress):
            _compare(name, _copy(backup / name, draft / name), expected)
        with closing(sqlite3.connect(draft / FILE_NAME)) as copy:
            version_of(copy)
            _check_database(copy)
        aside = None
        if _holds_anything(folder):
            _has_patients(folder)  # for its check that nobody has opened it meanwhile
            stamp = f"{datetime.now():%Y%m%d-%H%M%S-%f}"
            aside = folder.rename(folder.with_name(f"{folder.name}.before-restore-{stamp}"))
        _put_in_place(draft, folder)
    return aside


def _entries(backup: Path, progress: Progress) -> Iterator[tuple[str, str]]:
    """Each file's name and hash. The files are there, and inside the backup."""
    if not (backup / MANIFEST).is_file():
        raise WorkstationError(f"{backup} is not a finished backup: it has no {MANIFEST}.")
    size, read, listed = (backup / MANIFEST).stat().st_size, 0, 0
    with (backup / MANIFEST).open(encoding="utf-8", errors="replace") as manifest:
        for line in manifest:
            match = re.fullmatch(r"([0-9a-f]{64})  ([^\\:\0]+)\n", line)
            if not match or (listed == 0) != (match[2] == FILE_NAME):
                raise WorkstationError(f"The backup's {MANIFEST} is damaged.")
            digest, name = match.groups()
            path = (backup / name).resolve()
            inside = path.is_relative_to(backup.resolve()) and not name.startswith("/")
            if not inside or ".." in PurePosixPath(name).parts:
                raise WorkstationError(f"The backup names a file outside itself: {name}")
            if not path.is_file():
                raise WorkstationError(f"The backup lacks {name}.")
            yield name, digest
            read, listed = read + len(line), listed + 1
            if progress:
                progress(read / size)
    stored = (p for top in (ARCHIVE, "models") for p in (backup / top).rglob("[!.]*"))
    if listed <= sum(path.is_file() for path in stored):
        raise WorkstationError(f"The backup's {MANIFEST} is cut short.")


def _compare(name: str, digest: str, expected: str) -> None:
    if digest != expected:
        raise WorkstationError(f"The backup is damaged: {name} does not match its hash.")


def _check_database(sql: sqlite3.Connection) -> None:
    if (verdict := sql.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise WorkstationError(f"The database is damaged: {verdict}")


def _has_patients(folder: Path) -> bool:
    """Raises if a program has the database open."""
    if not (folder / FILE_NAME).exists():
        return False
    with closing(sqlite3.connect(folder / FILE_NAME, timeout=1)) as sql:
        try:
            sql.execute("PRAGMA locking_mode = EXCLUSIVE")
            sql.execute("BEGIN EXCLUSIVE")
            return bool(sql.execute("SELECT 1 FROM patients").fetchone())
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise WorkstationError("Close the workstation before restoring.") from None
            return True  # damaged, so it may


def _holds_anything(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def _copy(source: Path, target: Path) -> str:
    target.parent.mkdir(parents=True, exist_ok=True)
    digest = copy_and_hash(source, target)
    sync(target)
    return digest


@contextmanager
def _draft(final: Path) -> Iterator[Path]:
    draft = final.with_name(final.name + _UNFINISHED)
    try:
        draft.mkdir(0o700, parents=True)
    except FileExistsError:
        raise WorkstationError(
            f"{draft} is being written, or was left by a run that was killed. "
            "Delete it and try again."
        ) from None
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _put_in_place(draft: Path, final: Path) -> None:
    for folder in draft.glob("**/"):
        sync(folder)
    if final.exists():
        final.rmdir()
    draft.rename(final)
    sync(final.parent)
