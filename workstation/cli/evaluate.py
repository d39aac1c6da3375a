"""`workstation evaluate`."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from workstation import parallel
from workstation.cli.training_options import (
    add_training_options,
    recipe_options,
    threads,
    train_extra,
)
from workstation.domain.errors import WorkstationError
from workstation.training.recipes import RECIPES

if TYPE_CHECKING:
    from workstation.training.evaluation import Evaluation


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "subject",
        metavar="MODEL|RECIPE",
        help="a model's name or folder, or a recipe; a name that is both means the model "
        "where the sets have a fold 'test'",
    )
    add_training_options(parser)
    parser.add_argument("--fold", help="judge on this fold only, or on 'all'")
    parser.add_argument(
        "--split",
        choices=("patient", "image"),
        default="patient",
        help="'image' deals images at random, to show how much that leaks",
    )
    parser.add_argument("--ablation", action="store_true", help="compare a recipe's stages")
    parser.add_argument("-o", "--html", type=Path, metavar="PAGE", help="write an HTML page")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--write-card", action="store_true", help="put them in the model's card")


def run(args: argparse.Namespace) -> int:
    from workstation.training.summary import as_text, tables

    with train_extra(), parallel.workers(scheduler=args.scheduler):
        if args.html:  # before the long work, so that a missing library or folder costs nothing
            from workstation.training.page import write_page

            args.html.parent.mkdir(parents=True, exist_ok=True)
        evaluation = _evaluate(args)
    if args.json:
        print(json.dumps(_as_json(evaluation)))
    else:
        print(f"{evaluation.subject} on {evaluation.scope}: {evaluation.size}")
        print(*evaluation.notes, *map(as_text, tables(evaluation)), sep="\n\n")
    if args.html:
        write_page(evaluation, args.html)
    return 0


def _evaluate(args: argparse.Namespace) -> "Evaluation":
    from workstation.analysis.card import write_card
    from workstation.analysis.catalogue import DEFAULTS, Catalogue
    from workstation.training.datasets import TEST_FOLD
    from workstation.training.evaluation import cross_validate, evaluate_model
    from workstation.training.runs import gather

    cases, by_image = gather(args.sets), args.split == "image"
    for_recipe = args.assignments or args.ablation or by_image
    tested = args.subject in DEFAULTS.values() and any(case.fold == TEST_FOLD for case in cases)
    if args.subject in RECIPES and (for_recipe or not tested):
        if args.write_card:
            raise WorkstationError("A recipe has no card. Give --write-card a model's folder.")
        options = recipe_options(args.subject, args)
        return cross_validate(args.subject, cases, options, args.fold, by_image, args.ablation)
    model = Catalogue().find(args.subject)
    if for_recipe:
        raise WorkstationError("--set, --split and --ablation are for a recipe, not a model")
    evaluation = evaluate_model(model, cases, args.fold, threads(args))
    if args.write_card:
        measured = {evaluation.scope: _rounded(evaluation)[""]}
        write_card(model.folder, replace(model.card, figures={**model.card.figures, **measured}))
    return evaluation


def _rounded(evaluation: "Evaluation") -> dict[str, dict[str, list[float]]]:
    return {
        variant: {name: [round(part, 4) for part in value] for name, value in figures.items()}
        for variant, figures in evaluation.figures.items()
    }


def _as_json(evaluation: "Evaluation") -> dict[str, object]:
    variants = _rounded(evaluation)
    about = {name: getattr(evaluation, name) for name in ("subject", "scope", "size", "notes")}
    return about | ({"figures": variants[""]} if "" in variants else {"variants": variants})
