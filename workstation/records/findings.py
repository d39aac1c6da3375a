"""Findings, and the history of all that a reader did to them.

A row of `findings` is the present state. Each change to it appends the old and new values to
`history` in the same transaction; undoing is one more change.
"""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from workstation.domain.analysis import Candidate
from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Decision, Details, Finding, Verdict
from workstation.domain.geometry import Grid, Outline, Point
from workstation.records import worklist
from workstation.records.codec import from_json, to_json
from workstation.records.database import Database, insert, now, one, update

# Two outlines are one lesion if this much of the smaller lies in the larger.
_SAME_LESION_OVERLAP = 0.5


@dataclass(frozen=True)
class Event:
    action: str  # decide, outline, details, draw, remove, undo or redo
    verdict: Verdict  # after the action
    reader: str
    time: datetime
    model: str


def load_finding(db: Database, finding_id: int) -> Finding:
    with db.read() as sql:
        return _finding(one(sql, "findings", finding_id))


def findings_of(db: Database, image_id: int) -> tuple[Finding, ...]:
    with db.read() as sql:
        rows = sql.execute(
            "SELECT * FROM findings WHERE image_id = ? AND NOT removed ORDER BY id", [image_id]
        )
        return tuple(map(_finding, rows))


def history(db: Database, finding_id: int) -> list[Event]:
    with db.read() as sql:
        rows = sql.execute(
            "SELECT action, verdict, reader, time, model FROM history WHERE finding_id = ? "
            "ORDER BY id",
            [finding_id],
        )
        return [
            Event(action, Verdict(verdict), reader, datetime.fromisoformat(time), model)
            for action, verdict, reader, time, model in rows
        ]


def decide(db: Database, finding_id: int, verdict: Verdict, reader: str) -> int | None:
    """Like the other changes, this returns its event for `revert`, or None if nothing changed."""
    with db.write() as sql:
        row = one(sql, "findings", finding_id)
        if (row["verdict"], row["reader"], row["removed"]) == (verdict, reader, 0):
            return None
        return _change(db, finding_id, "decide", reader, **_decision(verdict, reader), removed=0)


def set_outline(db: Database, finding_id: int, outline: Outline, reader: str) -> int | None:
    with db.write():
        finding = load_finding(db, finding_id)
        if finding.outline == outline:
            return None
        point = _point_inside(outline, None if finding.drawn else finding.point)
        shape = {"outline": to_json(outline), "point": to_json(point)}
        return _change(db, finding_id, "outline", reader, **shape, edited=1, removed=0)


def set_details(db: Database, finding_id: int, details: Details, reader: str) -> int | None:
    with db.write():
        if load_finding(db, finding_id).details == details:
            return None
        text = "{}" if details == Details() else to_json(details)
        return _change(db, finding_id, "details", reader, details=text, removed=0)


def draw(db: Database, image_id: int, outline: Outline, reader: str) -> tuple[int, int]:
    """The new finding, accepted and not yet scored, and its event."""
    point = _point_inside(outline)
    with db.write() as sql:
        one(sql, "images", image_id, "id")
        shape = {"outline": to_json(outline), "point": to_json(point)}
        finding_id = insert(sql, "findings", image_id=image_id, drawn=1, removed=1, **shape)
        accepted = _decision(Verdict.ACCEPTED, reader)
        return finding_id, _change(db, finding_id, "draw", reader, **accepted, removed=0)


def remove(db: Database, finding_id: int, reader: str) -> int:
    with db.write():
        if not load_finding(db, finding_id).drawn:
            raise WorkstationError("A model's finding is rejected, not removed.")
        return _change(db, finding_id, "remove", reader, removed=1)


def revert(db: Database, event_id: int, action: str, reader: str) -> tuple[int, int]:
    """Put back what an event changed. Returns the finding and the new event."""
    with db.write() as sql:
        event = one(sql, "history", event_id)
        row = one(sql, "findings", event["finding_id"])
        before, after = json.loads(event["before"]), json.loads(event["after"])
        if event["action"] not in ("draw", "remove") and not row["drawn"]:
            # Whether a model's finding shows is for the current analysis to say, not for undo.
            before["removed"], after["removed"] = 0, row["removed"]
        if any(row[column] != value for column, value in after.items()):
            raise WorkstationError("This finding has been changed elsewhere since; it is kept so.")
        return row["id"], _change(db, row["id"], action, reader, **before)


def score_drawn(
    db: Database, finding: Finding, candidate: Candidate, model: str, embedding_name: str
) -> None:
    """Dropped if the outline has changed since `finding` was read."""
    with db.write() as sql:
        if load_finding(db, finding.id).outline == finding.outline:
            update(sql, "findings", finding.id, **scores(candidate, model, embedding_name))


