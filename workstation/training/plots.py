"""The plots of an evaluation."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, roc_curve

from workstation.domain.analysis import Label
from workstation.training.curves import Curves
from workstation.training.figures import Outcome, froc

_SCORE_BINS = 8


def plots(outcomes: Sequence[Outcome], curves: Curves) -> dict[str, Figure | str]:
    """Each plot by its title, or the reason why there is none."""
    malignant = np.array([o.truth == "malignant" for o in outcomes])
    scores = np.array([o.score for o in outcomes])
    mixed, one_kind = 0 < malignant.sum() < len(scores), "Needs malignant and other images."
    has_lesions = any(o.hits for o in outcomes)
    return {
        "ROC": _roc(malignant, scores) if mixed else one_kind,
        "FROC": _froc(outcomes) if has_lesions else "No lesions were searched for.",
        "Calibration": _calibration(malignant, scores) if mixed else one_kind,
        "Confusion matrix": _confusion(outcomes),
        "Training curves": _training(curves) if curves else "This model is not fitted in steps.",
    }


def _axes(x: str, y: str, diagonal: bool = False) -> tuple[Figure, Axes]:
    figure = Figure((3.9, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    if diagonal:
        axes.plot([0, 1], [0, 1], ":", color="grey")
    return figure, axes


def _roc(malignant: np.ndarray, scores: np.ndarray) -> Figure:
    figure, axes = _axes("1 − specificity", "Sensitivity", diagonal=True)
    axes.plot(*roc_curve(malignant, scores)[:2])
    return figure


def _froc(outcomes: Sequence[Outcome]) -> Figure:
    figure, axes = _axes("False marks an image", "Lesions found")
    rates = np.linspace(0, 4, 161).tolist()
    axes.plot(rates, froc(outcomes, rates))
    axes.set_ylim(0, 1.02)
    return figure


def _calibration(malignant: np.ndarray, scores: np.ndarray) -> Figure:
    figure, axes = _axes("Mean score", "Share that is malignant", diagonal=True)
    share, score = calibration_curve(
        malignant, scores.clip(0, 1), n_bins=_SCORE_BINS, strategy="quantile"
    )
    axes.plot(score, share, "o-")
    return figure


def _confusion(outcomes: Sequence[Outcome]) -> Figure:
    truths, answers = [o.truth for o in outcomes], [o.label or "no answer" for o in outcomes]
    order = [*map(str, Label), "no answer"]
    rows, columns = ([n for n in order if n in names] for names in (truths, truths + answers))
    counts = confusion_matrix(truths, answers, labels=order)
    counts = counts[np.ix_([order.index(n) for n in rows], [order.index(n) for n in columns])]
    figure, axes = _axes("Answer", "Truth")
    axes.imshow(counts, cmap="Blues", vmin=0, vmax=1.6 * counts.max())
    axes.set_xticks(range(len(columns)), columns)
    axes.set_yticks(range(len(rows)), rows)
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, count, ha="center", va="center")
    return figure


def _training(curves: Curves) -> Figure:
    figure, axes = _axes("Step", "")
    for name, values in curves.items():
        axes.plot(*zip(*sorted(values.items()), strict=True), ".-", label=name.replace("_", " "))
    axes.legend(frameon=False, fontsize="small")
    return figure
