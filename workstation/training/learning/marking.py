"""What a model marks among the examples, and where its threshold should lie."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import mannwhitneyu

from workstation.analysis.card import Card
from workstation.analysis.scores import logit, sigmoid
from workstation.training.learning.examples import Examples

_CHANCE = 0.005
_LESIONS_PER_FALSE_MARK = 2  # what a lower threshold must gain
_LEAST_PATIENTS_GAINED, _LEAST_CONFIRMED = 10, 3


@dataclass(frozen=True)
class Marks:
    found: int
    lesions: int
    false: int


def marked(examples: Examples, card: Card) -> np.ndarray:
    """Never a drawn lesion: the detector did not put it forward to be scored."""
    return (examples.logits(card) >= logit(card.threshold)) & ~examples.drawn


def marks(examples: Examples, card: Card) -> Marks:
    shown, lesion = marked(examples, card), examples.accepted
    return Marks(int(sum(shown & lesion)), int(sum(lesion)), int(sum(shown & ~lesion)))


def false_marks_to_find(lesions: int, logits: np.ndarray, accepted: np.ndarray) -> int:
    """At the highest threshold that finds so many lesions."""
    cut = np.sort(logits[accepted])[-lesions] if lesions else np.inf
    return int(np.sum(logits[~accepted] >= cut))


def beats_chance(logits: np.ndarray, truth: np.ndarray) -> bool:
    if truth.all() or not truth.any():
        return False
    return bool(mannwhitneyu(logits[truth], logits[~truth], alternative="greater").pvalue < _CHANCE)


def matching_threshold(logits: np.ndarray, accepted: np.ndarray, current: Marks) -> float:
    """Between the cut that finds as many lesions as now and the one that makes as many false marks.

    The first alone would lose lesions on every second set of new patients.
    """
    lesions, others = (np.sort(logits[rows])[::-1] for rows in (accepted, ~accepted))
    last_found, first_missed = lesions.take([current.found - 1, current.found], mode="clip")
    as_many_found = (last_found + first_missed) / 2
    as_many_false = others[min(current.false, len(others) - 1)]
    return float(sigmoid(min(last_found, (as_many_found + as_many_false) / 2)))


def with_lower_threshold(learn: Examples, judge: Examples, card: Card) -> Card | None:
    """If the candidates just under the threshold are mostly lesions, in both sets of patients.

    On another hospital's scanner a model often still ranks lesions well, but scores them lower.
    """
    if len(learn) < _LEAST_PATIENTS_GAINED:
        return None
    proposed = learn[~learn.drawn]
    weak = proposed[~marked(proposed, card)]
    if not weak.accepted.any() or not beats_chance(proposed.logits(card), proposed.accepted):
        return None
    weak = weak[np.argsort(-weak.logits(card))]
    last = np.where(weak.accepted, 1, -_LESIONS_PER_FALSE_MARK).cumsum().argmax()
    cut = weak.logits(card).take([last, last + 1], mode="clip").mean()
    lowered = replace(card, threshold=float(sigmoid(cut)))
    patients = set(weak.patient[weak.accepted & marked(weak, lowered)])
    enough = len(patients) >= _LEAST_PATIENTS_GAINED and _pays(learn, card, lowered)
    return lowered if enough and _pays(judge, card, lowered) else None


def _pays(examples: Examples, current: Card, lowered: Card) -> bool:
    before, after = marks(examples, current), marks(examples, lowered)
    price = _LESIONS_PER_FALSE_MARK * (after.false - before.false)
    return after.found - before.found >= max(price, _LEAST_CONFIRMED)