def scores(candidate: Candidate, model: str, embedding_name: str) -> dict[str, object]:
    """The columns that a model fills."""
    embedding = candidate.embedding
    return {
        "model": model,
        "score": float(candidate.score),
        "malignancy": None if candidate.malignancy is None else float(candidate.malignancy),
        "suggested": to_json(candidate.descriptors),
        "embedding": None if embedding is None else np.asarray(embedding, "<f4").tobytes(),
        "embedding_name": "" if embedding is None else embedding_name,
    }


def same_lesion(one: Outline, other: Outline) -> bool:
    from workstation.imaging.regions import fill

    a, b = one.bounds, other.bounds
    if a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]:
        return False
    grid = _grid_around(Outline(one.rings + other.rings))
    first, second = fill(one, grid), fill(other, grid)
    return bool((first & second).sum() >= _SAME_LESION_OVERLAP * min(first.sum(), second.sum()))


def _change(db: Database, finding_id: int, action: str, by: str, /, **after: object) -> int:
    with db.write() as sql:
        row = one(sql, "findings", finding_id)
        update(sql, "findings", finding_id, **after)
        if row["removed"] and not after["removed"] and not row["drawn"]:
            _replace_successors(db, finding_id)
        if row["drawn"] and "outline" in after:  # the scores were another outline's
            unscored = dict.fromkeys(["score", "malignancy", "embedding"])
            update(sql, "findings", finding_id, **unscored, suggested="{}", embedding_name="")
        event_id = insert(
            sql,
            "history",
            finding_id=finding_id,
            action=action,
            verdict=after.get("verdict", row["verdict"]),
            reader=by,
            time=now(),
            model=row["model"],
            before=to_json({column: row[column] for column in after}),
            after=to_json(after),
        )
        image = one(sql, "images", row["image_id"], "study_id, hidden")
        if image["hidden"]:  # its presentation twin came in while the reader was at work
            update(sql, "images", row["image_id"], hidden=0)
        worklist.refresh(sql, image["study_id"])
        return event_id


def _replace_successors(db: Database, finding_id: int) -> None:
    """The reader acted on a finding just as a new analysis replaced it. The reader's stands."""
    finding = load_finding(db, finding_id)
    with db.write() as sql:
        for other in findings_of(db, finding.image_id):
            if other.id != finding_id and same_lesion(finding.outline, other.outline):
                sql.execute(
                    "UPDATE findings SET removed = 1 WHERE id = ? AND NOT touched", [other.id]
                )


def _decision(verdict: Verdict, reader: str) -> dict[str, object]:
    if verdict == Verdict.UNDECIDED:
        return {"verdict": verdict, "reader": "", "decided": None}
    return {"verdict": verdict, "reader": reader, "decided": now()}


def _grid_around(outline: Outline) -> Grid:
    left, top, right, bottom = outline.bounds
    return Grid((129, 129), left, top, max(right - left, 1), max(bottom - top, 1))


def _point_inside(outline: Outline, wanted: Point | None = None) -> Point:
    """`wanted` if it is inside, else the inner point nearest to the outline's centre."""
    from workstation.imaging.regions import fill

    if not outline.rings or not all(outline.rings) or not np.isfinite(outline.points).all():
        raise WorkstationError("The outline is empty.")
    if wanted and fill(outline, Grid((1, 1), wanted[0] - 0.5, wanted[1] - 0.5, 1, 1)).any():
        return wanted
    grid = _grid_around(outline)
    cells = np.argwhere(fill(outline, grid))[:, ::-1]
    if not len(cells):
        raise WorkstationError("The outline encloses nothing.")
    x, y = grid.to_stored(cells[np.argmin(((cells - cells.mean(0)) ** 2).sum(1))])
    return round(float(x), 2), round(float(y), 2)


def _finding(row: sqlite3.Row) -> Finding:
    time = row["decided"] and datetime.fromisoformat(row["decided"])
    x, y = json.loads(row["point"])
    return Finding(
        id=row["id"],
        image_id=row["image_id"],
        point=(x, y),
        outline=from_json(Outline, row["outline"]),
        drawn=bool(row["drawn"]),
        model=row["model"],
        score=row["score"],
        malignancy=row["malignancy"],
        marked=bool(row["marked"]),
        suggested=json.loads(row["suggested"]),
        decision=Decision(Verdict(row["verdict"]), row["reader"], time) if time else None,
        details=from_json(Details, row["details"]),
        agreed_score=row["agreed_score"],
        edited=bool(row["edited"]),
    )
