"""`workstation train`."""

import argparse
from pathlib import Path

from workstation import parallel
from workstation.cli.training_options import add_training_options, recipe_options, train_extra


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE")
    add_training_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--replace", action="store_true", help="replace the model that is in DIR")


def run(args: argparse.Namespace) -> int:
    from workstation.training.runs import gather, train_model

    with train_extra(), parallel.workers(scheduler=args.scheduler):
        options = recipe_options(args.recipe, args)
        train_model(args.recipe, gather(args.sets), args.output, options, args.replace)
    print(f"Wrote the model to {args.output}")
    return 0
