"""Writing a published recipe's model folder."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from workstation.analysis.card import Card, Stage, digest, write_card
from workstation.analysis.catalogue import shipped
from workstation.analysis.published.patch_classifier import HEAD
from workstation.domain.errors import UnsupportedError
from workstation.domain.image import Modality
from workstation.training.credits import credits_for
from workstation.training.datasets import Case
from workstation.training.published.export import learner_graph
from workstation.training.published.learner import Learner
from workstation.training.published.networks import NETWORKS, network_graph
from workstation.training.recipes import RECIPES, Options

_LIMITS = "A published method, kept for comparison. It knows only the kinds of lesion in its data."


def new_card(recipe: str, modality: Modality, detector: Stage, classifier: Stage) -> Card:
    summary = f"The published method {recipe}: {RECIPES[recipe].summary}."
    return Card(recipe, "", modality, recipe, detector, classifier, summary, _LIMITS)


def finish(out: Path, card: Card, cases: Sequence[Case], options: Options) -> None:
    """Write the card. Its version comes from the weights, so two models never share a title."""
    data = tuple(asdict(credit) for credit in credits_for(cases))
    card = replace(card, data=data, training={"seed": options.seed, **options.settings})
    card = write_card(out, card)
    write_card(out, replace(card, version=digest(repr(card).encode())[:8]))


def save_learner(
    recipe: str, learner: Learner, modality: Modality, lesions: bool, out: Path
) -> Card:
    """Write the graphs of a recipe that only classifies, and give the card that names them."""
    (out / HEAD).write_bytes(learner_graph(learner).SerializeToString())
    for name in learner.encoders.keys() & NETWORKS:
        shutil.copyfile(network_graph(name), out / f"{name}.onnx")
    settings = {"features": [*learner.encoders], "classes": learner.classes, "lesions": lesions}
    card = new_card(recipe, modality, Stage("default"), Stage("patch", settings))
    with suppress(UnsupportedError):  # reading will say that the default is not installed
        default = shipped(modality).card
        return replace(card, threshold=default.threshold, limits=f"{_LIMITS} {default.limits}")
    return card
