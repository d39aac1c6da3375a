"""The recipe `mg-mass`."""

from collections.abc import Sequence
from pathlib import Path

from workstation.analysis.card import Card, Stage
from workstation.domain.image import Modality
from workstation.training.datasets import Case
from workstation.training.defaults import mammograms
from workstation.training.defaults.lesion_model import Answers, Member, Plan, train_lesion_model
from workstation.training.figures import judge
from workstation.training.recipes import Options

SETTINGS = {"version": "local", "effort": 1.0, "members": 2, "pretrained": True}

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
_MEMBERS = (
    Member("convnext_atto.d2_in1k", 2400, 4e-4, [(1.0, []), (0.75, [0])]),
    Member("convnext_pico.d1_in1k", 2800, 3e-4, [(0.9, [0])]),
)
# Normal mammograms may get half a false mark each; the rest is room for another scanner.
_FALSE_MARKS = 0.35


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    plan = Plan(
        _CARD,
        _MEMBERS[: max(1, options.settings["members"])],
        mammograms.TRAITS,
        mammograms.STRIDE,
        mammograms.FLATTEN,
        patches=8,
        familiar=(0.87, 0.83),
        batch=mammograms.batch,
        other_scanner=mammograms.other_scanner,
        choose_threshold=_threshold,
    )
    train_lesion_model(plan, cases, out, options)


def _threshold(answers: Answers) -> float:
    strays = sorted((score for pair in answers for score in judge(*pair).strays), reverse=True)
    allowed = int(_FALSE_MARKS * len(answers))
    return round(strays[allowed], 2) if allowed < len(strays) else 0.5
