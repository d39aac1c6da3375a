"""Corrections that a model has learned from a reader's decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workstation.analysis.scores import logit, sigmoid
from workstation.analysis.stages import Opinion


@dataclass(frozen=True)
class Adapter:
    """new logit = gain * the base model's logit + weights . embedding + bias"""

    gain: float
    weights: Sequence[float]
    bias: float

    def __call__(self, score: ArrayLike, embedding: np.ndarray) -> np.ndarray:
        return sigmoid(self.gain * logit(score) + embedding @ self.weights + self.bias)


def adapt(opinion: Opinion, adapters: Mapping[str, Mapping[str, Any]]) -> Opinion:
    """Apply a card's `adapters`, whose keys are "score" and "malignancy"."""
    changed: dict[str, Any] = {
        name: float(Adapter(**fields)(getattr(opinion, name), opinion.embedding))
        for name, fields in adapters.items()
        if opinion.embedding is not None and getattr(opinion, name) is not None
    }
    return replace(opinion, **changed)
