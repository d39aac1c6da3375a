"""Learning from the database, and switching between a model and its adapted versions."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from workstation.analysis.card import write_card
from workstation.analysis.catalogue import Catalogue, copy_model, shipped
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.records.database import Database

if TYPE_CHECKING:
    from workstation.training.learning.lesson import Lesson

_LOCAL = "+local."
_PREVIOUS = "adapted_from"
_ADAPTED = "Adapted scores follow the share of accepted findings in this database."


def learn(db: Database, catalogue: Catalogue, modality: Modality) -> "Lesson":
    """Nothing is stored, and the model in use stays, until `switch`."""
    from workstation.training.learning.examples import Examples
    from workstation.training.learning.lesson import teach

    card = catalogue.for_modality(modality).card
    if not card.embedding:
        raise WorkstationError(f"{card.title} stores no embeddings, so it cannot be adapted.")
    return teach(Examples.stored(db, card), card)


def switch(catalogue: Catalogue, lesson: "Lesson") -> str:
    """Store the candidate as a new version and read with it from now on. Returns its title."""
    card = lesson.candidate
    current = catalogue.for_modality(card.modality)
    if not lesson.offered:
        raise WorkstationError(lesson.verdict)
    if current.card.title != card.title:
        raise WorkstationError(f"The model is no longer {card.title}. Learn again.")
    base = card.version.partition(_LOCAL)[0]
    taken = (other.version.partition(_LOCAL)[2] for other in catalogue.cards())
    number = 1 + max((int(suffix) for suffix in taken if suffix.isdecimal()), default=0)
    adapted = replace(
        card,
        version=f"{base}{_LOCAL}{number}",
        summary=f"{card.name} {base}, adapted to the decisions made here. {lesson}",
        calibration=_ADAPTED if card.adapters else card.calibration,
        training={**card.training, _PREVIOUS: card.title},
        figures={},  # they were measured on the model as it was trained
    )
    with tempfile.TemporaryDirectory() as scratch:
        copy_model(current, Path(scratch))
        write_card(Path(scratch), adapted)
        catalogue.add(Path(scratch))
    catalogue.choose(card.modality, adapted.title)
    return adapted.title


def previous(catalogue: Catalogue, modality: Modality) -> str:
    """The model that the one in use was adapted from, or the shipped one if that has gone."""
    title = catalogue.for_modality(modality).card.training.get(_PREVIOUS, "")
    if title and title not in [card.title for card in catalogue.cards()]:
        return shipped(modality).card.title
    return str(title)


def switch_back(catalogue: Catalogue, modality: Modality) -> str:
    if not (title := previous(catalogue, modality)):
        raise WorkstationError("The model in use is not an adapted one.")
    catalogue.choose(modality, title)
    return title
