"""Replay a set's published labels as a reader's decisions, for a model not trained on that set.

    python -m benchmarks.replay MODEL SET --plot OUT.png

The simulated reader takes patients in random order. It accepts the best candidate inside each
published lesion, draws a lesion that has none, and rejects every other mark. After so many
decisions "Learn from my decisions" runs, and the patients not yet read judge the result.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from workstation.analysis.card import Card
from workstation.analysis.catalogue import Catalogue
from workstation.analysis.model import Model
from workstation.analysis.pipeline import analyse, classify_outline
from workstation.domain.analysis import Label, Status
from workstation.domain.errors import UnsupportedError
from workstation.domain.geometry import Grid, Outline
from workstation.imaging.regions import trace
from workstation.training.cache import remembered, stamp
from workstation.training.datasets import Case, Lesion, load_set, read_mask
from workstation.training.learning.examples import Examples
from workstation.training.learning.lesson import TooFewError, teach
from workstation.training.learning.marking import false_marks_to_find, marks
from workstation.training.pictures import picture_of

COLUMNS = {
    "taught": "Enough to learn",
    "offered": "Offered",
    "random": "Offered after coin tosses",
    "shuffled": "after shuffled decisions",
    "false before": "False marks an image at equal sensitivity, before",
    "false after": "after",
    "found before": "Sensitivity in use, before",
    "found in use": "after",
    "marks before": "False marks an image in use, before",
    "marks in use": "after",
}
Reading = list[tuple[np.ndarray, bool, bool, bool, float]]  # the columns of Examples, but patient


def _outline(lesion: Lesion) -> Outline:
    if lesion.mask and (ring := trace(mask := read_mask(lesion.mask), Grid.over(mask.shape))):
        return ring
    turn = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = (np.column_stack([np.cos(turn), np.sin(turn)]) + 1) / 2
    return Outline.of(circle * (lesion.w, lesion.h) + (lesion.x, lesion.y))


def read(case: Case, model: Model) -> Reading | None:
    """None where the model gives no answer, so that there is nothing to decide."""
    picture = picture_of(case, model.card.modality)
    analysis = analyse(picture, model)
    if analysis.status is not Status.OK:
        return None
    rows, strays = [], list(analysis.candidates)
    for lesion in case.lesions:
        right, bottom = lesion.x + lesion.w, lesion.y + lesion.h
        hits = [
            c
            for c in strays
            if lesion.x <= c.point[0] <= right and lesion.y <= c.point[1] <= bottom
        ]
        strays = [candidate for candidate in strays if candidate not in hits]
        try:
            best = hits[0] if hits else classify_outline(picture, model, _outline(lesion))
        except UnsupportedError:
            continue
        biopsy = float(lesion.label is Label.MALIGNANT) if lesion.label else np.nan
        rows.append((best.embedding, True, True, not hits, biopsy))
    return rows + [(stray.embedding, stray.marked, False, False, np.nan) for stray in strays]


def trial(
    examples: Examples, images: np.ndarray, card: Card, decisions: int, seed: int
) -> dict[str, float]:
    """`images` counts each patient's; `examples.patient` indexes it."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(images))
    made = np.bincount(examples.patient, examples.decided, len(images))[order].cumsum()
    seen, unseen = np.split(order, [np.searchsorted(made, decisions, "right")])
    past, rest = (examples[np.isin(examples.patient, part)] for part in (seen, unseen))
    past = replace(past, patient=past.patient + seed * len(images))  # another held-out third
    shuffled, asked = past.accepted.copy(), past.decided & ~past.drawn
    shuffled[asked] = random.permutation(shuffled[asked])
    # Where nearly every decision accepts, shuffling changes few of them. A coin changes half.
    tossed = np.where(asked, random.random(len(past)) < 0.5, past.accepted)

    def attempt(decided: Examples) -> tuple[Card, bool]:
        try:
            lesson = teach(decided, card)
        except TooFewError:
            return card, False
        return lesson.candidate, lesson.offered

    candidate, offered = attempt(past)
    before, in_use = marks(rest, card), marks(rest, candidate if offered else card)
    count = images[unseen].sum()

    def at_equal_sensitivity(model: Card) -> float:
        proposed = rest[~rest.drawn]
        return false_marks_to_find(before.found, proposed.logits(model), proposed.accepted) / count

    no_biopsies = np.full(len(past), np.nan)
    return {
        "taught": candidate is not card,
        "offered": offered,
        "random": attempt(replace(past, accepted=tossed, malignant=no_biopsies))[1],
        "shuffled": attempt(replace(past, accepted=shuffled, malignant=no_biopsies))[1],
        "false before": at_equal_sensitivity(card),
        "false after": at_equal_sensitivity(candidate),
        "found before": before.found / before.lesions,
        "found in use": in_use.found / before.lesions,
        "marks before": before.false / count,
        "marks in use": in_use.false / count,
    }


