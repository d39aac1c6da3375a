"""Which source files have been imported, so that a repeated import need not read them again."""

import hashlib
import os
import sqlite3
from pathlib import Path

from workstation.records.database import Database


def fingerprint(path: Path) -> str:
    """Changes whenever the file does. Being a digest, it keeps no name."""
    stat = path.stat()
    facts = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino} "
    return hashlib.sha256(facts.encode() + os.fsencode(path.absolute())).hexdigest()[:32]


def remember(db: Database, source: str, image_id: int | None) -> None:
    with db.write() as sql:
        sql.execute("INSERT OR REPLACE INTO sources VALUES (?, ?)", [source, image_id])


def forget(db: Database, image_id: int) -> None:
    """Have the next import read the image's source again."""
    with db.write() as sql:
        sql.execute("DELETE FROM sources WHERE image_id = ?", [image_id])


def was_seen(db: Database, source: str) -> bool:
    with db.read() as sql:
        return bool(sql.execute("SELECT 1 FROM sources WHERE fingerprint = ?", [source]).fetchone())


def image_from(db: Database, source: str) -> sqlite3.Row | None:
    with db.read() as sql:
        return sql.execute(
            "SELECT images.* FROM sources JOIN images ON images.id = image_id "
            "WHERE fingerprint = ?",
            [source],
        ).fetchone()


def images_like(db: Database, digest: str, sop_uid: str) -> list[sqlite3.Row]:
    """Those with the same bytes, first, and those with the same SOP Instance UID."""
    with db.read() as sql:
        return sql.execute(
            "SELECT * FROM images WHERE hash = ?1 OR sop_uid = ?2 ORDER BY hash != ?1, id",
            [digest, sop_uid or None],
        ).fetchall()
