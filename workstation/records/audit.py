"""Counts for the audit, by month and model.

A study belongs to the month of its date, or of its import if it has none. An image belongs to the
model whose findings were decided on it, though a later one may have analysed it since.
"""

import json
import sqlite3

from workstation.domain.image import Modality
from workstation.domain.report import Category
from workstation.records.database import Database
from workstation.records.examples import OUTCOMES, WITH_OUTCOME

SCORE_BINS = 10
_READ = """read AS MATERIALIZED (
    SELECT images.id, study_id, signed, birads,
           coalesce(date, substr(imported, 1, 10)) AS day,
           coalesce(
               (SELECT model FROM findings WHERE image_id = images.id AND NOT removed
                    AND NOT drawn AND verdict != 'undecided' ORDER BY id),
               iif(analyses.status = 'ok', analyses.model, '')
           ) AS model
    FROM studies JOIN images ON study_id = studies.id
    LEFT JOIN analyses ON analyses.id = analysis_id
    WHERE studies.status != 'unread' AND images.modality = :modality AND NOT hidden
)"""


def decisions_by_score(db: Database, modality: Modality) -> list[sqlite3.Row]:
    return _ask(
        db,
        f"""SELECT substr(coalesce(date, imported), 1, 7) AS month, model,
               min(CAST(score * {SCORE_BINS} AS INTEGER), {SCORE_BINS - 1}) AS bin,
               count(*) AS decided, sum(verdict = 'accepted') AS accepted
        FROM findings JOIN images ON images.id = image_id JOIN studies ON studies.id = study_id
        WHERE verdict != 'undecided' AND NOT removed AND NOT drawn AND NOT hidden
            AND images.modality = :modality
        GROUP BY 1, 2, 3""",
        modality=modality,
    )


def marks(db: Database, modality: Modality) -> list[sqlite3.Row]:
    """Over analysed images on which every mark has been decided."""
    return _ask(
        db,
        f"""WITH {_READ}
        SELECT month, model, count(*) AS images, sum(rejected) AS false_marks FROM (
            SELECT substr(day, 1, 7) AS month, read.model,
                   count(iif(verdict = 'rejected', 1, NULL)) AS rejected
            FROM read LEFT JOIN findings ON image_id = read.id AND marked AND NOT removed
                AND NOT drawn AND findings.model = read.model
            WHERE read.model != '' GROUP BY read.id HAVING NOT total(verdict = 'undecided')
        ) GROUP BY 1, 2""",
        modality=modality,
    )


def assessments(db: Database, modality: Modality) -> list[sqlite3.Row]:
    """Over signed studies with a BI-RADS category, but for known cancers (6).

    A biopsy counts for a study if it was taken within a year after it.
    """
    return _ask(
        db,
        f"""WITH {_READ}, {OUTCOMES},
        judged AS (
            SELECT substr(day, 1, 7) AS month, max(read.model) AS model,
                   birads IN (SELECT value FROM json_each(:recalled)) AS recalled,
                   birads LIKE '4%' OR birads = '5' AS suspicious,
                   count(outcome) > 0 AS biopsied, total(outcome = 'malignant') > 0 AS cancer
            FROM read
            LEFT JOIN findings ON image_id = read.id AND verdict = 'accepted' AND NOT removed
            {WITH_OUTCOME} AND biopsied <= date(day, '+1 year')
            WHERE signed AND birads NOT IN ('', '6') GROUP BY study_id
        )
        SELECT month, model, count(*) AS signed,
               sum(recalled) AS recalled, sum(recalled AND cancer) AS cancers,
               sum(suspicious) AS suspicious, sum(suspicious AND biopsied) AS biopsied,
               sum(suspicious AND cancer) AS suspicious_cancers
        FROM judged GROUP BY 1, 2""",
        modality=modality,
        recalled=json.dumps([category for category in Category if category.recall]),
    )


def _ask(db: Database, statement: str, **values: str) -> list[sqlite3.Row]:
    with db.read() as sql:
        return sql.execute(statement, values).fetchall()
