"""Which patient and study a new image belongs to."""

import sqlite3
import uuid
from collections import defaultdict
from dataclasses import astuple, replace

from workstation.domain.image import ImageInfo, Patient
from workstation.domain.study import Attachment, Given
from workstation.records import patients, worklist
from workstation.records.codec import to_json
from workstation.records.database import Database, insert, now, one, update
from workstation.records.identity import completed, conflict, id_key, is_identified, name_key


class Filing:
    """Files the images of one import.

    Across imports, only an id with the same name, or a study UID, joins images to a patient.
    Within one, so does the reader's word that they are one person's.
    """

    def __init__(self, db: Database, given: Given, origin: str = "") -> None:
        self._db = db
        self._origin = origin
        self.given = given
        if given.patient_key is not None:
            self.given = replace(given, patient=patients.load_patient(db, given.patient_key))
        # What the reader's word has joined so far. Neither grows with the number of files.
        self._patient_key = given.patient_key
        self._loose_studies: dict[tuple[object, ...], int] = {}

    def add(self, header: ImageInfo, name: str, digest: str) -> tuple[int, int, str]:
        """The study, the new image, and a remark for the reader."""
        info = self.given.fill(header, name)
        with self._db.write() as sql:
            study_id, remark = self._study(sql, info)
            image_id = insert(
                sql,
                "images",
                study_id=study_id,
                hash=digest,
                sop_uid=info.sop_uid,
                source_name=name,
                info=to_json(replace(header, patient=Patient())),
                modality=info.modality or "",
                side=info.side or "",
                view=info.view,
                for_processing=info.for_processing,
            )
            settle(sql, study_id)
        return study_id, image_id, remark

    def resume(self, study_id: int, header: ImageInfo) -> None:
        """Meet an image again: if this same import filed it, the rest follows it."""
        with self._db.read() as sql:
            study = one(sql, "studies", study_id)
            patient = patients.load_patient(self._db, study["patient_key"])
        as_given = is_identified(patient) == is_identified(self.given.patient)
        if study["origin"] == self._origin and as_given and self._is_given(patient):
            self._patient_key = self._patient_key or study["patient_key"]
            if not header.study_uid:
                self._loose_studies.setdefault(_occasion(self.given.fill(header)), study_id)

    def attach(self, document: Attachment, patient: Patient, uid: str, sop_uid: str) -> int | None:
        """List a document with the study of this UID, and return that study if there is one."""
        with self._db.write() as sql:
            study, _ = self._study_by_uid(sql, uid, patient)
            if study:
                sql.execute(
                    "INSERT OR IGNORE INTO documents VALUES (?, ?, ?, ?, ?)",
                    [study["id"], sop_uid, *astuple(document)],
                )
            return study["id"] if study else None

    def _study_by_uid(
        self, sql: sqlite3.Connection, uid: str, patient: Patient
    ) -> tuple[sqlite3.Row | None, bool]:
        """This patient's study of that UID, and whether anyone has one."""
        rows = sql.execute("SELECT * FROM studies WHERE uid = ?", [uid]).fetchall()
        for row in rows:
            if _may_be(patient, patients.load_patient(self._db, row["patient_key"])):
                return row, True
        return None, bool(rows)

    def _is_given(self, patient: Patient) -> bool:
        """Whether the reader's word on the patient holds for a file that says this much."""
        given = self.given
        if is_identified(given.patient):
            return _may_be(patient, given.patient)
        return (given.together or given.patient_key is not None) and not is_identified(patient)

    def _study(self, sql: sqlite3.Connection, info: ImageInfo) -> tuple[int, str]:
        by_word = self._is_given(info.patient)
        if by_word and self._patient_key is not None:
            by_word = not conflict(info.patient, patients.load_patient(self._db, self._patient_key))
        patient = completed(info.patient, self.given.patient) if by_word else info.patient

        study, uid_taken = self._study_by_uid(sql, info.study_uid, patient)
        if study:
            patients.complete_patient(self._db, study["patient_key"], patient)
            late = "Its study is already signed. Read this image and write an addendum."
            return study["id"], late if study["signed"] and not info.for_processing else ""

        patient_key, remark = self._patient(patient, by_word)
        if uid_taken:
            remark = "Another patient has a study with the same UID. They are kept apart."
        if info.study_uid:
            return self._add_study(sql, patient_key, info), remark
        if by_word:
            if _occasion(info) not in self._loose_studies:
                self._loose_studies[_occasion(info)] = self._add_study(sql, patient_key, info)
            return self._loose_studies[_occasion(info)], remark
        same_visit = sql.execute(
            "SELECT id FROM studies WHERE patient_key = ? AND origin = ? AND date IS ? "
            "AND accession = ? AND modality = ? AND NOT signed",
            [patient_key, self._origin, _day(info), info.accession, info.modality or ""],
        ).fetchone()
        return same_visit[0] if same_visit else self._add_study(sql, patient_key, info), remark

    def _patient(self, patient: Patient, by_word: bool) -> tuple[int, str]:
        remark = ""
        key = (by_word and self._patient_key) or patients.find_patient(self._db, patient)
        if key:
            patients.complete_patient(self._db, key, patient)
        else:
            key = patients.add_patient(self._db, patient)
            if patients.namesakes(self._db, key, limit=1):
                remark = "Another patient has the same name or id. They are kept apart."
        if by_word:
            self._patient_key = key
        return key, remark

    def _add_study(self, sql: sqlite3.Connection, patient_key: int, info: ImageInfo) -> int:
        return insert(
            sql,
            "studies",
            patient_key=patient_key,
            uid=info.study_uid or new_uid(),
            date=_day(info),
            description=info.study_description,
            accession=info.accession,
            synthetic=self.given.synthetic,
            imported=now(),
            origin=self._origin,
        )


def new_uid() -> str:
    return f"2.25.{uuid.uuid4().int}"


def settle(sql: sqlite3.Connection, study_id: int) -> None:
    """After a study's images have changed: hide FOR PROCESSING twins, and refresh its line."""
    rows = sql.execute(
        """SELECT id, modality, side, view, for_processing, hidden, EXISTS (
               SELECT 1 FROM findings WHERE image_id = images.id AND touched AND NOT removed
           ) AS worked_on FROM images WHERE study_id = ?""",
        [study_id],
    ).fetchall()
    surplus: dict[tuple[str, ...], int] = defaultdict(int)  # presentation images over raw ones
    for row in rows:
        surplus[row["modality"], row["side"], row["view"]] += -1 if row["for_processing"] else 1
    for row in rows:
        twinned = surplus[row["modality"], row["side"], row["view"]] >= 0
        hidden = bool(row["for_processing"] and twinned and not row["worked_on"])
        if hidden != row["hidden"]:
            update(sql, "images", row["id"], hidden=hidden)
    worklist.refresh(sql, study_id)


def _may_be(new: Patient, known: Patient) -> bool:
    """Nothing contradicts, and the id or the name agrees unless one of them has neither."""
    if conflict(new, known):
        return False
    agree = (id_key(new) and id_key(known)) or (name_key(new) and name_key(known))
    return bool(agree) or not is_identified(new) or not is_identified(known)


def _occasion(info: ImageInfo) -> tuple[object, ...]:
    return info.modality, info.study_date, info.accession


def _day(info: ImageInfo) -> str | None:
    return info.study_date.isoformat() if info.study_date else None
