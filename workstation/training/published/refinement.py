"""RMD's sample refinement: borrow from a second set what the best classifiers agree on."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.pipeline import Pipeline

from workstation.training.published.classifiers import CLASSIFIERS, fit_classifier
from workstation.training.splits import validation_part

_JUDGES = 3


def refine(
    target: np.ndarray,
    labels: np.ndarray,
    patients: Sequence[str],
    source: np.ndarray,
    source_labels: np.ndarray,
    new_reducer: Callable[[], Pipeline],
    seed: int,
) -> np.ndarray:
    """A mask of the source's samples that the target's three best classifiers all get right.

    The classifiers are ranked on a quarter of the target's patients.
    """

    def answers(names: Sequence[str], rows: np.ndarray, asked: np.ndarray) -> np.ndarray:
        reducer = new_reducer()
        known = reducer.fit_transform(target[rows], labels[rows])
        fitted = (fit_classifier(name, known, labels[rows], seed) for name in names)
        return np.array([classifier.predict(reducer.transform(asked)) for classifier in fitted])

    held = validation_part(patients, labels.tolist(), seed)
    ranking = np.arange(len(CLASSIFIERS))
    if held.any():
        mistakes = (answers(CLASSIFIERS, ~held, target[held]) != labels[held]).sum(1)
        ranking = mistakes.argsort(kind="stable")
    judges = [CLASSIFIERS[index] for index in ranking[:_JUDGES]]
    return (answers(judges, np.ones_like(held), source) == source_labels).all(0)
