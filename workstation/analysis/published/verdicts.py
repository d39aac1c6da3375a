"""From class probabilities to what an analysis states."""

from collections.abc import Sequence

import numpy as np

from workstation.domain.analysis import Label


def verdict(probabilities: np.ndarray, classes: Sequence[str]) -> tuple[Label, float]:
    """The likeliest class, and the chance of malignancy."""
    if not np.isfinite(probabilities).all():  # it would read as the first class
        raise ArithmeticError("The model gave values that are not numbers")
    malignant = np.clip(probabilities @ np.equal(classes, "malignant"), 0, 1)
    return Label(classes[int(probabilities.argmax())]), float(malignant)


def malignancy(probabilities: np.ndarray, classes: Sequence[str]) -> float:
    """The chance of malignancy, given that there is a lesion."""
    lesion = float(probabilities @ np.not_equal(classes, "normal"))
    return min(1.0, verdict(probabilities, classes)[1] / max(lesion, 1e-6))
