from dataclasses import replace

import numpy as np
import pytest

from benchmarks.replay import replay
from tests.training.learning.clinic import CARD, clinic
from workstation.analysis.adapter import adapt
from workstation.analysis.scores import sigmoid
from workstation.analysis.stages import Opinion
from workstation.training.learning.examples import MALIGNANCY
from workstation.training.learning.lesson import TooFewError, teach
from workstation.training.learning.marking import marks, with_lower_threshold


def without_biopsies(examples):
    return replace(examples, malignant=np.full(len(examples), np.nan))


def test_a_candidate_makes_fewer_false_marks_on_new_patients():
    lesson = teach(clinic(), CARD)
    new = clinic(seed=1)
    before, after = marks(new, CARD), marks(new, lesson.candidate)
    assert lesson.offered
    assert after.found >= before.found and after.false < 2 / 3 * before.false


def test_the_pipeline_gives_the_scores_that_were_compared():
    examples = clinic()
    card = teach(examples, CARD).candidate
    vector = examples.embedding[0]
    said = adapt(Opinion(*sigmoid(4 * vector[-2:]), embedding=vector), card.adapters)
    expected = [sigmoid(examples.logits(card, name)[0]) for name in ("score", MALIGNANCY)]
    assert [said.score, said.malignancy] == pytest.approx(expected, abs=1e-5)


def test_held_out_patients_teach_nothing():
    examples = without_biopsies(clinic())
    flipped = np.where(examples.held_out & examples.decided, ~examples.accepted, examples.accepted)
    honest, contrary = teach(examples, CARD), teach(replace(examples, accepted=flipped), CARD)
    assert contrary.candidate == honest.candidate
    assert not contrary.offered


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("everywhere", [True, False])
def test_random_decisions_are_not_offered(seed, everywhere):
    examples = without_biopsies(clinic(80, seed=seed))
    shuffled, rows = examples.accepted.copy(), examples.decided & (everywhere | ~examples.held_out)
    shuffled[rows] = np.random.default_rng(seed).permutation(shuffled[rows])
    assert not teach(replace(examples, accepted=shuffled), CARD).offered


def test_a_candidate_that_loses_lesions_is_not_offered():
    examples = without_biopsies(clinic())
    unusual = np.flatnonzero(examples.held_out & examples.accepted)[::3]
    examples.embedding[unusual, :8] = -1
    lesson = teach(examples, CARD)
    assert lesson.taught.false < lesson.current.false
    assert not lesson.offered and "fewer lesions" in lesson.verdict


def test_raising_candidates_that_the_reader_passed_over_counts_as_false_marks():
    examples = without_biopsies(clinic())
    lookalikes = np.repeat(np.flatnonzero(examples.held_out & ~examples.decided), 3)
    examples.embedding[lookalikes, :8] = 3
    lesson = teach(examples[np.r_[: len(examples), lookalikes]], CARD)
    assert not lesson.offered and "more false marks" in lesson.verdict


def timid(seed=0):
    """A hospital at which the model ranks lesions well and scores them too low."""
    examples = without_biopsies(clinic(seed=seed))
    examples.embedding[:, -2] += 0.5 * examples.accepted - 0.9
    return replace(examples, decided=examples.accepted | (examples.embedding[:, -2] >= 0))


def test_a_threshold_that_is_too_high_here_is_lowered_once():
    lesson, new = teach(timid(), CARD), timid(seed=1)
    before, after = marks(new, CARD), marks(new, lesson.candidate)
    assert lesson.offered and "lowers the threshold" in lesson.verdict
    assert after.found - before.found > max(0.3 * after.lesions, 2 * (after.false - before.false))
    assert with_lower_threshold(*[timid()[~timid().held_out]] * 2, lesson.candidate) is None


def test_held_out_patients_can_refuse_a_lower_threshold():
    examples = timid()
    learn, judge = examples[~examples.held_out], examples[examples.held_out]
    assert with_lower_threshold(learn, replace(judge, accepted=~judge.accepted), CARD) is None


@pytest.mark.parametrize("seed", range(10))
def test_coin_tosses_do_not_lower_the_threshold(seed):
    examples = timid(seed)
    tossed = examples.decided & (np.random.default_rng([seed, 1]).random(len(examples)) < 0.5)
    assert not teach(replace(examples, accepted=tossed), CARD).offered


def test_only_biopsies_teach_malignancy():
    assert MALIGNANCY not in teach(without_biopsies(clinic()), CARD).candidate.adapters
    lesson = teach(clinic(), CARD)
    assert MALIGNANCY in lesson.candidate.adapters and "AUC rises" in lesson.malignancy


def test_drawn_findings_teach_but_are_never_counted_as_found():
    examples = without_biopsies(clinic())
    examples = replace(examples, drawn=examples.accepted & (examples.embedding[:, -2] < 0))
    lesson = teach(examples, CARD)
    drawn = examples.drawn[examples.held_out].sum()
    assert lesson.taught.found <= lesson.taught.lesions - drawn < lesson.taught.lesions
    assert lesson.candidate != teach(examples[~examples.drawn], CARD).candidate


def test_the_same_decisions_teach_nothing_twice():
    examples = clinic()
    assert not teach(examples, teach(examples, CARD).candidate).offered


@pytest.mark.parametrize("patients", [0, 12])
def test_too_few_decisions_are_refused(patients):
    with pytest.raises(TooFewError, match="Too few decisions"):
        teach(clinic(patients), CARD)


def test_the_replay_judges_on_unread_patients():
    made = clinic(120, width=20)
    columns = made.embedding, made.decided, made.accepted, made.drawn, made.malignant
    readings = [[row] for row in zip(*columns, strict=True)]
    *_, last = replay(made.patient, readings, CARD, orders=2).values()
    assert last["false after"].mean() < 2 / 3 * last["false before"].mean()
    assert not last["random"].any() and not last["shuffled"].any()


@pytest.mark.parametrize("seed", range(3))
def test_accepted_weak_candidates_do_not_teach_that_low_scores_are_lesions(seed):
    examples = without_biopsies(clinic(seed=seed))
    examples.embedding[:, :16] = 0  # all there is to know is the base model's score
    lesson, new = teach(examples, CARD), clinic(seed=9)
    assert np.corrcoef(new.logits(lesson.candidate), new.logits(CARD))[0, 1] > 0.9
    assert not lesson.offered
