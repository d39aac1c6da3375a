"""What a default recipe writes on its card about its data and its own cross-validation."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace

from workstation.analysis.card import Card
from workstation.domain.analysis import Analysis, Label, Status
from workstation.training.credits import credits_for
from workstation.training.datasets import Case
from workstation.training.figures import estimates, judge
from workstation.training.recipes import Options


def describe(
    card: Card,
    cases: Sequence[Case],
    answers: Sequence[tuple[Case, Analysis]],
    folds: Collection[str],
    options: Options,
) -> Card:
    """`answers` are out of fold. A case of these folds without one was refused: a miss."""
    said = dict(answers)
    scored = [case for case in cases if case.fold in folds and not case.duplicate]
    figures = {}
    for source in dict.fromkeys(case.source for case in scored):
        outcomes = [
            judge(case, said.get(case, Analysis(Status.UNSUPPORTED)))
            for case in scored
            if case.source == source
        ]
        figures[f"{source}, out of fold ({', '.join(sorted(folds))})"] = {
            name: [round(number, 3) for number in estimate]
            for name, estimate in estimates(outcomes).items()
        }
    shares = ", ".join(
        f"{sum(case.label is label for case in said) / len(said):.0%} {label}" for label in Label
    )
    return replace(
        card,
        version=options.settings["version"],
        calibration=(
            f"Logistic, on patients left out of training. Scores assume images that are {shares}; "
            "where disease is rarer, as in screening, the true chance is far lower."
        ),
        training={"seed": options.seed, **options.settings},
        data=tuple(map(asdict, credits_for(cases))),
        figures=figures,
    )
