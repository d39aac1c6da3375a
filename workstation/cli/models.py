"""`workstation models`."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from workstation.analysis.catalogue import Catalogue
from workstation.ui.models.listing import card_sections, figure_rows, list_models


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print each card as a line of JSON")
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("show", help="print a model's card").add_argument("model")
    add = actions.add_parser("add", help="copy a model folder in")
    add.add_argument("folder", type=Path)
    use = actions.add_parser("use", help="read a modality with this model, or model folder")
    use.add_argument("model")


def run(args: argparse.Namespace) -> int:
    catalogue = Catalogue()
    if args.action == "add":
        print(f"Added {catalogue.add(args.folder).card.title}")
    elif args.action == "use":
        card = catalogue.find(args.model).card
        catalogue.choose(card.modality, args.model)
        print(f"{card.modality.display_name} is now read by {card.title}")
    elif args.action == "show":
        card = catalogue.find(args.model).card
        if args.json:
            print(json.dumps(asdict(card)))
            return 0
        print(card.title)
        for heading, text in card_sections(card).items():
            print(f"\n{heading}\n{text}")
        for scope, figures in card.figures.items():
            print(f"\nMeasured on {scope}")
            print(*(f"{name:34}{value}" for name, value in figure_rows(figures)), sep="\n")
    else:
        _list(catalogue, args.json)
    return 0


def _list(catalogue: Catalogue, as_json: bool) -> None:
    entries, problems = list_models(catalogue)
    for entry in entries:
        card, state = entry.card, {"in_use": entry.in_use, "shipped": entry.shipped}
        line = f"{card.title:24}{card.modality:11}{'in use' * entry.in_use:8}{card.summary}"
        print(json.dumps(asdict(card) | state) if as_json else line)
    for problem in problems:
        print(problem, file=sys.stderr)
