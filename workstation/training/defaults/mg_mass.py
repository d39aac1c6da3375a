"""The recipe `mg-mass`."""

from collections.abc import Sequence
from pathlib import Path

from workstation.analysis.card import Card, Stage
from workstation.domain.analysis import Label
from workstation.domain.image import Modality
from workstation.training.datasets import Case
from workstation.training.defaults import mammograms
from workstation.training.defaults.erasing import without_masses
from workstation.training.defaults.lesion_model import (
    Answers,
    Member,
    Phase,
    Plan,
    train_lesion_model,
)
from workstation.training.recipes import Options

SETTINGS = {"version": "local", "effort": 1.0, "members": 3, "pretrained": True}

_CARD = Card(
    "mg-mass",
    "",
    Modality.MG,
    "mg-mass",
    Stage("dense"),
    summary="Finds masses on 2D mammograms, and estimates their malignancy and the density.",
    limits=(
        "Looks for masses only: it does not look for calcifications. It learned from scanned film, "
        "and its accuracy on digital mammograms has not been measured."
    ),
)
MEMBERS = (
    Member(
        "convnext_atto.d2_in1k",
        [Phase(mammograms.batch, 2400, 4e-4), Phase(mammograms.batch_with_normals, 1100, 2e-4)],
        [(1.0, []), (0.75, [0])],
    ),
    Member(
        "convnext_pico.d1_in1k",
        [Phase(mammograms.batch, 2800, 3e-4), Phase(mammograms.batch_with_normals, 900, 1.5e-4)],
        [(0.9, [0])],
    ),
    Member(
        "convnext_tiny.fb_in22k",
        [Phase(mammograms.batch, 2300, 2.5e-4), Phase(mammograms.batch_with_normals, 1100, 1.2e-4)],
        [(1.0, []), (0.8, [0])],
        stages=3,
    ),
)
# Normal mammograms may get half a false mark each; the rest is room for another scanner.
_FALSE_MARKS = 0.35


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    plan = Plan(
        _CARD,
        MEMBERS[: max(1, options.settings["members"])],
        mammograms.TRAITS,
        mammograms.STRIDE,
        mammograms.FLATTEN,
        patches=8,
        familiar=(0.87, 0.83),
        other_scanner=mammograms.other_scanner,
        choose_threshold=_threshold,
        make_normal=without_masses,
    )
    train_lesion_model(plan, cases, out, options)


def _threshold(answers: Answers) -> float:
    normal = [analysis for case, analysis in answers if case.label is Label.NORMAL]
    scores = sorted((each.score for image in normal for each in image.candidates), reverse=True)
    allowed = int(_FALSE_MARKS * len(normal))
    return round(scores[allowed], 2) if allowed < len(scores) else 0.5
