"""Report forms, signed reports, addenda and biopsy results."""

from dataclasses import replace
from datetime import UTC, date, datetime

from workstation.domain.errors import WorkstationError
from workstation.domain.report import (
    Addendum,
    Biopsy,
    Letterhead,
    Outcome,
    Report,
    ReportForm,
    Signature,
    most_urgent,
)
from workstation.records.codec import from_json, to_json
from workstation.records.database import Database, insert, one
from workstation.records.studies import set_report_state


def load_form(db: Database, study_id: int) -> ReportForm:
    with db.read() as sql:
        row = sql.execute("SELECT form FROM reports WHERE study_id = ?", [study_id]).fetchone()
    return from_json(ReportForm, row[0]) if row else ReportForm()


def save_form(db: Database, study_id: int, form: ReportForm) -> None:
    with db.write() as sql:
        if one(sql, "studies", study_id, "signed")[0]:
            raise WorkstationError("This report is signed. Changes go into an addendum.")
        sql.execute(
            "INSERT OR REPLACE INTO reports (study_id, form, right_category, left_category) "
            "VALUES (?, ?, ?, ?)",
            [study_id, to_json(form), form.right, form.left],
        )
        set_report_state(db, study_id, False, _overall(form))


def freeze(db: Database, report: Report) -> None:
    """Store a signed report for good."""
    assert report.signature
    signed_at = report.signature.time.astimezone(UTC).isoformat()
    with db.write() as sql:
        save_form(db, report.study_id, report.form)
        sql.execute(
            "UPDATE reports SET signed_by = ?, signed_at = ?, frozen = ? WHERE study_id = ?",
            [report.signature.reader, signed_at, to_json(report), report.study_id],
        )
        set_report_state(db, report.study_id, True, _overall(report.form))


def load_signed(db: Database, study_id: int) -> Report | None:
    with db.read() as sql:
        row = sql.execute("SELECT frozen FROM reports WHERE study_id = ?", [study_id]).fetchone()
        if not (row and row[0]):
            return None
        rows = sql.execute(
            "SELECT text, reader, time FROM addenda WHERE study_id = ? ORDER BY id", [study_id]
        )
        addenda = tuple(
            Addendum(text, Signature(reader, datetime.fromisoformat(time)))
            for text, reader, time in rows
        )
    return replace(from_json(Report, row[0]), addenda=addenda)


def add_addendum(db: Database, study_id: int, addendum: Addendum) -> None:
    by = {"reader": addendum.signature.reader, "time": addendum.signature.time.isoformat()}
    with db.write() as sql:
        if not one(sql, "studies", study_id, "signed")[0]:
            raise WorkstationError("This report is still a draft, so change its text instead.")
        insert(sql, "addenda", study_id=study_id, text=addendum.text, **by)
        sql.execute("DELETE FROM unsigned_addenda WHERE study_id = ?", [study_id])


def load_unsigned_addendum(db: Database, study_id: int) -> str:
    with db.read() as sql:
        rows = sql.execute("SELECT text FROM unsigned_addenda WHERE study_id = ?", [study_id])
        return "".join(text for (text,) in rows)


def save_unsigned_addendum(db: Database, study_id: int, text: str) -> None:
    with db.write() as sql:
        sql.execute("INSERT OR REPLACE INTO unsigned_addenda VALUES (?, ?)", [study_id, text])


def add_biopsy(db: Database, biopsy: Biopsy) -> None:
    with db.write() as sql:
        one(sql, "findings", biopsy.finding_id, "id")
        insert(sql, "biopsies", **vars(biopsy) | {"date": biopsy.date.isoformat()})


def biopsies_of(db: Database, patient_key: int) -> list[Biopsy]:
    """In the order in which they were recorded."""
    with db.read() as sql:
        rows = sql.execute(
            """SELECT finding_id, biopsies.date, outcome, method, diagnosis, biopsies.reader
               FROM studies JOIN images ON study_id = studies.id
               JOIN findings ON image_id = images.id JOIN biopsies ON finding_id = findings.id
               WHERE patient_key = ? ORDER BY biopsies.id""",
            [patient_key],
        )
        return [
            Biopsy(finding_id, date.fromisoformat(day), Outcome(outcome), *rest)
            for finding_id, day, outcome, *rest in rows
        ]


def load_letterhead(db: Database) -> Letterhead:
    return from_json(Letterhead, db.setting("letterhead", "{}"))


def save_letterhead(db: Database, letterhead: Letterhead) -> None:
    db.set_setting("letterhead", to_json(letterhead))


def _overall(form: ReportForm) -> str:
    return most_urgent(form.categories.values()) or ""
