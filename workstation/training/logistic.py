"""Logistic regression that starts from an opinion, and keeps it where the data say little."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from workstation.analysis.scores import sigmoid


def log_loss(logits: np.ndarray, truth: np.ndarray) -> float:
    return float(np.logaddexp(0, np.where(truth, -logits, logits)).sum())


def fit_logistic(
    design: np.ndarray,
    truth: np.ndarray,
    prior: np.ndarray | float = 0.0,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
) -> np.ndarray:
    """Weights to add to the `prior` logits, each expected to be about 1 in size.

    Scale a column to say how much it may count. Few rows, or only one class, are no error.
    """

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = prior + design @ weights
        slope = design.T @ (sigmoid(logits) - truth) + weights
        return log_loss(logits, truth) + weights @ weights / 2, slope

    return minimize(cost, np.zeros(design.shape[1]), method="L-BFGS-B", jac=True, bounds=bounds).x
