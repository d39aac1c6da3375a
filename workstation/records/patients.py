"""The people in the database."""

import sqlite3
from collections.abc import Iterable

from workstation.domain.image import Patient
from workstation.records import worklist
from workstation.records.codec import from_json, to_json
from workstation.records.database import Database, insert, one, update
from workstation.records.identity import completed, id_key, name_key, same_person


def load_patient(db: Database, patient_key: int) -> Patient:
    with db.read() as sql:
        return from_json(Patient, one(sql, "patients", patient_key)["identity"])


def add_patient(db: Database, patient: Patient) -> int:
    with db.write() as sql:
        return insert(sql, "patients", **_columns(patient))


def correct_patient(db: Database, patient_key: int, patient: Patient) -> None:
    """Never merges, even if another patient now looks the same: see `namesakes`."""
    with db.write() as sql:
        if load_patient(db, patient_key) != patient:
            update(sql, "patients", patient_key, **_columns(patient))
            for study_id in studies_of(db, patient_key):
                worklist.refresh(sql, study_id)


def complete_patient(db: Database, patient_key: int, more: Patient) -> None:
    with db.write():
        correct_patient(db, patient_key, completed(load_patient(db, patient_key), more))


def find_patient(db: Database, patient: Patient) -> int | None:
    """The one patient who is certainly this person."""
    if not id_key(patient):
        return None
    with db.read() as sql:
        rows = sql.execute("SELECT * FROM patients WHERE id_key = ?", [id_key(patient)])
        matches = [(key, known) for key, known in _listed(rows) if same_person(patient, known)]
    if len(matches) > 1:
        matches = [(key, known) for key, known in matches if known == patient][:1]
    return matches[0][0] if matches else None


def namesakes(db: Database, patient_key: int, limit: int = 20) -> list[tuple[int, Patient]]:
    """Other patients who share this one's name or id."""
    with db.read() as sql:
        row = one(sql, "patients", patient_key)
        return _listed(
            sql.execute(
                "SELECT * FROM patients WHERE (id_key = ? OR name_key = ?) AND id != ? LIMIT ?",
                [row["id_key"] or None, row["name_key"] or None, patient_key, limit],
            )
        )


def search_patients(db: Database, text: str, limit: int = 50) -> list[tuple[int, Patient]]:
    query = worklist.Query(text, sort=worklist.Sort.PATIENT, descending=False)
    found = {entry.patient_key: entry.patient for entry in worklist.page(db, query, 0, 4 * limit)}
    return list(found.items())[:limit]


def studies_of(db: Database, patient_key: int) -> list[int]:
    """Newest first."""
    with db.read() as sql:
        rows = sql.execute(
            "SELECT id FROM studies WHERE patient_key = ? ORDER BY date DESC, id DESC",
            [patient_key],
        )
        return [row[0] for row in rows]


def _columns(patient: Patient) -> dict[str, str]:
    return {"identity": to_json(patient), "id_key": id_key(patient), "name_key": name_key(patient)}


def _listed(rows: Iterable[sqlite3.Row]) -> list[tuple[int, Patient]]:
    return [(row["id"], from_json(Patient, row["identity"])) for row in rows]
