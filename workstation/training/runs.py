"""Training a model folder from a recipe."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workstation.analysis.card import CARD
from workstation.domain.errors import WorkstationError
from workstation.training.cache import stamp, work_folder
from workstation.training.curves import CURVES
from workstation.training.datasets import TEST_FOLD, Case, load_set
from workstation.training.pictures import stated_modality
from workstation.training.recipes import Options, load_recipe


def gather(paths: Sequence[Path]) -> list[Case]:
    """The cases of every set. A set named twice counts once."""
    sets = {labelled.root: labelled for labelled in map(load_set, paths)}
    return [case for labelled in sets.values() for case in labelled.cases]


def train_model(
    name: str, cases: Sequence[Case], out: Path, options: Options, overwrite: bool = False
) -> None:
    """`out` appears whole or not at all. No image of fold "test" is opened."""
    recipe, out = load_recipe(name), out.resolve()
    if out.exists() and any(out.iterdir()) and not (overwrite and (out / CARD).is_file()):
        hint = ", or pass --replace" if (out / CARD).is_file() else ""
        raise WorkstationError(f"{out} is not empty. Choose another folder{hint}.")
    cases = [case for case in cases if case.fold != TEST_FOLD]
    if not cases:
        raise WorkstationError("Every image is in fold 'test', which is never trained on")
    options = replace(options, modality=options.modality or stated_modality(cases))
    out.parent.mkdir(parents=True, exist_ok=True)
    run = name, cases, [stamp(case.path) for case in cases], replace(options, jobs=1)
    with (
        work_folder(run) as work,
        tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as beside,
    ):
        staged = Path(beside, out.name)
        staged.mkdir()
        recipe.train(cases, staged, replace(options, work=work))
        if (work / CURVES).exists():
            shutil.copy(work / CURVES, staged)
        if out.exists():
            out.rename(Path(beside, f"{out.name}.old"))
        staged.rename(out)
