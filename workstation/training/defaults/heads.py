"""Fitting the lesion classifier's heads, on what the detectors said of images they never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeCV

from workstation.analysis.lesions import Heads
from workstation.analysis.stages import Maps, Spot
from workstation.training.defaults.probes import principal_axes, probe, with_bias
from workstation.training.defaults.samples import Sample, Trait
from workstation.training.logistic import fit_logistic

_DIMENSIONS = 126
_PROBE_STRENGTH = 1.0


@dataclass(frozen=True, eq=False)
class Looks:
    """The encoder's views of one sample."""

    sample: Sample
    overview: np.ndarray
    lesions: np.ndarray  # close-ups of its lesions of known pathology, under varied scanners
    malignant: np.ndarray


@dataclass(frozen=True, eq=False)
class Trial:
    """What a detector that did not learn from a sample found in it."""

    sample: Sample
    maps: Maps
    spots: Sequence[Spot]
    close: np.ndarray
    views: np.ndarray
    hits: Sequence[int | None]  # the lesion in whose box each spot lies


def fit_heads(looks: Sequence[Looks], trials: Sequence[Trial], traits: Sequence[Trait]) -> Heads:
    rows = [(trial, index) for trial in trials for index in range(len(trial.spots))]
    lesions = np.array([view for each in looks for view in each.lesions])
    width = lesions.shape[1]
    close = np.array([trial.close[index] for trial, index in rows]).reshape(-1, width)
    views = np.array([trial.views[index] for trial, index in rows]).reshape(-1, 1 + len(traits))
    folds = np.array([trial.sample.case.fold for trial, _ in rows], str)
    centre, axes = principal_axes(np.concatenate([lesions, close]), _DIMENSIONS)
    reduced = (close - centre) @ axes

    real = np.array([trial.hits[index] is not None for trial, index in rows], bool)
    lesion = _stack((reduced, real, folds), (reduced, real, folds), views, {0: 1.0})

    taught = (
        (lesions - centre) @ axes,
        np.concatenate([each.malignant for each in looks]),
        np.array([each.sample.case.fold for each in looks for _ in each.lesions]),
    )
    pathology = np.array([_truth(trial, index, traits[0]) for trial, index in rows], float)
    known = ~np.isnan(pathology)
    judged = (reduced[known], pathology[known] > 0, folds[known])
    malignancy = _stack(taught, judged, views[known], {1: 0.4, 2: 0.3}, probe_share=0.3)
    return Heads(centre, axes, lesion, malignancy, _density(looks))


def _stack(
    taught: tuple[np.ndarray, np.ndarray, np.ndarray],
    judged: tuple[np.ndarray, np.ndarray, np.ndarray],
    views: np.ndarray,
    shares: Mapping[int, float],
    probe_share: float = 0.0,
) -> np.ndarray:
    """Weigh a probe on close-ups against columns of the detector's view, starting from `shares`.

    `taught` and `judged` are (reduced close-ups, truth, folds). Each judged row is scored by a
    probe that did not see its fold, so the final logit is calibrated on unseen patients.
    """
    (inputs, labels, parts), (reduced, truth, folds) = taught, judged
    unseen = np.zeros(len(truth))
    for fold in set(folds):
        weights = probe(inputs[parts != fold], labels[parts != fold], _PROBE_STRENGTH)
        unseen[folds == fold] = with_bias(reduced[folds == fold]) @ weights
    design = with_bias(np.column_stack([unseen, views[:, list(shares)]]))
    start = np.array([probe_share, *shares.values(), 0])
    scale = np.append(np.full(len(start) - 1, 0.2), 2.0)
    mix = start + scale * fit_logistic(design * scale, truth, design @ start)
    weights = mix[0] * probe(inputs, labels, _PROBE_STRENGTH)
    on_view = np.zeros(views.shape[1])
    on_view[list(shares)] = mix[1:-1]
    return np.concatenate([weights[:-1], on_view, [weights[-1] + mix[-1]]])


def _truth(trial: Trial, spot: int, trait: Trait) -> float | None:
    case, hit = trial.sample.case, trial.hits[spot]
    return None if hit is None else trait.read(case, case.lesions[hit])


def descriptors(
    trials: Sequence[Trial], traits: Sequence[Trait]
) -> tuple[dict[str, dict[str, int]], dict[str, Any]]:
    """The descriptors whose suggestions beat the commonest term, and those accuracies."""
    columns: dict[str, dict[str, int]] = {}
    for column, trait in enumerate(traits, 1):
        name, _, term = trait.name.partition(":")
        if term:
            columns.setdefault(name, {})[term] = column
    kept, accuracies = {}, {}
    for name, terms in columns.items():
        truths, choices = [], []
        for trial in trials:
            for spot in range(len(trial.spots)):
                truth = [bool(_truth(trial, spot, traits[at - 1])) for at in terms.values()]
                if any(truth):
                    truths.append(truth)
                    choices.append(truth[trial.views[spot, list(terms.values())].argmax()])
        if truths:
            right, commonest = float(np.mean(choices)), float(np.mean(truths, axis=0).max())
            accuracies[name] = {"suggested": round(right, 3), "commonest": round(commonest, 3)}
            if right > commonest:
                kept[name] = terms
    return kept, accuracies


def density_grade(sample: Sample) -> int | None:
    grade = sample.case.columns.get("density", "").lower()
    return dict(zip("1234abcd", [0, 1, 2, 3] * 2, strict=True)).get(grade)


def _density(looks: Sequence[Looks]) -> np.ndarray:
    graded = [each for each in looks if density_grade(each.sample) is not None]
    if len(graded) < 50:
        return np.zeros(0)
    overviews = np.array([each.overview for each in graded])
    grades = np.array([density_grade(each.sample) for each in graded])
    ridge = RidgeCV(np.geomspace(100, 1e4, 5)).fit(overviews, grades)
    return np.append(ridge.coef_, ridge.intercept_)
