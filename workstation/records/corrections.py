"""The reader puts right what an image is, and whose it is. Files are never changed."""

import sqlite3
from dataclasses import replace

from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Details
from workstation.domain.image import Patient
from workstation.records import findings, patients, worklist
from workstation.records.analyses import clear_analysis
from workstation.records.database import Database, insert, now, one, update
from workstation.records.filing import new_uid, settle


def correct_image(db: Database, image_id: int, reader: str, **facts: str | None) -> None:
    """Set `modality`, `side` or `view`; None means unknown. Its analysis no longer holds."""
    assert facts.keys() <= {"modality", "side", "view"}
    with db.write() as sql:
        row = one(sql, "images", image_id)
        changes = {name: value or "" for name, value in facts.items() if (value or "") != row[name]}
        if not changes:
            return
        for name, value in changes.items():
            change = {"field": name, "before": row[name], "after": value}
            insert(sql, "corrections", image_id=image_id, reader=reader, time=now(), **change)
        update(sql, "images", image_id, **changes)
        clear_analysis(db, image_id)
        if "side" in changes and row["side"]:
            _restate(db, image_id, reader, clock=None, lesion=None)  # both were the other breast's
        settle(sql, row["study_id"])


def move_study(db: Database, study_id: int, patient: int | Patient, reader: str) -> int:
    """To a patient in the database, or to a new one. Returns the patient's key."""
    with db.write() as sql:
        key = patient if isinstance(patient, int) else patients.add_patient(db, patient)
        one(sql, "patients", key, "id")
        study = _unsigned(sql, study_id)
        if study["patient_key"] != key:
            _unlink_from_other_studies(db, study, reader)
            _give_to(sql, study, key)
        return key


def merge_patients(db: Database, keep_key: int, other_key: int) -> None:
    """The reader says that two entries are one person."""
    with db.write() as sql:
        patients.complete_patient(db, keep_key, patients.load_patient(db, other_key))
        for study_id in patients.studies_of(db, other_key):
            _give_to(sql, one(sql, "studies", study_id), keep_key)


def move_image(db: Database, image_id: int, study_id: int | None, reader: str) -> int:
    """To another study, or with None to a new study of the same patient. Returns that study."""
    with db.write() as sql:
        old = _unsigned(sql, one(sql, "images", image_id)["study_id"])
        if study_id == old["id"]:
            return old["id"]
        if study_id is None:
            same = {name: old[name] for name in ("patient_key", "date", "description", "synthetic")}
            study_id = insert(sql, "studies", uid=new_uid(), imported=now(), **same)
        _unsigned(sql, study_id)
        _restate(db, image_id, reader, lesion=None)
        update(sql, "images", image_id, study_id=study_id)
        settle(sql, study_id)
        settle(sql, old["id"])
        sql.execute("DELETE FROM studies WHERE id = ? AND images = 0", [old["id"]])
        _drop_if_empty(sql, old["patient_key"])
        return study_id


def _unsigned(sql: sqlite3.Connection, study_id: int) -> sqlite3.Row:
    study = one(sql, "studies", study_id)
    if study["signed"]:
        raise WorkstationError("This study's report is signed, so it stays with its patient.")
    return study


def _give_to(sql: sqlite3.Connection, study: sqlite3.Row, patient_key: int) -> None:
    update(sql, "studies", study["id"], patient_key=patient_key)
    worklist.refresh(sql, study["id"])
    _drop_if_empty(sql, study["patient_key"])


def _drop_if_empty(sql: sqlite3.Connection, patient_key: int) -> None:
    sql.execute(
        "DELETE FROM patients WHERE id = ?1 "
        "AND NOT EXISTS (SELECT 1 FROM studies WHERE patient_key = ?1)",
        [patient_key],
    )


def _restate(db: Database, image_id: int, reader: str, **changes: None) -> None:
    for finding in findings.findings_of(db, image_id):
        details: Details = replace(finding.details, **changes)  # type: ignore[arg-type]
        findings.set_details(db, finding.id, details, reader)


def _unlink_from_other_studies(db: Database, study: sqlite3.Row, reader: str) -> None:
    """A lesion, and with it a biopsy result, must never span two people."""
    with db.write() as sql:
        rows = sql.execute(
            """SELECT findings.id, study_id = ? AS moves,
                      coalesce(json_extract(details, '$.lesion'), findings.id) AS lesion
               FROM studies JOIN images ON study_id = studies.id
               JOIN findings ON image_id = images.id
               WHERE patient_key = ? AND touched ORDER BY findings.id""",
            [study["id"], study["patient_key"]],
        ).fetchall()
        first: dict[tuple[int, int], int] = {}  # each part is named after its first finding
        for finding_id, moves, lesion in rows:
            first.setdefault((lesion, moves), finding_id)
        for finding_id, moves, lesion in rows:
            if (lesion, 1 - moves) in first:
                details = findings.load_finding(db, finding_id).details
                linked = replace(details, lesion=first[lesion, moves])
                findings.set_details(db, finding_id, linked, reader)
