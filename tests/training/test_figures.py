from pathlib import Path

import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from workstation.domain.analysis import Analysis, Candidate, Label, Status
from workstation.domain.geometry import Outline
from workstation.training.datasets import Case, Lesion
from workstation.training.figures import Outcome, auc, estimates, figures, judge


def candidate(x, y, score, marked=True):
    square = Outline.of([(x - 2, y - 2), (x + 2, y - 2), (x + 2, y + 2), (x - 2, y + 2)])
    return Candidate((x, y), square, score, marked=marked)


def outcome(*candidates, lesion=Lesion(10, 10, 10, 10)):  # noqa: B008
    case = Case(Path("a.png"), "p", Label.MALIGNANT, "0", lesions=(lesion,))
    return judge(case, Analysis(Status.OK, label=Label.BENIGN, score=0.4, candidates=candidates))


def test_auc_agrees_with_scikit_learn_where_scores_tie():
    random = np.random.default_rng(0)
    positive, scores = random.random(200) < 0.3, random.integers(8, size=200)
    assert auc(positive, scores) == pytest.approx(roc_auc_score(positive, scores))


def test_classification_figures_on_a_case_worked_by_hand():
    pairs = ["mm", "mm", "mb", "bm", "bm", "bb", "nb", "nn"]
    names = {"m": "malignant", "b": "benign", "n": "normal"}
    found = figures([Outcome("", "", names[t], names[a], float(a == "m")) for t, a in pairs])
    assert found["accuracy"] == 4 / 8
    assert found["sensitivity"] == 2 / 3
    assert found["specificity"] == 3 / 5
    assert found["precision"] == 2 / 4


def test_froc_allows_only_so_many_false_marks():
    found = figures(
        [
            outcome(candidate(15, 15, 0.9), candidate(40, 40, 0.8), candidate(50, 40, 0.6)),
            outcome(candidate(15, 15, 0.7, marked=False)),
            outcome(candidate(15, 15, 0.5), candidate(16, 15, 0.2)),
            outcome(),
        ]
    )
    assert [found[f"sensitivity@{rate}"] for rate in (0.25, 0.5)] == [2 / 4, 3 / 4]
    assert (found["marked_sensitivity"], found["false_marks_per_image"]) == (2 / 4, 2 / 4)


def test_dice_compares_the_marks_with_the_mask(tmp_path):
    mask = np.zeros((30, 30), np.uint8)
    mask[10:20, 10:20] = 255
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    lesion = Lesion(10, 10, 10, 10, mask=tmp_path / "mask.png")
    marks = candidate(15, 15, 0.9), candidate(25, 25, 0.1, marked=False)
    assert outcome(*marks, lesion=lesion).dice == 2 * 25 / (100 + 25)


def test_a_failure_counts_against_the_model():
    cases = [Case(Path("a"), "p", label, "0") for label in (Label.MALIGNANT, Label.NORMAL)]
    found = figures([judge(case, Analysis(Status.FAILED)) for case in cases])
    assert (found["answered"], found["accuracy"], found["auc"]) == (0, 0, 0)


def test_more_images_of_the_same_patients_do_not_narrow_an_interval():
    outcomes = [
        Outcome("", str(i), "benign", "benign" if i % 3 else "normal", 0.1) for i in range(30)
    ]
    once = estimates(outcomes)["accuracy"]
    assert once.low < once.value < once.high
    assert estimates(outcomes * 10)["accuracy"] == pytest.approx(once)