def replay(
    patients: Sequence[str], readings: Sequence[Reading], card: Card, orders: int
) -> dict[int, dict[str, np.ndarray]]:
    """Each figure in each order of the patients, by number of decisions: up to 3/4 of them all."""
    _, numbers, images = np.unique(patients, return_inverse=True, return_counts=True)
    rows = [(n, *row) for n, reading in zip(numbers, readings, strict=True) for row in reading]
    examples = Examples(*map(np.array, zip(*rows, strict=True)))
    results = {}
    for share in (0.25, 0.375, 0.5, 0.625, 0.75):
        decisions = int(share * examples.decided.sum())
        trials = [trial(examples, images, card, decisions, seed) for seed in range(orders)]
        results[decisions] = {name: np.array([one[name] for one in trials]) for name in COLUMNS}
    return results


def plot(results: dict[int, dict[str, np.ndarray]], title: str, out: Path) -> None:
    from matplotlib.figure import Figure

    panels = {
        "False marks an image\nat equal sensitivity": ("false before", "false after"),
        "False marks an image\nof the model in use": ("marks before", "marks in use"),
        "Sensitivity\nof the model in use": ("found before", "found in use"),
        "Share of orders in which\na candidate is offered": ("random", "offered"),
    }
    figure = Figure((11, 3.3), layout="constrained")
    figure.suptitle(f"{title}: mean and middle half of the orders, on patients not yet read")
    for axes, (heading, names) in zip(figure.subplots(1, 4), panels.items(), strict=True):
        share = "offered" in names
        labels = ("coin tosses", "published labels") if share else ("before", "after")
        for name, label, colour in zip(names, labels, ("#777777", "#0072b2"), strict=True):
            values = np.array([figures[name] for figures in results.values()], float)
            axes.plot(list(results), values.mean(1), "o-", color=colour, label=label)
            if not share:
                band = np.percentile(values, [25, 75], axis=1)
                axes.fill_between(list(results), *band, color=colour, alpha=0.15, linewidth=0)
        axes.set(title=heading, xlabel="Decisions")
        axes.set_ylim(*((-0.03, 1.03) if share or "found before" in names else (0, None)))
        axes.legend(frameon=False)
    figure.savefig(out, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("set", type=Path)
    parser.add_argument("--orders", type=int, default=40)
    parser.add_argument("--threshold", type=float, help="in place of the model's own")
    parser.add_argument("--plot", type=Path, help="needs matplotlib")
    args = parser.parse_args()
    model, labelled = Catalogue().find(args.model), load_set(args.set)
    model.card = replace(model.card, threshold=args.threshold or model.card.threshold)
    if labelled.name in [learned["name"] for learned in model.card.data]:
        parser.error(f"{model.card.title} was trained on {labelled.name}")
    cases = [case for case in labelled.cases if not case.duplicate]
    readings = remembered(
        "Replayed readings",
        cases,
        lambda case: (stamp(case.path), repr(case.lesions), repr(model.card)),
        lambda batch: [read(case, model) for case in batch],
    )
    answered = [
        (c.patient, rows) for c, rows in zip(cases, readings, strict=True) if rows is not None
    ]
    results = replay(*zip(*answered, strict=True), model.card, args.orders)
    print(
        f"{model.card.title} answered {len(answered)} of {len(cases)} images of {labelled.name}\n"
    )
    print("| Decisions |", " | ".join(COLUMNS.values()), "|\n" + "|---" * (1 + len(COLUMNS)) + "|")
    for decisions, figures in results.items():
        print(f"| {decisions} |", " | ".join(f"{v.mean():.3f}" for v in figures.values()), "|")
    if args.plot:
        plot(results, f"{model.card.title} on {labelled.name}", args.plot)


if __name__ == "__main__":
    main()
