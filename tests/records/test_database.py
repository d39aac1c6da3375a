import shutil
import sqlite3
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import pytest

from tests.records.fakes import ANNA, add_study, analysis, candidate
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Verdict
from workstation.domain.geometry import Orientation, Spacing
from workstation.domain.image import ImageInfo, Modality, ScanRegion, Side
from workstation.records import findings, migrations
from workstation.records.codec import from_json, to_json
from workstation.records.database import FILE_NAME, Database, StorageError
from workstation.records.deletion import delete_patient
from workstation.records.studies import load_study


@pytest.fixture
def next_schema(tmp_path, monkeypatch):
    def add(script):
        folder = shutil.copytree(migrations.SCHEMA, tmp_path / "schema")
        (folder / f"{migrations.latest_version() + 1:03}-next.sql").write_text(script)
        monkeypatch.setattr(migrations, "SCHEMA", folder)

    return add


def scalar(path, statement):
    with closing(sqlite3.connect(path)) as sql:
        return sql.execute(statement).fetchone()[0]


def test_values_come_back_as_they_were_stored():
    spacing = Spacing(0.1, 0.2, "detector")
    info = ImageInfo(
        (3, 4),
        patient=ANNA,
        study_date=date(2024, 1, 2),
        modality=Modality.US,
        side=Side.LEFT,
        regions=(ScanRegion(0, 1, 2, 3, spacing),),
        hanging=Orientation(True, False, True),
    )
    assert repr(from_json(ImageInfo, to_json(info))) == repr(info)
    assert from_json(ImageInfo, '{"shape": [3, 4]}') == ImageInfo((3, 4))


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_the_folder_is_private(home):
    home.mkdir(0o755)
    Database().close()
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


def test_a_failed_transaction_leaves_nothing(db):
    with pytest.raises(ZeroDivisionError), db.write():
        db.set_setting("a", "1")
        raise ZeroDivisionError
    assert db.setting("a", "unset") == "unset"


def test_many_can_create_one_database_at_once(home):
    def use(number):
        with Database(home) as db:
            db.set_setting(str(number), "here")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(use, range(6)))
    assert scalar(home / FILE_NAME, "SELECT count(*) FROM settings") == 6


def test_a_newer_database_is_refused_untouched(home):
    Database().close()
    with closing(sqlite3.connect(home / FILE_NAME)) as sql:
        sql.execute("PRAGMA user_version = 99")
    before = {path: path.read_bytes() for path in home.iterdir()}
    with pytest.raises(WorkstationError, match="newer version"):
        Database()
    assert {path: path.read_bytes() for path in home.iterdir()} == before


def test_a_damaged_database_says_so_and_is_kept(home):
    home.mkdir()
    (home / FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="damaged"):
        Database()
    assert (home / FILE_NAME).read_bytes() == b"not a database" * 100


def test_a_migration_backs_up_first_and_deletion_reaches_the_copy(home, next_schema):
    with Database() as db:
        study_id = add_study(db)
    next_schema("ALTER TABLE studies ADD COLUMN room TEXT DEFAULT 'east';")
    with Database() as db:
        assert scalar(db.path, "SELECT room FROM studies") == "east"
        [copy] = (home / migrations.COPIES).iterdir()
        assert scalar(copy, "PRAGMA user_version") == migrations.latest_version() - 1
        assert b"Anna" in copy.read_bytes()
        delete_patient(db, load_study(db, study_id).patient_key)
    assert b"Anna" not in copy.read_bytes()


def test_a_failed_migration_changes_nothing(home, next_schema):
    with Database() as db:
        add_study(db)
    next_schema("DELETE FROM studies;\nNOT SQL;")
    with pytest.raises(sqlite3.OperationalError):
        Database()
    assert scalar(home / FILE_NAME, "SELECT count(*) FROM studies") == 1
    assert scalar(home / FILE_NAME, "PRAGMA user_version") == migrations.latest_version() - 1


def test_history_is_only_appended(db):
    add_study(db, result=analysis(candidate(20, 20)))
    findings.decide(db, 1, Verdict.ACCEPTED, "Reader")
    for statement in ("UPDATE history SET reader = 'x'", "DELETE FROM history"):
        with pytest.raises(sqlite3.IntegrityError, match="only appended"), db.write() as sql:
            sql.execute(statement)


def test_deleting_a_patient_reaches_every_table(db):
    with db.read() as sql:
        tables = dict(
            sql.execute(
                "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sq*'"
            ).fetchall()
        )
        parents = {
            table: {
                key["table"]
                for key in sql.execute(f"PRAGMA foreign_key_list({table})")
                if key["on_delete"] == "CASCADE"
            }
            for table in tables
        }
    reached = {"patients"}
    for _ in tables:
        reached |= {table for table in tables if parents[table] & reached}
    assert all("-- no patient data" in tables[table] for table in tables.keys() - reached)
