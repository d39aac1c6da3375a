"""Probabilities and their logits."""

import numpy as np
from numpy.typing import ArrayLike


def sigmoid(logits: ArrayLike) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(np.asarray(logits) / 2)


def logit(probabilities: ArrayLike) -> np.ndarray:
    bounded = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))
