import sqlite3
import threading
from contextlib import closing

import pytest

from tests.builders import write_dicom
from tests.records.fakes import analysis, candidate
from workstation.cli.main import main
from workstation.disk import file_hash
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Verdict
from workstation.reading.importing import import_files
from workstation.records import findings
from workstation.records.analyses import save_analysis
from workstation.records.backup import MANIFEST, back_up, restore
from workstation.records.database import FILE_NAME, Database
from workstation.records.studies import load_study


@pytest.fixture
def backup(db, tmp_path):
    list(import_files(db, [write_dicom(tmp_path / "a.dcm")]))
    save_analysis(db, 1, analysis(candidate(20, 20)))
    findings.decide(db, 1, Verdict.ACCEPTED, "Reader")
    (db.folder / "models/mine").mkdir(parents=True)
    (db.folder / "models/mine/card.json").write_text("{}")
    assert main(["backup", str(tmp_path / "backup")]) == 0
    return tmp_path / "backup"


def test_a_backup_of_an_open_database_restores_elsewhere(db, backup, tmp_path, monkeypatch):
    monkeypatch.setenv("WORKSTATION_HOME", str(tmp_path / "new"))
    assert main(["restore", str(backup)]) == 0
    with Database() as restored:
        study = load_study(restored, 1)
    assert study.findings == load_study(db, 1).findings
    assert study.images[0].path.is_relative_to(tmp_path / "new")
    assert study.images[0].path.read_bytes() == (tmp_path / "a.dcm").read_bytes()
    assert (tmp_path / "new/models/mine/card.json").read_text() == "{}"


def test_a_backup_is_consistent_while_decisions_are_made(db, backup, tmp_path):
    stop = threading.Event()

    def decide():
        while not stop.is_set():
            for verdict in (Verdict.REJECTED, Verdict.ACCEPTED):
                findings.decide(db, 1, verdict, "Reader")

    reader = threading.Thread(target=decide)
    reader.start()
    try:
        back_up(db, tmp_path / "second")
    finally:
        stop.set()
        reader.join()
    restore(tmp_path / "second", tmp_path / "new")
    with Database(tmp_path / "new") as restored:
        last = findings.history(restored, 1)[-1]
        assert findings.load_finding(restored, 1).verdict == last.verdict


def flip(path):
    data = bytearray(path.read_bytes())
    data[-1] ^= 1
    path.write_bytes(data)


def edit_manifest(backup, change):
    lines = (backup / MANIFEST).read_text().splitlines(keepends=True)
    (backup / MANIFEST).write_text("".join(change(lines)))


def from_the_future(backup):
    with closing(sqlite3.connect(backup / FILE_NAME)) as sql:
        sql.execute("PRAGMA user_version = 99")
    edit_manifest(backup, lambda old: [f"{file_hash(backup / FILE_NAME)}  {FILE_NAME}\n", *old[1:]])


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda backup: flip(next(backup.glob("archive/*/*"))), "does not match"),
        (lambda backup: flip(backup / FILE_NAME), "does not match"),
        (lambda backup: (backup / "models/mine/card.json").unlink(), "lacks"),
        (lambda backup: (backup / MANIFEST).unlink(), "not a finished backup"),
        (lambda backup: edit_manifest(backup, lambda old: old[:1]), "cut short"),
        (lambda b: edit_manifest(b, lambda old: [*old, "0" * 64 + "  ../a.dcm\n"]), "outside"),
        (from_the_future, "newer version"),
    ],
)
def test_a_bad_backup_is_refused_and_nothing_changes(db, backup, harm, message):
    db.close()
    harm(backup)
    with pytest.raises(WorkstationError, match=message):
        restore(backup, db.folder, replace=True)
    assert list(db.folder.parent.iterdir()) == [db.folder]
    with Database() as kept:
        assert load_study(kept, 1).findings[0].verdict == Verdict.ACCEPTED


def test_restoring_never_costs_what_is_there(db, backup):
    findings.decide(db, 1, Verdict.REJECTED, "Reader")
    with pytest.raises(WorkstationError, match="Close the workstation"):
        restore(backup, db.folder, replace=True)
    db.close()
    with pytest.raises(WorkstationError, match="already holds patients"):
        restore(backup, db.folder)
    with Database(restore(backup, db.folder, replace=True)) as old, Database() as new:
        assert findings.load_finding(old, 1).verdict == Verdict.REJECTED
        assert findings.load_finding(new, 1).verdict == Verdict.ACCEPTED


def test_a_backup_overwrites_nothing(db, backup):
    for target, message in ((backup, "not empty"), (db.folder / "copy", "outside")):
        with pytest.raises(WorkstationError, match=message):
            back_up(db, target)


def test_damage_in_the_archive_is_reported_and_mended_by_importing(db, backup, tmp_path):
    flip(load_study(db, 1).images[0].path)
    assert back_up(db, tmp_path / "second") == ["An image of study 1 is damaged in the archive."]
    list(import_files(db, [tmp_path / "a.dcm"]))
    assert back_up(db, tmp_path / "third") == []
