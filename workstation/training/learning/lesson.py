"""Teach a candidate, and judge it on the third of the patients that it never learns from."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from workstation.analysis.adapter import Adapter
from workstation.analysis.card import Card
from workstation.domain.errors import WorkstationError
from workstation.training.figures import auc
from workstation.training.learning.examples import LESION, MALIGNANCY, Examples, base_logits
from workstation.training.learning.fitting import fit_by_patient
from workstation.training.learning.marking import (
    Marks,
    beats_chance,
    false_marks_to_find,
    marked,
    marks,
    matching_threshold,
    with_lower_threshold,
)
from workstation.training.logistic import log_loss

# Patients needed with each of the two answers.
LEAST_TO_LEARN, LEAST_TO_COMPARE = 10, 5
_LEAST_GAIN = 0.1  # the share of false marks that must go at equal sensitivity


class TooFewError(WorkstationError):
    """There are not enough decisions to learn from and to compare on."""


@dataclass(frozen=True)
class Lesson:
    candidate: Card  # the current model's, with other adapters and another threshold
    offered: bool
    verdict: str
    decisions: int  # learned from
    patients: int  # compared on
    current: Marks
    taught: Marks
    malignancy: str  # what the biopsies taught

    def __str__(self) -> str:
        lines = [
            self.verdict,
            f"Learned from {self.decisions} decisions; compared on {self.patients} other patients:",
            *(
                f"{who}: {marks.found} of {marks.lesions} lesions, {marks.false} false marks."
                for who, marks in (("Current model", self.current), ("Candidate", self.taught))
            ),
            self.malignancy,
        ]
        return "\n".join(lines)


def teach(examples: Examples, current: Card) -> Lesson:
    held_out = examples.held_out
    learn, judge = examples[~held_out], examples[held_out]
    lowered = with_lower_threshold(learn, judge, current)
    taught, objection = (lowered, "") if lowered else _rescored(learn, judge, current)
    before, after = marks(judge, current), marks(judge, taught)
    candidate = current if objection else taught
    revised, note = _teach_malignancy(learn[learn.biopsied], judge[judge.biopsied], candidate)
    if lowered:
        verdict = (
            "The candidate finds more lesions: it lowers the threshold "
            f"from {current.threshold:.2f} to {lowered.threshold:.2f}."
        )
    elif not objection:
        verdict = "The candidate does better."
    elif revised:
        verdict, after = "The candidate marks the same findings and rates them better.", before
    else:
        verdict = f"No new model is offered: {objection}."
    offered = bool(revised or not objection)
    sizes = int(learn.decided.sum()), len(set(judge.patient))
    return Lesson(revised or taught, offered, verdict, *sizes, before, after, note)


def _rescored(learn: Examples, judge: Examples, current: Card) -> tuple[Card, str]:
    """A candidate with corrected scores, and why it is not offered, if it is not."""
    _require_enough(learn, judge)
    taught, doubt = _teach_lesions(learn, current)
    if taught.adapters == current.adapters:  # else each repeat would try another threshold
        return current, "the model in use has learned from these decisions already"
    return taught, doubt or _objection(marks(judge, current), marks(judge, taught))


def _with_adapter(card: Card, name: str, adapter: Adapter) -> Card:
    return replace(card, adapters={**card.adapters, name: asdict(adapter)})


def _teach_lesions(learn: Examples, current: Card) -> tuple[Card, str]:
    """With what cross-validation has against it, if anything.

    Weak candidates that were passed over teach as non-lesions. Readers decide a weak one only to
    accept it, so decisions alone would teach that a low score means a lesion.
    """
    adapter, unseen = fit_by_patient(LESION, learn.embedding, learn.accepted, learn.patient)
    proposed, now = learn[~learn.drawn], marks(learn, current)
    unseen, accepted = unseen[~learn.drawn], proposed.accepted
    threshold = matching_threshold(unseen, accepted, now)
    taught = replace(_with_adapter(current, LESION, adapter), threshold=threshold)
    asked = proposed.decided & marked(proposed, current)
    if not beats_chance(unseen[asked], accepted[asked]):
        return taught, "the decisions show no pattern that chance would not explain"
    # A threshold that is merely higher often passes a small comparison, and then loses lesions.
    unadapted = false_marks_to_find(now.found, base_logits(LESION, proposed.embedding), accepted)
    if false_marks_to_find(now.found, unseen, accepted) >= (1 - _LEAST_GAIN) * unadapted:
        return taught, "the candidate tells lesions from false marks no better"
    return taught, ""


def _objection(before: Marks, after: Marks) -> str:
    if after.found < before.found:
        return "the candidate finds fewer lesions"
    if after.false > before.false:
        return "the candidate makes more false marks"
    return "the candidate is no better" if after == before else ""


def _patients_with(patients: np.ndarray, answers: np.ndarray) -> tuple[int, int]:
    """How many patients there are with each answer."""
    return len(set(patients[answers])), len(set(patients[~answers]))


def _require_enough(learn: Examples, judge: Examples) -> None:
    asked = [part[part.decided & ~part.drawn] for part in (learn, judge)]
    taught, judged = (_patients_with(part.patient, part.accepted) for part in asked)
    if min(taught) < LEAST_TO_LEARN or min(judged) < LEAST_TO_COMPARE:
        raise TooFewError(
            f"Too few decisions. Learning needs {LEAST_TO_LEARN} patients with an accepted finding "
            f"and {LEAST_TO_LEARN} with a rejected one, and has {taught[0]} and {taught[1]}. "
            f"The comparison needs {LEAST_TO_COMPARE} more of each, "
            f"and has {judged[0]} and {judged[1]}."
        )


def _teach_malignancy(learn: Examples, judge: Examples, card: Card) -> tuple[Card | None, str]:
    truth, proof = learn.malignant == 1, judge.malignant == 1
    if (
        min(_patients_with(learn.patient, truth)) < LEAST_TO_LEARN
        or min(_patients_with(judge.patient, proof)) < LEAST_TO_COMPARE
    ):
        return None, "Malignancy scores are unchanged: too few biopsy results."
    adapter, unseen = fit_by_patient(MALIGNANCY, learn.embedding, truth, learn.patient)
    revised = _with_adapter(card, MALIGNANCY, adapter)
    before, after = judge.logits(card, MALIGNANCY), judge.logits(revised, MALIGNANCY)
    old, new = auc(proof, before), auc(proof, after)
    as_sensitive = sum(after[proof] >= 0) >= sum(before[proof] >= 0)
    better = new > old and log_loss(after, proof) < log_loss(before, proof)
    if not (better and as_sensitive and beats_chance(unseen, truth)):
        return None, f"Malignancy scores are unchanged: {len(learn)} biopsies did not improve them."
    note = f"Malignancy AUC rises from {old:.2f} to {new:.2f}, taught by {len(learn)} biopsies."
    return revised, note
