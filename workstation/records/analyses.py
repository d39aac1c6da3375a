"""What models said about stored images."""

import io
import sqlite3
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workstation.domain.analysis import Analysis, EvidenceMap
from workstation.domain.geometry import Grid, Orientation, Outline
from workstation.records import worklist
from workstation.records.codec import from_json, to_json
from workstation.records.database import Database, insert, now, one, update
from workstation.records.findings import same_lesion, scores

_RASTERS = ("grey", "tissue", "evidence")


def pack(analysis: Analysis) -> bytes:
    """The analysis's arrays, compressed. Slow enough to keep outside a transaction."""
    arrays = {
        f"embedding{rank}": candidate.embedding
        for rank, candidate in enumerate(analysis.candidates)
        if candidate.embedding is not None
    }
    if evidence := analysis.evidence:
        arrays |= {name: getattr(evidence, name) for name in _RASTERS}
        arrays["layout"] = np.array(to_json((evidence.grid, evidence.upright)))
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def save_analysis(db: Database, image_id: int, analysis: Analysis, packed: bytes = b"") -> None:
    """Make this the image's analysis.

    Findings that the reader has touched stay as they are, and a candidate on the same lesion is
    not added beside them. The others are replaced.
    """
    bare = replace(
        analysis,
        evidence=None,
        candidates=tuple(replace(candidate, embedding=None) for candidate in analysis.candidates),
    )
    packed = packed or pack(analysis)
    with db.write() as sql:
        clear_analysis(db, image_id)
        analysis_id = insert(
            sql,
            "analyses",
            image_id=image_id,
            status=analysis.status,
            model=analysis.model,
            score=None if analysis.score is None else float(analysis.score),
            unfamiliar=bool(analysis.unfamiliar),
            time=now(),
            body=to_json(bare),
        )
        insert(sql, "evidence", image_id=image_id, arrays=packed)
        update(sql, "images", image_id, analysis_id=analysis_id)
        _add_findings(sql, image_id, analysis_id, analysis)
        worklist.refresh(sql, one(sql, "images", image_id, "study_id")[0])


def clear_analysis(db: Database, image_id: int) -> None:
    """Back to "not analysed". The reader's work stays."""
    with db.write() as sql:
        one(sql, "images", image_id, "id")
        update(sql, "images", image_id, analysis_id=None)
        sql.execute("DELETE FROM evidence WHERE image_id = ?", [image_id])
        sql.execute(
            "UPDATE findings SET removed = 1 WHERE image_id = ? AND NOT touched", [image_id]
        )


def load_analysis(db: Database, analysis_id: int, evidence: bool = True) -> Analysis:
    with db.read() as sql:
        row = one(sql, "analyses", analysis_id)
        analysis = from_json(Analysis, row["body"])
        if not evidence:
            return analysis
        packed = sql.execute("SELECT arrays FROM evidence WHERE image_id = ?", [row["image_id"]])
        arrays = dict(np.load(io.BytesIO(packed.fetchone()[0])))
    candidates = tuple(
        replace(candidate, embedding=arrays.get(f"embedding{rank}"))
        for rank, candidate in enumerate(analysis.candidates)
    )
    if "layout" not in arrays:
        return replace(analysis, candidates=candidates)
    grid, upright = from_json(tuple[Grid, Orientation], str(arrays["layout"]))
    rasters = {name: arrays[name] for name in _RASTERS}
    return replace(
        analysis, candidates=candidates, evidence=EvidenceMap(grid, **rasters, upright=upright)
    )


def current_analyses(db: Database, study_id: int) -> dict[int, int | None]:
    """The analysis of each image that is shown; None where there is none yet."""
    with db.read() as sql:
        rows = sql.execute(
            "SELECT id, analysis_id FROM images WHERE study_id = ? AND NOT hidden ORDER BY id",
            [study_id],
        )
        return {row["id"]: row["analysis_id"] for row in rows}


def waiting_images(db: Database, after: int = 0, limit: int = 100) -> list[tuple[int, int]]:
    """Image and study of what has not been analysed, in order of arrival."""
    with db.read() as sql:
        rows = sql.execute(
            "SELECT id, study_id FROM images INDEXED BY images_waiting "
            "WHERE analysis_id IS NULL AND hidden = 0 AND id > ? ORDER BY id LIMIT ?",
            [after, limit],
        )
        return [(image_id, study_id) for image_id, study_id in rows]


def set_agreement(db: Database, image_id: int, raised: Mapping[int, float]) -> None:
    """Raised scores, by the candidate's rank in the current analysis."""
    with db.write() as sql:
        rows = sql.execute(
            "SELECT findings.id, rank, agreed_score FROM findings JOIN images USING (analysis_id) "
            "WHERE image_id = ?1 AND images.id = ?1",
            [image_id],
        ).fetchall()
        for finding_id, rank, before in rows:
            if raised.get(rank) != before:
                update(sql, "findings", finding_id, agreed_score=raised.get(rank))


def _add_findings(
    sql: sqlite3.Connection, image_id: int, analysis_id: int, analysis: Analysis
) -> None:
    # An edited finding also stands for the place where the model first put it.
    rows = sql.execute(
        """SELECT outline FROM findings WHERE image_id = ?1 AND NOT removed
           UNION SELECT json_extract(before, '$.outline')
           FROM history JOIN findings ON findings.id = finding_id
           WHERE image_id = ?1 AND NOT removed AND NOT drawn AND action = 'outline'""",
        [image_id],
    )
    kept = [from_json(Outline, row[0]) for row in rows]
    for rank, candidate in enumerate(analysis.candidates):
        if not any(same_lesion(candidate.outline, outline) for outline in kept):
            insert(
                sql,
                "findings",
                image_id=image_id,
                analysis_id=analysis_id,
                rank=rank,
                point=to_json(candidate.point),
                outline=to_json(candidate.outline),
                marked=bool(candidate.marked),
                **scores(candidate, analysis.model, analysis.embedding),
            )
