"""What `train` and `evaluate` share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import joblib

from workstation import parallel
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.training.recipes import RECIPES, Options, load_recipe, read_settings

_EXTRA = {"torch", "torchvision", "timm", "xgboost", "matplotlib", "jinja2"}


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "recipes:\n" + "\n".join(f"  {n:14}{r.summary}" for n, r in RECIPES.items())
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET", help="a labelled folder")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        dest="assignments",
        metavar="NAME=VALUE",
        help="change one of the recipe's settings; `--set help` lists them",
    )
    parser.add_argument(
        "--modality", type=Modality, choices=Modality, help="where the images do not say"
    )
    parser.add_argument("--seed", type=_whole_number, default=0)
    parallel.add_options(parser)


def _whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 0 to 2^31")
    return int(text)


def threads(args: argparse.Namespace) -> int:
    return int(args.jobs if (args.jobs or -1) > 0 else joblib.cpu_count())


def recipe_options(recipe: str, args: argparse.Namespace) -> Options:
    settings = read_settings(getattr(load_recipe(recipe), "SETTINGS", {}), args.assignments)
    return Options(settings, args.modality, args.seed, threads(args))


@contextmanager
def train_extra() -> Iterator[None]:
    """Turns a missing training library into the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").split(".")[0]
        if package not in _EXTRA and "onnx" not in package:
            raise
        raise WorkstationError(
            f"This needs {package}, from the train extra. In the project's folder, run:\n"
            '  pip install ".[train]"'
        ) from error
