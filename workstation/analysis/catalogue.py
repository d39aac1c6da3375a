"""The shipped and the user's own models, and which one reads each modality."""

import functools
import json
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from workstation import paths
from workstation.analysis.card import CARD, Card
from workstation.analysis.model import Model
from workstation.analysis.stages import Detector
from workstation.domain.errors import UnsupportedError, WorkstationError
from workstation.domain.image import Modality

SHIPPED = paths.RESOURCES / "models"
DEFAULTS = {Modality.MG: "mg-mass", Modality.US: "us-lesion", Modality.HISTOLOGY: "histology"}


def load(folder: Path) -> Model:
    """One Model a folder, so that its graphs are loaded once; a changed card is read again."""
    card = folder / CARD
    return _load(folder.resolve(), card.stat().st_mtime_ns if card.is_file() else 0)


@functools.lru_cache(maxsize=8)
def _load(folder: Path, _changed: int) -> Model:
    return Model(folder)


def shipped(modality: Modality) -> Model:
    if not (SHIPPED / DEFAULTS[modality] / CARD).is_file():
        raise UnsupportedError(f"No model for {modality.display_name.lower()} is installed")
    return load(SHIPPED / DEFAULTS[modality])


def default_detector(model: Model, _settings: Mapping[str, Any]) -> Detector:
    """The stage of a recipe that only classifies."""
    return shipped(model.card.modality).stages()[0]


class Catalogue:
    def __init__(self, local_folder: Path | None = None) -> None:
        self.local_folder = local_folder or paths.home() / "models"
        self._choices = self.local_folder / "chosen.json"

    def models(self) -> list[Model]:
        """Shipped ones first. A damaged folder is left out here, and fails when it is chosen."""
        found = []
        for root in (SHIPPED, self.local_folder):
            for card in sorted(root.glob(f"[!.]*/{CARD}")):
                with suppress(WorkstationError):
                    found.append(load(card.parent))
        return found

    def cards(self) -> list[Card]:
        return [model.card for model in self.models()]

    def find(self, name_or_folder: str | Path) -> Model:
        """By folder, by title ("mg-mass 1"), or by a name that only one model has."""
        wanted = str(name_or_folder)
        if (Path(wanted) / CARD).is_file():
            return load(Path(wanted))
        models = self.models()
        matches = [model for model in models if wanted in (model.card.title, model.card.name)]
        if len(matches) != 1:
            titles = ", ".join(model.card.title for model in matches or models)
            problem = "Several models have the name" if matches else "No model or model folder"
            raise WorkstationError(f"{problem} “{wanted}”. Choose from: {titles}")
        return matches[0]

    def for_modality(self, modality: Modality) -> Model:
        chosen = self._chosen().get(modality)
        return self.find(chosen) if chosen else shipped(modality)

    def choose(self, modality: Modality, name: str) -> None:
        """Set a modality's model, by title or name. Choosing the shipped one follows upgrades."""
        model = self.find(name)
        if model.card.modality != modality:
            raise WorkstationError(f"{model.card.title} is not for {modality.display_name.lower()}")
        choices = self._chosen() | {modality.value: model.card.title}
        if model.folder.parent == SHIPPED.resolve():
            del choices[modality]
        elif model.folder.parent != self.local_folder.resolve():
            self.add(model.folder)
        self._make_folder()
        partial = self._choices.with_suffix(".partial")
        partial.write_text(json.dumps(choices), encoding="utf-8")
        partial.replace(self._choices)

    def add(self, folder: Path) -> Model:
        """Copy a model in, once it has loaded. Findings cite titles, so none is ever reused."""
        source = Model(folder)
        source.stages()
        for known in self.models():
            if known.card == source.card:
                return known
            if known.card.title == source.card.title:
                raise WorkstationError(
                    f"Another model is already called {source.card.title}. "
                    f"Change the name or the version in {folder / CARD}"
                )
        self._make_folder()
        staging = Path(tempfile.mkdtemp(prefix=f".{source.card.name}-", dir=self.local_folder))
        try:
            copy_model(source, staging)
            return load(staging.rename(staging.with_name(staging.name[1:])))
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _chosen(self) -> dict[str, str]:
        return json.loads(self._choices.read_bytes()) if self._choices.exists() else {}

    def _make_folder(self) -> None:
        self.local_folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.local_folder.mkdir(exist_ok=True)


def copy_model(model: Model, target: Path) -> None:
    for name in model.card.files:
        (target / name).write_bytes(model.read(name))
    shutil.copyfile(model.folder / CARD, target / CARD)
