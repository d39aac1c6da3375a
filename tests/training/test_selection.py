import numpy as np
import pytest
from sklearn.feature_selection import f_classif
from sklearn.utils.estimator_checks import check_estimator

from workstation.training.published.selection import DCA, MRMR, MvERGS


def three_classes(features=30):
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    centres = random.normal(size=(3, features))
    return random.normal(size=(90, features)) + centres[labels], labels


@pytest.mark.parametrize("transformer", [MRMR(2), MvERGS(2), DCA()], ids=repr)
def test_scikit_learn_accepts_it(transformer):
    results = check_estimator(transformer, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_mrmr_follows_its_definition():
    samples, labels = three_classes()
    relevance = f_classif(samples, labels)[0]
    correlation = np.abs(np.corrcoef(samples.T)).clip(1e-3)
    picks = [relevance.argmax()]
    while len(picks) < 12:
        others = set(range(30)) - set(picks)
        picks.append(max(others, key=lambda f: relevance[f] / correlation[f, picks].mean()))
    assert MRMR(12).fit(samples, labels).selected_.tolist() == picks


def test_mrmr_passes_over_a_copy_and_a_constant():
    random = np.random.default_rng(0)
    labels = np.arange(400) % 2
    strong, weak = (random.normal(size=400) + shift * labels for shift in (1.0, 0.7))
    samples = np.column_stack([np.ones(400), strong, 2 * strong, weak])
    picks = MRMR(4).fit(samples, labels).selected_.tolist()
    assert picks[1] == 3
    assert sorted(picks) == [1, 2, 3]


def test_mvergs_on_a_case_worked_by_hand():
    # Equal priors and a deviation of 1 give each class the range mean ± 0.866.
    first = [[-1, -1, -1, 5], [1, 1, 1, 5]]
    second = [[9, 0, -0.5, 5], [11, 2, 1.5, 5]]
    # Feature 1: ranges overlap on [0.134, 0.866] of a span of 2.732; no sample lies there.
    # Feature 2: on [-0.366, 0.866] of 2.232; no sample lies there either.
    selector = MvERGS(2).fit(first + second, [0, 0, 1, 1])
    share = (0.732 / 2.732) / (1.232 / 2.232)
    assert selector.weights_[:3] == pytest.approx([1, 1 - share / 2, 0.5])
    assert selector.get_support().tolist() == [True, True, False, False]


def test_mvergs_counts_the_samples_in_an_overlap():
    # The ranges are the same, but only feature 0 has samples (half of them) inside.
    root = np.sqrt(2)
    rows = [[-root, -1], [0, -1], [0, 1], [root, 1]]
    assert MvERGS(1).fit(rows * 2, [0] * 4 + [1] * 4).weights_ == pytest.approx([0, 0.5])


def test_mvergs_takes_further_views():
    samples, labels = three_classes(5)
    selector = MvERGS(2, views=[lambda *_: np.array([4, 3, 0, 2, 1])]).fit(samples, labels)
    assert selector.selected_.tolist() == [2, 4]


def test_dca_pairs_the_two_sets_dimension_by_dimension():
    samples, labels = three_classes()
    fused = DCA(split=12).fit_transform(samples, labels)
    first, second = np.hsplit(fused, 2)
    assert first.shape == (90, 2)
    np.testing.assert_allclose(first.T @ second, np.eye(2), atol=1e-9)
    np.testing.assert_allclose(DCA(12, "sum").fit_transform(samples, labels), first + second)


def test_dca_leaves_the_between_class_scatter_diagonal():
    samples, labels = three_classes()
    first = DCA(split=12).fit_transform(samples, labels)[:, :2]
    means = np.array([first[labels == label].mean(0) for label in range(3)])
    assert (means.T @ means)[0, 1] == pytest.approx(0, abs=1e-12)
