"""A folder into which others drop files. Its files are read, never moved or changed."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from workstation.domain.errors import WorkstationError
from workstation.domain.study import Given
from workstation.reading.imported import Imported, Outcome
from workstation.reading.jobs import explain
from workstation.records import sources
from workstation.records.database import Database

POLL_S = 3.0
_UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart")
_BATCH = 500


def check_watchable(db: Database, folder: Path) -> None:
    if not folder.is_dir():
        raise WorkstationError(f"{folder} cannot be watched: there is no such folder.")
    if db.folder.resolve().is_relative_to(folder.resolve()):
        raise WorkstationError("A watched folder cannot hold the workstation's own data.")


class WatchedFolder:
    """A file is taken once it has not changed between two polls, and decodes to its end.

    Each file is an import of its own, so files that name nobody are never put together.
    """

    def __init__(self, db: Database, folder: Path, given: Given) -> None:
        self.folder = folder
        self._db, self._given = db, given
        self._settling: set[str] = set()
        self._refused: set[str] = set()  # tried again when they change, or after a restart

    def poll(self) -> Iterator[Imported]:
        check_watchable(self._db, self.folder)
        settling: set[str] = set()
        refused: set[str] = set()
        for path, source in self._new_files():
            if source in self._refused:
                refused.add(source)
            elif source in self._settling:
                results = self._take(path, source)
                if any(result.outcome == Outcome.FAILED for result in results):
                    refused.add(source)
                yield from results
            elif len(settling) < _BATCH:
                settling.add(source)
        self._settling, self._refused = settling, refused

    def follow(self, stop: threading.Event, on_file: Callable[[Imported], object]) -> None:
        """Poll until `stop` is set. A fault is reported once, as a failed file, and outlasted."""
        fault = ""
        while not stop.is_set():
            started = time.thread_time()
            try:
                for result in self.poll():
                    on_file(result)
                    started = time.thread_time()
                    if stop.is_set():
                        return
                fault = ""
            except Exception as error:
                if fault != (fault := str(explain(error))):
                    on_file(Imported(str(self.folder), Outcome.FAILED, message=fault))
            # Looking over a huge folder must not take the processor from the reader.
            stop.wait(max(POLL_S, 10 * (time.thread_time() - started)))

    def _new_files(self) -> Iterator[tuple[Path, str]]:
        for parent, folders, names in os.walk(self.folder):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(names):
                if name.startswith(".") or name.lower().endswith(_UNFINISHED) or name == "DICOMDIR":
                    continue
                with suppress(FileNotFoundError):
                    source = sources.fingerprint(path := Path(parent, name))
                    if not sources.was_seen(self._db, source):
                        yield path, source

    def _take(self, path: Path, source: str) -> list[Imported]:
        from workstation.reading.importing import import_files

        if problem := _incomplete(path):
            return [Imported(str(path), Outcome.FAILED, message=problem)]
        results = list(import_files(self._db, [path], self._given))
        done = all(result.outcome != Outcome.FAILED for result in results)
        if done and not sources.was_seen(self._db, source):
            sources.remember(self._db, source, None)
        return results


def _incomplete(path: Path) -> str:
    """Why an image with a sound header cannot be decoded: its writer may only have paused."""
    from workstation.imaging.files import read_info, stored_pixels

    try:
        info = read_info(path)
    except WorkstationError:
        return ""  # a zip archive, or something that the import will explain
    try:
        stored_pixels(path, info.frames - 1)
    except WorkstationError as error:
        return str(error)
    return ""
