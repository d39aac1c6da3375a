"""Decided findings, read back in bulk as examples to learn from or to compare with."""

import sqlite3
from collections.abc import Sequence

import numpy as np

from workstation.domain.image import Modality
from workstation.records.database import Database

# A lesion's latest biopsy holds for every finding that is linked to that lesion.
OUTCOMES = """outcomes AS MATERIALIZED (
    SELECT coalesce(json_extract(details, '$.lesion'), findings.id) AS lesion,
           outcome, date AS biopsied, max(biopsies.id)
    FROM biopsies JOIN findings ON findings.id = finding_id WHERE NOT removed GROUP BY 1
)"""
WITH_OUTCOME = """LEFT JOIN outcomes
    ON outcomes.lesion = coalesce(json_extract(findings.details, '$.lesion'), findings.id)"""


def embeddings(rows: Sequence[sqlite3.Row]) -> np.ndarray:
    flat = np.frombuffer(b"".join(row["embedding"] for row in rows), "<f4")
    return flat.reshape(len(rows), -1 if rows else 0)


def scored_findings(db: Database, modality: Modality, space: str, most: int) -> list[sqlite3.Row]:
    """The latest findings of studies that a reader has worked on.

    Undecided marks say nothing and are left out. Weak candidates that the reader passed over are
    kept, as examples of what is no lesion.
    """
    with db.read() as sql:
        return sql.execute(
            f"""WITH {OUTCOMES}
            SELECT patient_key, malignancy, embedding, verdict, drawn, outcome
            FROM findings
            JOIN images ON images.id = image_id JOIN studies ON studies.id = study_id
            {WITH_OUTCOME}
            WHERE NOT removed AND embedding_name = ? AND images.modality = ? AND NOT hidden
                AND status != 'unread' AND (verdict != 'undecided' OR NOT marked)
            ORDER BY findings.id DESC LIMIT ?""",
            [space, modality, most],
        ).fetchall()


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
