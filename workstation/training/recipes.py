"""The table of recipes, and the options that each is given.

A recipe is a module with `train(cases, out, options)`, which writes a model folder. It may have:

- `SETTINGS`: the defaults of its settings.
- `predict(training, held_out, options)`: one fold's analyses, without making a model.
- `ablate(training, held_out, options)`: the same for each of several variants, by their names.
- `examples(cases, options)`: what cross-validation scores, where that is not whole images.
"""

import importlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality


@dataclass(frozen=True)
class Recipe:
    module: str
    summary: str


RECIPES = {
    "mg-mass": Recipe("workstation.training.defaults.mg_mass", "the mammography default"),
    "us-lesion": Recipe("workstation.training.defaults.us_lesion", "the ultrasound default"),
    "histology": Recipe("workstation.training.defaults.histology", "the histology default"),
    "ascix": Recipe("workstation.training.published.ascix", "cascade segments, small networks"),
    "rmd": Recipe("workstation.training.published.rmd", "a pair of features, MvERGS and DCA"),
    "hybrid": Recipe("workstation.training.published.hybrid", "joined CNN features and mRMR"),
    "residual-cnn": Recipe("workstation.training.published.residual", "a CNN from scratch"),
}


@dataclass(frozen=True)
class Options:
    settings: Mapping[str, Any]
    modality: Modality | None = None
    seed: int = 0
    jobs: int = 1
    work: Path = Path()  # for checkpoints: the same folder whenever the same run is repeated


def load_recipe(name: str) -> ModuleType:
    if name not in RECIPES:
        raise WorkstationError(f"No recipe is named '{name}'. Choose from {', '.join(RECIPES)}.")
    return importlib.import_module(RECIPES[name].module)


def read_settings(defaults: Mapping[str, Any], assignments: Sequence[str]) -> dict[str, Any]:
    """The defaults with each NAME=VALUE applied, in the default's type."""
    settings = dict(defaults)
    for assignment in assignments:
        name, _, text = assignment.partition("=")
        if name not in defaults:
            listing = ", ".join(f"{key}={value}" for key, value in defaults.items()) or "none"
            problem = "" if name == "help" else f"No setting is named '{name}'. "
            raise WorkstationError(f"{problem}The settings are: {listing}")
        try:
            settings[name] = _parse(text, type(defaults[name]))
        except (KeyError, ValueError):
            raise WorkstationError(
                f"'{text}' is no value for {name}, whose default is {defaults[name]}"
            ) from None
    return settings


def _parse(text: str, kind: type) -> Any:
    if kind is bool:
        return {"true": True, "yes": True, "false": False, "no": False}[text.lower()]
    value = kind(text)
    if kind is not str and not 0 <= value < math.inf:
        raise ValueError(text)
    return value
