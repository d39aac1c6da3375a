"""One line a study: searched, filtered, sorted and paged inside the database."""

import sqlite3
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from pathlib import PurePath

from workstation.domain.image import Modality, Patient
from workstation.domain.study import AnalysisState, ReadingStatus
from workstation.records.codec import from_json
from workstation.records.database import Database, MissingError, one, update
from workstation.records.identity import fold


class Sort(StrEnum):
    ARRIVAL = "arrival"
    DATE = "date"
    SUSPICION = "suspicion"
    PATIENT = "patient"


_SORT_COLUMNS = {
    Sort.ARRIVAL: ["id"],
    Sort.DATE: ["date", "id"],
    Sort.SUSPICION: ["suspicion", "id"],
    Sort.PATIENT: ["search", "id"],
}


@dataclass(frozen=True)
class Query:
    text: str = ""  # each word must be in the name, id, birth date, accession or description
    status: ReadingStatus | None = None
    state: AnalysisState | None = None
    modality: Modality | None = None
    birads: str = ""  # "4" takes in 4A to 4C
    since: date | None = None
    until: date | None = None
    sort: Sort = Sort.ARRIVAL
    descending: bool = True


@dataclass(frozen=True)
class Entry:
    study_id: int
    patient_key: int
    patient: Patient
    label: str  # the name, else the id, else "Unidentified (file name)"
    uid: str
    date: date | None
    description: str
    accession: str
    modality: Modality | None  # of its first image
    images: int
    status: ReadingStatus
    state: AnalysisState
    suspicion: float | None
    marks: int
    birads: str
    synthetic: bool


def count(db: Database, query: Query) -> int:
    source, values = _selection(query)
    statement = f"SELECT count(*) {source}" if values else "SELECT studies FROM totals"
    with db.read() as sql:
        return sql.execute(statement, values).fetchone()[0]


def page(db: Database, query: Query, offset: int = 0, limit: int = 100) -> list[Entry]:
    with db.read() as sql:
        rows = sql.execute(*_ordered_ids(query, offset, limit)).fetchall()
        return [entry(db, row[0]) for row in rows]


def study_ids(db: Database, query: Query) -> list[int]:
    """Every match, in order: a list that stays still while the database changes."""
    with db.read() as sql:
        return [row[0] for row in sql.execute(*_ordered_ids(query, 0, -1))]


def position(db: Database, query: Query, study_id: int) -> int | None:
    """The study's offset under this query; None if the query leaves it out."""
    source, values = _selection(query)
    column = _SORT_COLUMNS[query.sort][0]
    with db.read() as sql:
        unindexed = source.replace(f"INDEXED BY worklist_{query.sort}", "")
        row = sql.execute(f"SELECT {column} {unindexed} AND id = ?", [*values, study_id]).fetchone()
        if row is None:
            return None
        sign = ">" if query.descending else "<"
        by_value = f"{column} {sign} ?"
        if row[0] is None and query.descending:  # SQLite sorts NULL lowest
            by_value = f"{column} IS NOT ?"
        elif row[0] is not None and not query.descending:
            by_value += f" OR {column} IS NULL"
        before = f"({by_value} OR ({column} IS ? AND id {sign} ?))"
        statement = f"SELECT total({before}) {source}"
        return int(sql.execute(statement, [row[0], row[0], study_id, *values]).fetchone()[0])


def entry(db: Database, study_id: int) -> Entry:
    with db.read() as sql:
        row = sql.execute(
            "SELECT studies.*, identity FROM studies JOIN patients ON patients.id = patient_key "
            "WHERE studies.id = ?",
            [study_id],
        ).fetchone()
    if row is None:
        raise MissingError(f"There is no study {study_id} in the database.")
    return Entry(
        study_id=row["id"],
        patient_key=row["patient_key"],
        patient=from_json(Patient, row["identity"]),
        label=row["label"],
        uid=row["uid"],
        date=date.fromisoformat(row["date"]) if row["date"] else None,
        description=row["description"],
        accession=row["accession"],
        modality=Modality(row["modality"].split()[0]) if row["modality"] else None,
        images=row["images"],
        status=ReadingStatus(row["status"]),
        state=AnalysisState(row["state"]),
        suspicion=row["suspicion"],
        marks=row["marks"],
        birads=row["birads"],
        synthetic=bool(row["synthetic"]),
    )


def refresh(sql: sqlite3.Connection, study_id: int) -> None:
    """Work out the study's line again. Every transaction that bears on it ends with this."""
    study = one(sql, "studies", study_id)
    patient = from_json(Patient, one(sql, "patients", study["patient_key"])["identity"])
    images = sql.execute(
        """SELECT modality, source_name, hidden, status, unfamiliar,
                  json_extract(analyses.body, '$.label') AS label,
                  total(marked OR verdict = 'accepted') AS marks, total(touched) AS touched
           FROM images
           LEFT JOIN analyses ON analyses.id = images.analysis_id
           LEFT JOIN findings ON findings.image_id = images.id AND NOT removed
           WHERE study_id = ? GROUP BY images.id ORDER BY images.id""",
        [study_id],
    ).fetchall()
    shown = [image for image in images if not image["hidden"]]
    states = {
        AnalysisState.of(row["status"], row["unfamiliar"], row["marks"], row["label"])
        for row in shown
    }
    started = any(image["touched"] for image in shown) or study["birads"]
    status = ReadingStatus.STARTED if started else ReadingStatus.UNREAD
    first_file = PurePath(shown[0]["source_name"]).name if shown else ""
    label = patient.display_name or patient.patient_id or f"Unidentified ({first_file})"
    words = [label, *patient.name.split("=")[1:], patient.patient_id, str(patient.birth_date or "")]
    update(
        sql,
        "studies",
        study_id,
        status=ReadingStatus.SIGNED if study["signed"] else status,
        state=next((state for state in AnalysisState if state in states), "not-analysed"),
        modality=" ".join(dict.fromkeys(row["modality"] for row in shown if row["modality"])),
        images=len(images),
        marks=sum(int(image["marks"]) for image in shown),
        label=label,
        search=fold(" ".join([*words, study["accession"], study["description"]])),
    )


def _selection(query: Query) -> tuple[str, list[object]]:
    filters = [
        ("status = ?", query.status),
        ("state = ?", query.state),
        ("instr(modality, ?)", query.modality),
        ("instr(birads, ?)", query.birads.upper()),
        ("date >= ?", query.since and query.since.isoformat()),
        ("date <= ?", query.until and query.until.isoformat()),
        *(("instr(search, ?)", word) for word in fold(query.text).split()[:20]),
    ]
    where = "".join(f" AND {test}" for test, value in filters if value)
    source = f"FROM studies INDEXED BY worklist_{query.sort} WHERE 1{where}"
    return source, [value for _, value in filters if value]


def _ordered_ids(query: Query, offset: int, limit: int) -> tuple[str, list[object]]:
    source, values = _selection(query)
    direction = " DESC" if query.descending else ""
    order = ", ".join(column + direction for column in _SORT_COLUMNS[query.sort])
    return f"SELECT id {source} ORDER BY {order} LIMIT ? OFFSET ?", [*values, limit, offset]
