"""Labels, answers and settings, as every published recipe handles them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from workstation.analysis.published.verdicts import verdict
from workstation.domain.analysis import Analysis, Status
from workstation.domain.errors import WorkstationError
from workstation.training.datasets import Case


def coded_labels(cases: Iterable[Case]) -> tuple[list[str], np.ndarray]:
    """The classes that occur, and each case's index among them."""
    classes, codes = np.unique([case.label.value for case in cases], return_inverse=True)
    if len(classes) < 2:
        raise WorkstationError(
            "Training needs examples of two classes or more, in every fold's training part; "
            f"it was given {f'only {classes[0]} ones' if len(classes) else 'none'}."
        )
    return classes.tolist(), codes


def as_analyses(
    asked: Sequence[Case], read: Iterable[Case], probabilities: np.ndarray, classes: Sequence[str]
) -> list[Analysis]:
    """An analysis for each case that was asked about; only those in `read` have an answer."""
    answers = {}
    for case, chances in zip(read, probabilities, strict=True):
        label, score = verdict(chances, classes)
        answers[case] = Analysis(Status.OK, label=label, score=score)
    return [answers.get(case, Analysis(Status.UNSUPPORTED)) for case in asked]


def chosen(settings: Mapping[str, Any], name: str, choices: Sequence[str]) -> str:
    if settings[name] not in choices:
        raise WorkstationError(f"{name} is '{settings[name]}'. Choose from {', '.join(choices)}.")
    return str(settings[name])


def at_least(settings: Mapping[str, Any], **limits: float) -> None:
    for name, least in limits.items():
        if settings[name] < least:
            raise WorkstationError(f"{name} is {settings[name]}, and must be {least} or more.")
