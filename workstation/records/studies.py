"""Studies and their images, read back whole."""

import sqlite3
from collections.abc import Mapping
from dataclasses import replace

from workstation.domain.errors import WorkstationError
from workstation.domain.image import ImageInfo, Modality, Side
from workstation.domain.study import Attachment, Study, StudyImage
from workstation.imaging.hanging import hung
from workstation.records import archive, worklist
from workstation.records.analyses import load_analysis
from workstation.records.codec import from_json, to_json
from workstation.records.database import Database, MissingError, one, update
from workstation.records.findings import findings_of


def load_study(db: Database, study_id: int, evidence: bool = True) -> Study:
    """Without `evidence`, analyses come without their maps and embeddings, and much sooner."""
    with db.read() as sql:
        line = worklist.entry(db, study_id)
        row = one(sql, "studies", study_id)
        images = sql.execute(
            "SELECT * FROM images WHERE study_id = ? AND NOT hidden ORDER BY id", [study_id]
        ).fetchall()
        documents = sql.execute(
            "SELECT kind, title, text FROM documents WHERE study_id = ? ORDER BY rowid", [study_id]
        )
        return Study(
            id=study_id,
            patient_key=line.patient_key,
            patient=line.patient,
            uid=line.uid,
            date=line.date,
            description=line.description,
            accession=line.accession,
            synthetic=line.synthetic,
            images=tuple(_image(db, image, line, evidence) for image in images),
            status=line.status,
            suspicion=line.suspicion,
            breast_scores=from_json(dict[Side, float], row["breast_scores"]),
            density=row["density"],
            birads=line.birads,
            documents=tuple(Attachment(*document) for document in documents),
        )


def load_image(db: Database, image_id: int, evidence: bool = True) -> StudyImage:
    with db.read() as sql:
        row = one(sql, "images", image_id)
        return _image(db, row, worklist.entry(db, row["study_id"]), evidence)


def study_of(db: Database, image_id: int) -> int:
    with db.read() as sql:
        return one(sql, "images", image_id, "study_id")[0]


def find_study(db: Database, name: str) -> int:
    """By the number that `workstation list` shows, else by UID or accession number."""
    number = int(name) if name.isdecimal() and len(name) < 19 else None
    with db.read() as sql:
        for column, value in (("id", number), ("uid", name), ("accession", name or None)):
            rows = sql.execute(f"SELECT id FROM studies WHERE {column} = ?", [value]).fetchall()
            if len(rows) == 1:
                return rows[0][0]
            if rows:
                numbers = ", ".join(str(row[0]) for row in rows)
                raise WorkstationError(f"Several studies match {name}. Give a number: {numbers}.")
    raise MissingError(f"There is no study {name}. `workstation list` shows them all.")


def prior_of(db: Database, study_id: int) -> int | None:
    """The same patient's latest earlier study of this modality. Undated studies have no order."""
    with db.read() as sql:
        line = worklist.entry(db, study_id)
        row = sql.execute(
            "SELECT id FROM studies WHERE patient_key = ? AND date < ? AND instr(modality, ?) "
            "ORDER BY date DESC, id DESC",
            [line.patient_key, line.date and line.date.isoformat(), line.modality],
        ).fetchone()
    return row[0] if row else None


def set_report_state(db: Database, study_id: int, signed: bool, birads: str) -> None:
    with db.write() as sql:
        update(sql, "studies", study_id, signed=signed, birads=birads)
        worklist.refresh(sql, study_id)


def set_summary(
    db: Database, study_id: int, score: float | None, breasts: Mapping[Side, float], density: str
) -> None:
    with db.write() as sql:
        columns = {"suspicion": score, "breast_scores": to_json(breasts), "density": density}
        update(sql, "studies", study_id, **columns)


def info_of(row: sqlite3.Row) -> ImageInfo:
    """An image's header, under what the reader gave or corrected."""
    info = replace(
        from_json(ImageInfo, row["info"]),
        modality=Modality(row["modality"]) if row["modality"] else None,
        side=Side(row["side"]) if row["side"] else None,
        view=row["view"],
    )
    return hung(info)


def _image(db: Database, row: sqlite3.Row, study: worklist.Entry, evidence: bool) -> StudyImage:
    info = replace(info_of(row), patient=study.patient, study_uid=study.uid, study_date=study.date)
    return StudyImage(
        id=row["id"],
        path=archive.path_of(db, row["hash"]),
        info=info,
        source_name=row["source_name"],
        analysis=row["analysis_id"] and load_analysis(db, row["analysis_id"], evidence),
        findings=findings_of(db, row["id"]),
    )
