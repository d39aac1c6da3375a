"""How well answers match the truth, with intervals from resampling patients."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from workstation.domain.analysis import Analysis, Candidate, Label, Status
from workstation.training.datasets import Case, Lesion, read_mask

FALSE_MARK_RATES = (0.25, 0.5, 1, 2)
MISSED = -1.0


@dataclass(frozen=True)
class Outcome:
    """One image's truth, and what was said of it."""

    file: str
    patient: str
    truth: str
    label: str  # empty where there was no answer
    score: float
    hits: Sequence[float] = ()  # each lesion's best score, or MISSED
    marked_hits: Sequence[bool] = ()
    strays: Sequence[float] = ()  # the scores of candidates outside every lesion
    marked_strays: int = 0
    dice: float | None = None
    marks: Sequence[Sequence[Sequence[float]]] = ()  # the outlines of marked candidates


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


def judge(case: Case, analysis: Analysis) -> Outcome:
    """An image without an answer gets the worst score, and its lesions count as missed."""
    answered = analysis.status is Status.OK
    found = analysis.candidates
    hits = [[c for c in found if _inside(c, lesion)] for lesion in case.lesions]
    strays = [c for c in found if not any(_inside(c, lesion) for lesion in case.lesions)]
    marks = [c.outline.rings[0] for c in found if c.marked]
    return Outcome(
        file=str(case.path),
        patient=case.patient,
        truth=case.label.value,
        label=str(analysis.label) if answered else "",
        score=float(case.label != Label.MALIGNANT if analysis.score is None else analysis.score),
        hits=[max((float(c.score) for c in hit), default=MISSED) for hit in hits],
        marked_hits=[any(c.marked for c in hit) for hit in hits],
        strays=[float(c.score) for c in strays],
        marked_strays=sum(bool(c.marked) for c in strays),
        dice=_dice(case.lesions, marks),
        marks=marks,
    )


def _inside(candidate: Candidate, lesion: Lesion) -> bool:
    x, y = candidate.point
    return lesion.x <= x <= lesion.x + lesion.w and lesion.y <= y <= lesion.y + lesion.h


def _dice(lesions: Sequence[Lesion], marks: Sequence[ArrayLike]) -> float | None:
    masks = [read_mask(lesion.mask) for lesion in lesions if lesion.mask]
    if not np.any(masks):
        return None
    truth = np.any(masks, axis=0)
    drawn = np.zeros(truth.shape, np.uint8)
    for ring in marks:
        cv2.fillPoly(drawn, [np.round(np.asarray(ring)).astype(np.int32)], 1)
    return float(2 * drawn[truth].sum() / (truth.sum() + drawn.sum()))


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a positive outscores a negative; a tie counts half."""
    chosen, values = np.asarray(positive, bool), np.asarray(scores, float)
    negatives = np.sort(values[~chosen])
    beaten = negatives.searchsorted(values[chosen]) + negatives.searchsorted(
        values[chosen], "right"
    )
    return float(beaten.mean() / (2 * len(negatives)))


def froc(outcomes: Sequence[Outcome], rates: Sequence[float]) -> list[float]:
    """The share of lesions found at each rate of false marks an image."""
    hits = np.array([hit for o in outcomes for hit in o.hits])
    strays = np.sort([MISSED, *(stray for o in outcomes for stray in o.strays)])[::-1]
    allowed = [min(int(rate * len(outcomes)), len(strays) - 1) for rate in rates]
    return [float(np.mean(hits > strays[count])) for count in allowed]


def figures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Every figure that these outcomes define. Positive means malignant."""
    malignant = np.array([o.truth == "malignant" for o in outcomes])
    called = np.array([o.label == "malignant" for o in outcomes])
    out = {
        "answered": np.mean([bool(o.label) for o in outcomes]),
        "accuracy": np.mean([o.label == o.truth for o in outcomes]),
    }
    if malignant.any() and not malignant.all():
        out["auc"] = auc(malignant, [o.score for o in outcomes])
        out["sensitivity"] = called[malignant].mean()
        out["specificity"] = 1 - called[~malignant].mean()
        out["balanced_accuracy"] = (out["sensitivity"] + out["specificity"]) / 2
    if called.any():
        out["precision"] = malignant[called].mean()
    if any(o.hits for o in outcomes):
        found = froc(outcomes, FALSE_MARK_RATES)
        out |= {f"sensitivity@{r}": s for r, s in zip(FALSE_MARK_RATES, found, strict=True)}
        out["marked_sensitivity"] = np.mean([hit for o in outcomes for hit in o.marked_hits])
        out["false_marks_per_image"] = np.mean([o.marked_strays for o in outcomes])
    if overlaps := [o.dice for o in outcomes if o.dice is not None]:
        out["dice"] = np.mean(overlaps)
    return {name: float(value) for name, value in out.items()}


def estimates(outcomes: Sequence[Outcome], draws: int = 300) -> dict[str, Estimate]:
    """The figures, each with its 95% interval."""
    by_patient = defaultdict(list)
    for outcome in outcomes:
        by_patient[outcome.patient].append(outcome)
    patients, random, samples = (
        list(by_patient.values()),
        np.random.default_rng(0),
        defaultdict(list),
    )
    for _ in range(draws):
        picked = random.integers(len(patients), size=len(patients))
        for name, value in figures([o for i in picked for o in patients[i]]).items():
            samples[name].append(value)
    return {
        name: Estimate(value, *np.percentile(samples[name], [2.5, 97.5]).tolist())
        for name, value in figures(outcomes).items()
    }
