"""Decided findings, read back in bulk as examples to learn from or to compare with."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from workstation.domain.geometry import Outline
from workstation.domain.image import Modality
from workstation.records.codec import from_json
from workstation.records.database import Database
from workstation.records.findings import same_lesion

Scored = dict[str, Any]

# A lesion's latest biopsy holds for every finding that is linked to that lesion.
OUTCOMES = """outcomes AS MATERIALIZED (
    SELECT coalesce(json_extract(details, '$.lesion'), findings.id) AS lesion,
           outcome, date AS biopsied, max(biopsies.id)
    FROM biopsies JOIN findings ON findings.id = finding_id WHERE NOT removed GROUP BY 1
)"""
WITH_OUTCOME = """LEFT JOIN outcomes
    ON outcomes.lesion = coalesce(json_extract(findings.details, '$.lesion'), findings.id)"""


def embeddings(rows: Sequence[sqlite3.Row | Scored]) -> np.ndarray:
    flat = np.frombuffer(b"".join(row["embedding"] for row in rows), "<f4")
    return flat.reshape(len(rows), -1 if rows else 0)


def scored_findings(db: Database, modality: Modality, space: str, most: int) -> list[Scored]:
    """The latest findings of studies that a reader has worked on.

    Undecided marks say nothing and are left out. Weak candidates that the reader passed over are
    kept, as examples of what is no lesion.
    """
    with db.read() as sql:
        rows = sql.execute(
            f"""WITH {OUTCOMES}
            SELECT patient_key, malignancy, iif(embedding_name = ?1, embedding, NULL) AS embedding,
                verdict, drawn, outcome, image_id, edited, findings.score, outline
            FROM findings
            JOIN images ON images.id = image_id JOIN studies ON studies.id = study_id
            {WITH_OUTCOME}
            WHERE NOT removed AND (embedding_name = ?1 OR drawn) AND images.modality = ?2
                AND NOT hidden AND status != 'unread' AND (verdict != 'undecided' OR NOT marked)
            ORDER BY findings.id DESC LIMIT ?3""",
            [space, modality, most],
        ).fetchall()
    return [row for row in _joined_with_outlines([*map(dict, rows)]) if row["embedding"]]


def _joined_with_outlines(rows: list[Scored]) -> list[Scored]:
    """A weak candidate under the reader's own outline is that lesion, and was not passed over.

    The detector did put a drawn lesion forward then, so it takes the best candidate's embedding.
    """
    outlined = defaultdict(list)
    kept = [row for row in rows if row["verdict"] != "undecided"]
    for row in kept:
        if row["verdict"] == "accepted" and (row["drawn"] or row["edited"]):
            outlined[row["image_id"]].append(row)
    weak = (row for row in rows if row["verdict"] == "undecided" and not row["drawn"])
    for row in sorted(weak, key=lambda row: -row["score"]):
        lesion = next((each for each in outlined[row["image_id"]] if _overlap(each, row)), None)
        if lesion is None:
            kept.append(row)
        elif lesion["drawn"]:
            lesion.update(embedding=row["embedding"], malignancy=row["malignancy"], drawn=False)
    return kept


def _overlap(one: Scored, other: Scored) -> bool:
    return same_lesion(from_json(Outline, one["outline"]), from_json(Outline, other["outline"]))


def decided_findings(db: Database, space: str, most: int) -> list[sqlite3.Row]:
    with db.read() as sql:
        return sql.execute(
            """SELECT findings.id, study_id, modality, embedding
            FROM findings INDEXED BY findings_decided JOIN images ON images.id = image_id
            WHERE embedding_name = ? AND verdict != 'undecided' AND NOT removed AND NOT hidden
            ORDER BY findings.id DESC LIMIT ?""",
            [space, most],
        ).fetchall()


def outcomes_of(db: Database, finding_ids: Sequence[int]) -> dict[int, str]:
    """The biopsy outcome of those that have one."""
    with db.read() as sql:
        rows = sql.execute(
            f"""WITH {OUTCOMES} SELECT findings.id, outcome FROM findings {WITH_OUTCOME}
            WHERE findings.id IN (SELECT value FROM json_each(?)) AND outcome IS NOT NULL""",
            [str(list(finding_ids))],
        )
        return {row["id"]: row["outcome"] for row in rows}


def read_studies(db: Database, modality: Modality) -> list[sqlite3.Row]:
    """Studies that a reader has worked on, with each breast's category where they are signed."""
    with db.read() as sql:
        return sql.execute(
            """SELECT studies.id, right_category, left_category FROM studies
            LEFT JOIN reports ON reports.study_id = studies.id AND signed
            WHERE status != 'unread' AND instr(modality, ?) ORDER BY studies.id""",
            [modality],
        ).fetchall()
