"""Bring a database to this version's schema.

Version N is made from N-1 by the files `resources/schema/NNN-*.sql`, in one transaction.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from workstation.disk import sync
from workstation.domain.errors import WorkstationError
from workstation.paths import RESOURCES

SCHEMA = RESOURCES / "schema"
COPIES = "before-migration"


def latest_version() -> int:
    return max(int(script.name[:3]) for script in SCHEMA.glob("*.sql"))


def version_of(sql: sqlite3.Connection) -> int:
    """Raises for a database that a later version of the program has written."""
    version = sql.execute("PRAGMA user_version").fetchone()[0]
    if version > latest_version():
        raise WorkstationError(
            f"This database was written by a newer version of the program (schema {version}; this "
            f"one reads up to {latest_version()}). It has not been changed. Update the program."
        )
    return version


def migrate(sql: sqlite3.Connection, path: Path) -> None:
    """Call with a connection to `path` that is in no transaction."""
    if version_of(sql) == latest_version():
        return
    sql.execute("PRAGMA foreign_keys = OFF")  # or rebuilding a table would cascade
    try:
        with sql:
            sql.execute("BEGIN IMMEDIATE")
            version = version_of(sql)  # another instance may have been first
            if 0 < version < latest_version():
                _keep_copy(path, version)
            for step in range(version + 1, latest_version() + 1):
                for script in sorted(SCHEMA.glob(f"{step:03}-*.sql")):
                    for statement in _statements(script):
                        sql.execute(statement)
                sql.execute(f"PRAGMA user_version = {step}")
    finally:
        sql.execute("PRAGMA foreign_keys = ON")


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy in one file, also while others write."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
        new.execute("PRAGMA journal_mode = DELETE")
    sync(target)


def _keep_copy(path: Path, version: int) -> None:
    folder = path.parent / COPIES
    folder.mkdir(exist_ok=True)
    copy_database(path, folder / f"schema-{version}.sqlite")


def _statements(script: Path) -> Iterator[str]:
    # `executescript` would commit, and so give up the lock.
    statement = ""
    for line in script.read_text("utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement
