"""The models as the Models page and `workstation models` describe them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workstation.analysis.card import Card
from workstation.analysis.catalogue import SHIPPED, Catalogue
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality

_FIGURES = {
    "auc": "AUC",
    "dice": "Dice overlap",
    "answered": "Images answered",
    "marked_sensitivity": "Lesions marked",
    "false_marks_per_image": "False marks an image",
}


@dataclass(frozen=True)
class Entry:
    card: Card
    shipped: bool
    in_use: bool


def list_models(catalogue: Catalogue) -> tuple[list[Entry], list[str]]:
    """The models by modality, and why any modality has none in use."""
    models, entries, problems = catalogue.models(), [], []
    for modality in Modality:
        try:
            chosen = catalogue.for_modality(modality).folder
        except WorkstationError as error:
            chosen = None
            problems.append(f"{modality.display_name}: {error}")
        entries += [
            Entry(model.card, model.folder.parent == SHIPPED.resolve(), model.folder == chosen)
            for model in models
            if model.card.modality == modality
        ]
    return entries, problems


def card_sections(card: Card) -> dict[str, str]:
    """What the card says, by heading, but for its figures."""
    data = [
        f"{each.get('name')}, {each.get('images')} images. {each.get('credit')}. "
        f"Licence: {each.get('licence')}."
        for each in card.data
    ]
    settings = [
        f"{name}={value}"
        for name, value in card.training.items()
        if value != "" and not isinstance(value, Mapping)
    ]
    sections = {
        "What it is": card.summary,
        "Limits": card.limits,
        "Scores": f"A finding is marked from {card.threshold:.2f}. {card.calibration}",
        "Learned from": "\n".join(data),
        "Recipe": ", ".join([card.recipe, *settings]),
    }
    return {heading: str(text).strip() for heading, text in sections.items() if text}


def figure_rows(figures: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each figure's name, and its value with the 95% interval."""
    return [(_figure_name(name), _figure_value(value)) for name, value in figures.items()]


def _figure_name(name: str) -> str:
    if name.startswith("sensitivity@"):
        return f"Lesions found at {name.partition('@')[2]} false/image"
    return _FIGURES.get(name, name.replace("_", " ").capitalize())


def _figure_value(value: object) -> str:
    match value:
        case [int() | float() as middle, int() | float() as low, int() | float() as high]:
            return f"{middle:.2f} ({low:.2f} to {high:.2f})"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
