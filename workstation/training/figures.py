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
    boxes: Sequence[Sequence[float]] = ()  # each lesion's x, y, w, h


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
        boxes=[(lesion.x, lesion.y, lesion.w, lesion.h) for lesion in case.lesions],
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
    strays = np.array([stray for o in outcomes for stray in o.strays])
    return _found(hits, strays, len(outcomes), rates)


def _found(
    hits: np.ndarray, strays: np.ndarray, images: int, rates: Sequence[float]
) -> list[float]:
    falling = np.sort(np.append(strays, MISSED))[::-1]
    return [float(np.mean(hits > falling[min(int(r * images), len(strays))])) for r in rates]


class _Columns:
    """The outcomes as arrays, so that a resample is only a count for each image."""

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        values: dict[str, list[Sequence[float]]] = {
            "malignant": [[o.truth == "malignant"] for o in outcomes],
            "called": [[o.label == "malignant"] for o in outcomes],
            "answered": [[bool(o.label)] for o in outcomes],
            "right": [[o.label == o.truth] for o in outcomes],
            "score": [[o.score] for o in outcomes],
            "hits": [o.hits for o in outcomes],
            "marked_hits": [o.marked_hits for o in outcomes],
            "strays": [o.strays for o in outcomes],
            "marked_strays": [[o.marked_strays] for o in outcomes],
            "dice": [[] if o.dice is None else [o.dice] for o in outcomes],
        }
        self._columns = {
            name: (np.concatenate(rows), np.arange(len(rows)).repeat([len(row) for row in rows]))
            for name, rows in values.items()
        }

    def figures(self, times: np.ndarray) -> dict[str, float]:
        drawn = {name: flat.repeat(times[image]) for name, (flat, image) in self._columns.items()}
        malignant, called = drawn["malignant"], drawn["called"]
        out = {"answered": drawn["answered"].mean(), "accuracy": drawn["right"].mean()}
        if malignant.any() and not malignant.all():
            out["auc"] = auc(malignant, drawn["score"])
            out["sensitivity"] = called[malignant].mean()
            out["specificity"] = 1 - called[~malignant].mean()
            out["balanced_accuracy"] = (out["sensitivity"] + out["specificity"]) / 2
        if called.any():
            out["precision"] = malignant[called].mean()
        if drawn["hits"].size:
            found = _found(drawn["hits"], drawn["strays"], len(called), FALSE_MARK_RATES)
            out |= {f"sensitivity@{r}": s for r, s in zip(FALSE_MARK_RATES, found, strict=True)}
            out["marked_sensitivity"] = drawn["marked_hits"].mean()
            out["false_marks_per_image"] = drawn["marked_strays"].mean()
        if drawn["dice"].size:
            out["dice"] = drawn["dice"].mean()
        return {name: float(value) for name, value in out.items()}


def figures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Every figure that these outcomes define. Positive means malignant."""
    return _Columns(outcomes).figures(np.ones(len(outcomes), int))


def estimates(outcomes: Sequence[Outcome], draws: int = 300) -> dict[str, Estimate]:
    """The figures, each with its 95% interval."""
    numbers: dict[str, int] = {}
    patients = np.array([numbers.setdefault(o.patient, len(numbers)) for o in outcomes])
    columns, random, samples = _Columns(outcomes), np.random.default_rng(0), defaultdict(list)
    for _ in range(draws):
        picked = random.integers(len(numbers), size=len(numbers))
        times = np.bincount(picked, minlength=len(numbers))[patients]
        for name, value in columns.figures(times).items():
            samples[name].append(value)
    return {
        name: Estimate(value, *np.percentile(samples[name], [2.5, 97.5]).tolist())
        for name, value in columns.figures(np.ones_like(patients)).items()
    }
