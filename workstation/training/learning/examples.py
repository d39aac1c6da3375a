"""Findings as arrays, and the fixed split of their patients."""

import hashlib
from dataclasses import dataclass, fields

import numpy as np

from workstation.analysis.adapter import Adapter
from workstation.analysis.card import Card
from workstation.analysis.scores import logit, sigmoid
from workstation.domain.finding import Verdict
from workstation.domain.report import Outcome
from workstation.records.database import Database
from workstation.records.examples import embeddings, scored_findings

MOST_FINDINGS = 30_000
LESION, MALIGNANCY = "score", "malignancy"  # a card's names for its two adapters
_LOGIT_COLUMNS, _LOGIT_SCALE = {LESION: -2, MALIGNANCY: -1}, 4
# An inadequate sample proves nothing.
IS_MALIGNANT: dict[str | None, bool] = {
    Outcome.MALIGNANT: True,
    Outcome.HIGH_RISK: False,
    Outcome.BENIGN: False,
}
_FOLDS = ("0", "1", "2", "3", "4", "test")
_HELD_OUT = ("4", "test")


def fold_of(patient: object) -> str:
    """A patient keeps their fold for good, so no version ever learns from those who judge it."""
    return _FOLDS[int.from_bytes(hashlib.sha256(str(patient).encode()).digest()) % len(_FOLDS)]


def base_logits(name: str, embeddings: np.ndarray) -> np.ndarray:
    """Before any adapter, and so the same whichever version of a model stored the finding."""
    return _LOGIT_SCALE * embeddings[:, _LOGIT_COLUMNS[name]].astype(float)


def logits_under(adapter: Adapter | None, name: str, embeddings: np.ndarray) -> np.ndarray:
    base = base_logits(name, embeddings)
    return logit(adapter(sigmoid(base), embeddings)) if adapter else base


@dataclass(frozen=True, eq=False)
class Examples:
    """A row a finding."""

    patient: np.ndarray
    embedding: np.ndarray
    decided: np.ndarray  # else a weak candidate that the reader passed over
    accepted: np.ndarray
    drawn: np.ndarray
    malignant: np.ndarray  # by biopsy: 1, 0 or NaN

    @classmethod
    def stored(cls, db: Database, card: Card) -> "Examples":
        rows = scored_findings(db, card.modality, card.embedding, MOST_FINDINGS)
        verdicts = np.array([row["verdict"] for row in rows], str)
        rated = (row["outcome"] if row["malignancy"] is not None else None for row in rows)
        return cls(
            patient=np.array([row["patient_key"] for row in rows], int),
            embedding=embeddings(rows),
            decided=verdicts != Verdict.UNDECIDED.value,
            accepted=verdicts == Verdict.ACCEPTED.value,
            drawn=np.array([row["drawn"] for row in rows], bool),
            malignant=np.array([IS_MALIGNANT.get(outcome, np.nan) for outcome in rated], float),
        )

    def __len__(self) -> int:
        return len(self.patient)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def held_out(self) -> np.ndarray:
        patients, which = np.unique(self.patient, return_inverse=True)
        return np.array([fold_of(patient) in _HELD_OUT for patient in patients], bool)[which]

    @property
    def biopsied(self) -> np.ndarray:
        return self.accepted & ~np.isnan(self.malignant)

    def logits(self, card: Card, name: str = LESION) -> np.ndarray:
        """What this model would say of each."""
        adapter = Adapter(**card.adapters[name]) if name in card.adapters else None
        return logits_under(adapter, name, self.embedding)
