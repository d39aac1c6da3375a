"""The SQLite file and its transactions. Usable from any thread, and by several processes."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from workstation.domain.errors import WorkstationError
from workstation.paths import home
from workstation.records.migrations import latest_version, migrate, version_of

FILE_NAME = "workstation.sqlite"
LOCK_WAIT_S = 60
DISK_FULL = "The disk is full, so this was not stored. Free some space and try again."


class StorageError(WorkstationError):
    """The database or the archive cannot be read or written. Nothing was changed."""


class MissingError(WorkstationError):
    """A patient, study, image or finding is not, or no longer, in the database."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def one(sql: sqlite3.Connection, table: str, row_id: int, columns: str = "*") -> sqlite3.Row:
    row = sql.execute(f"SELECT {columns} FROM {table} WHERE id = ?", [row_id]).fetchone()
    if row is None:
        raise MissingError(f"Number {row_id} is not among the {table} in the database.")
    return row


def insert(sql: sqlite3.Connection, table: str, **values: object) -> int:
    marks = ", ".join("?" * len(values))
    statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
    return sql.execute(statement, [*values.values()]).lastrowid or 0


def update(sql: sqlite3.Connection, table: str, row_id: int, /, **values: object) -> None:
    columns = ", ".join(f"{name} = ?" for name in values)
    sql.execute(f"UPDATE {table} SET {columns} WHERE id = ?", [*values.values(), row_id])


def connect(path: Path) -> sqlite3.Connection:
    sql = sqlite3.connect(path, LOCK_WAIT_S, isolation_level=None, check_same_thread=False)
    sql.row_factory = sqlite3.Row
    try:
        for pragma in ("foreign_keys", "secure_delete", "fullfsync"):
            sql.execute(f"PRAGMA {pragma} = ON")
        sql.execute("PRAGMA synchronous = FULL")
        sql.execute("PRAGMA cache_size = -16000")  # KiB: one worklist index of 100,000 studies
    except sqlite3.Error:
        sql.close()
        raise
    return sql


@contextmanager
def explained_errors() -> Iterator[None]:
    """Turn faults of the disk or the file into messages. Faults in a statement pass."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            raise StorageError(DISK_FULL) from error
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise StorageError(f"The database is damaged ({error}). Restore a backup.") from error
        if code == sqlite3.SQLITE_BUSY:
            raise StorageError("Another program keeps the database locked. Try again.") from error
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise StorageError(
                f"The database cannot be written ({error}), so this was not stored. "
                "Check that its disk has space and may be written to."
            ) from error
        raise


class Database:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or home()).absolute()
        self.path = self.folder / FILE_NAME
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        self._thread = threading.local()
        # SQLite's own wait sleeps and retries, which would let an import starve a decision.
        self._writer = threading.Lock()
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with explained_errors():
            self._prepare()
            self._idle.append(connect(self.path))
            version_of(self._idle[0])  # from this read on, others can see that the file is in use

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """One consistent view. It never waits for a writer."""
        return self._transaction(writing=False)

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        """All or nothing, and on the disk when the outermost block ends."""
        return self._transaction(writing=True)

    def setting(self, name: str, default: str = "") -> str:
        with self.read() as sql:
            row = sql.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return row[0] if row else default

    def set_setting(self, name: str, value: str) -> None:
        with self.write() as sql:
            sql.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, value])

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self) -> None:
        with closing(connect(self.path)) as sql:
            version = version_of(sql)
            logged = sql.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
            if version == latest_version() and logged:
                return
            from filelock import FileLock

            self.folder.chmod(0o700)
            # Changing the journal mode fails at once, without waiting, if two do it together.
            with FileLock(self.folder / "migration.lock"):
                sql.execute("PRAGMA journal_mode = WAL")
                migrate(sql, self.path)

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[sqlite3.Connection]:
        if (current := getattr(self._thread, "sql", None)) is not None:
            assert self._thread.writing or not writing, "a write cannot start inside a read"
            yield current
            return
        with explained_errors(), self._connection() as sql:
            self._thread.sql, self._thread.writing = sql, writing
            if writing:
                self._writer.acquire()
            try:
                sql.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                with sql:
                    yield sql
            finally:
                self._thread.sql = None
                if writing:
                    self._writer.release()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            sql = self._idle.pop()
        except IndexError:
            sql = connect(self.path)
        try:
            yield sql
        finally:
            self._idle.append(sql)
            if self._closed:
                self.close()
