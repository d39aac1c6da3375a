"""The recipe `us-lesion`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from workstation.analysis.card import Card, Stage
from workstation.domain.analysis import Label
from workstation.domain.image import Modality
from workstation.training.datasets import Case
from workstation.training.defaults import scans
from workstation.training.defaults.lesion_model import (
    Answers,
    Member,
    Phase,
    Plan,
    train_lesion_model,
)
from workstation.training.recipes import Options

SETTINGS = {"version": "local", "effort": 1.0, "members": 5, "pretrained": True}

_CARD = Card(
    "us-lesion",
    "",
    Modality.US,
    "us-lesion",
    Stage("dense"),
    summary="Outlines lesions on B-mode breast ultrasound, and estimates their malignancy.",
    limits=(
        "Reads single B-mode frames of the breast. It does not read Doppler, elastography or the "
        "axilla, and it learned from few normal scans."
    ),
)
MEMBER = Member(
    "convnext_atto.d2_in1k", [Phase(scans.batch, 1200, 3e-4)], [(scans.SCALE, []), (0.58, [1])]
)
_MISS_COST = 2  # a point of sensitivity is worth two of specificity


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    plan = Plan(
        _CARD,
        [MEMBER] * max(1, options.settings["members"]),
        scans.TRAITS,
        scans.STRIDE,
        scans.FLATTEN,
        patches=12,
        familiar=(0.85, 0.815),
        other_scanner=scans.other_scanner,
        choose_threshold=_threshold,
    )
    train_lesion_model(plan, cases, out, options)


def _threshold(answers: Answers) -> float:
    """Parts scans with a lesion from normal ones, whatever their shares in the set."""
    normal = np.array([case.label is Label.NORMAL for case, _ in answers])
    if normal.all() or not normal.any():
        return 0.5
    best = np.array([max((c.score for c in each.candidates), default=0) for _, each in answers])
    cuts = np.arange(0.2, 0.9, 0.01)
    marked = 0.5 + 0.5 * np.tanh((best - cuts[:, None]) / 0.05)
    worth = np.where(normal, -1 / normal.sum(), _MISS_COST / (~normal).sum())
    return round(float(cuts[(marked @ worth).argmax()]), 2)
