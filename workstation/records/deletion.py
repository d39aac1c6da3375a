"""Delete a patient, and leave nothing of them in the data folder."""

import sqlite3
from contextlib import closing

from workstation.records import archive
from workstation.records.database import Database, StorageError, connect, explained_errors, one
from workstation.records.migrations import COPIES
from workstation.records.patients import studies_of

# Rewriting the file holds up every decision meanwhile, so it is kept to what takes seconds.
_REWRITE_UP_TO_BYTES = 512 << 20


def delete_patient(db: Database, patient_key: int) -> None:
    """Backups that the user has made elsewhere are not touched."""
    with db.write() as sql:
        one(sql, "patients", patient_key, "id")
        studies = [[study_id] for study_id in studies_of(db, patient_key)]
        for path in (db.folder / COPIES).glob("*.sqlite"):
            with closing(connect(path)) as copy:
                copy.executemany(
                    "DELETE FROM patients WHERE id = "
                    "(SELECT patient_key FROM studies WHERE id = ?)",
                    studies,
                )
                copy.execute("DELETE FROM patients WHERE id = ?", [patient_key])
                copy.execute("VACUUM")
        sql.execute("DELETE FROM patients WHERE id = ?", [patient_key])
    archive.sweep(db)
    with explained_errors(), closing(connect(db.path)) as sql:
        _scrub(sql, rewrite=db.path.stat().st_size <= _REWRITE_UP_TO_BYTES)


def _scrub(sql: sqlite3.Connection, rewrite: bool) -> None:
    """`secure_delete` zeroes the rows, but not older copies in the log and in pages' slack."""
    sql.executescript("VACUUM" if rewrite else "REINDEX studies; REINDEX patients")
    if sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise StorageError(
            "The patient is deleted, but another program is reading the database, so its log "
            "keeps old pages until that program closes."
        )
