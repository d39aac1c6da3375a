"""Judging a recipe by cross-validation, and a model on held-out images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType

from workstation.analysis.model import Model
from workstation.analysis.pipeline import analyse
from workstation.domain.analysis import Analysis, Status
from workstation.domain.errors import WorkstationError
from workstation.training.cache import remembered, stamp, work_folder
from workstation.training.curves import Curves, read_curves
from workstation.training.datasets import TEST_FOLD, Case
from workstation.training.duplicates import copy_sets
from workstation.training.figures import Estimate, Outcome, estimates, judge
from workstation.training.pictures import picture_of, stated_modality
from workstation.training.recipes import Options, load_recipe
from workstation.training.splits import deal

Variants = Mapping[str, Sequence[Outcome]]
ALL_FOLDS = "all"


@dataclass(frozen=True)
class Evaluation:
    subject: str  # the model or the recipe
    scope: str  # the sets and the split
    variants: Variants  # one, unless this is an ablation
    curves: Curves = field(default_factory=dict)
    notes: Sequence[str] = ()

    @cached_property
    def figures(self) -> dict[str, dict[str, Estimate]]:
        return {name: estimates(outcomes) for name, outcomes in self.variants.items()}

    @property
    def size(self) -> str:
        outcomes = next(iter(self.variants.values()))
        images, patients = len({o.file for o in outcomes}), len({o.patient for o in outcomes})
        lesions = f"{len(outcomes)} lesions in " if len(outcomes) != images else ""
        return f"{lesions}{images} images of {patients} patients"


def evaluate_model(model: Model, cases: Sequence[Case], fold: str | None, jobs: int) -> Evaluation:
    """By default on fold "test" or, in sets that the model never learned from, on everything."""
    learned = {source["name"] for source in model.card.data}
    seen = [case for case in cases if case.source in learned and case.fold != TEST_FOLD]
    if fold is None:
        fold = TEST_FOLD if any(case.fold == TEST_FOLD for case in cases) else ALL_FOLDS
        if seen and fold == ALL_FOLDS:
            raise WorkstationError(
                f"The model learned from {seen[0].source}, which has no fold 'test'. "
                f"Cross-validate its recipe instead: workstation evaluate {model.card.recipe} SET"
            )
    judged, scope, notes = _in_fold(cases, fold), f"{_sets(cases)}, {_folds(fold)}", []
    if seen and fold != TEST_FOLD:
        scope += ", which the model learned from"
    elif seen:
        judged, copies = _without_copies(judged, seen, jobs)
        notes += [f"Test images left out as copies of training images: {copies}"] * bool(copies)
    judged = _scored(judged)
    with work_folder(model.card, judged) as work:
        answers = _analyse_all(model, judged, jobs, work)
    notes += [f"No answer, counted as a miss: {answer.error}" for answer in answers if answer.error]
    outcomes = [judge(case, answer) for case, answer in zip(judged, answers, strict=True)]
    return Evaluation(model.card.title, scope, {"": outcomes}, read_curves(model.folder), notes)


def cross_validate(
    name: str,
    cases: Sequence[Case],
    options: Options,
    only: str | None = None,
    by_image: bool = False,
    ablation: bool = False,
) -> Evaluation:
    """Train without each fold in turn, or `only` that one, and judge on it.

    Fold "test" is never trained on. `by_image` deals images at random, so that patients and
    duplicates leak as they do in many papers.
    """
    recipe = load_recipe(name)
    if ablation and not hasattr(recipe, "ablate"):
        raise WorkstationError(f"The recipe {name} has no ablation")
    only = None if only == ALL_FOLDS else only
    cases = [case for case in cases if case.fold != TEST_FOLD or only == TEST_FOLD]
    if len({case.fold for case in cases}) < 2:
        raise WorkstationError("Cross-validation needs two folds or more, not counting fold 'test'")
    options = replace(options, modality=options.modality or stated_modality(cases))
    if by_image:
        folds = deal(range(len(cases)), [case.label for case in cases], seed=options.seed)
        cases = [
            replace(c, fold=str(f), duplicate=False) for c, f in zip(cases, folds, strict=True)
        ]
    names = sorted({case.fold for case in _scored(_in_fold(cases, only or ALL_FOLDS))})
    stamps = [stamp(case.path) for case in cases]
    with work_folder(name, cases, stamps, replace(options, jobs=1), by_image, ablation) as work:

        def run(batch: Sequence[str]) -> list[tuple[Variants, Curves, int]]:
            folder = work / f"fold-{names.index(batch[0])}-of-{len(names)}"
            folder.mkdir(exist_ok=True)
            training, held_out, copies = _part(cases, batch[0], by_image, options.jobs)
            found = _run_fold(recipe, training, held_out, replace(options, work=folder), ablation)
            return [(found, read_curves(folder), copies)]

        results = remembered("folds", names, str, run, size=1, folder=work)
    variants: dict[str, list[Outcome]] = {}
    for found, _, _ in results:
        for key, outcomes in found.items():
            variants.setdefault(key, []).extend(outcomes)
    if not variants:
        raise WorkstationError("The held-out images have no labelled lesions to score")
    copies = sum(count for _, _, count in results)
    notes = [f"Training images left out as copies of held-out images: {copies}"] * bool(copies)
    split = "split by image, which leaks" if by_image else "split by patient"
    scope = f"{_sets(cases)}, {_folds(only or ALL_FOLDS)}, {split}"
    return Evaluation(name, scope, variants, results[0][1], notes)


def _part(
    cases: Sequence[Case], fold: str, by_image: bool, jobs: int
) -> tuple[list[Case], list[Case], int]:
    """What to train on, what to judge, and how many copies were taken out of the first."""
    held_out, training = _in_fold(cases, fold), [case for case in cases if case.fold != fold]
    if by_image:  # the recipe's own inner splits go by image too
        return [replace(case, group=str(case.path)) for case in training], held_out, 0
    training, copies = _without_copies(training, held_out, jobs)
    return training, _scored(held_out), copies


def _run_fold(
    recipe: ModuleType,
    training: Sequence[Case],
    held_out: Sequence[Case],
    options: Options,
    ablation: bool,
) -> Variants:
    if hasattr(recipe, "examples"):
        both = recipe.examples([*training, *held_out], options)
        training = [case for case in both if case.fold != held_out[0].fold]
        held_out = both[len(training) :]
    if not held_out:
        return {}
    if ablation:
        answers = recipe.ablate(training, held_out, options)
    elif hasattr(recipe, "predict"):
        answers = {"": recipe.predict(training, held_out, options)}
    else:
        folder = options.work / "model"
        folder.mkdir(exist_ok=True)
        recipe.train(training, folder, options)
        answers = {"": _analyse_all(Model(folder), held_out, options.jobs, folder)}
    outcomes = {key: [*map(judge, held_out, analyses)] for key, analyses in answers.items()}
    if hasattr(recipe, "predict") and not any(a.candidates for v in answers.values() for a in v):
        # It was asked only to classify, so it missed no lesions.
        return {
            key: [replace(outcome, hits=(), marked_hits=(), dice=None) for outcome in found]
            for key, found in outcomes.items()
        }
    return outcomes


def _analyse_all(model: Model, cases: Sequence[Case], jobs: int, work: Path) -> list[Analysis]:
    def answer(case: Case) -> Analysis:
        try:
            found = analyse(picture_of(case, model.card.modality), model)
        except WorkstationError as error:
            return Analysis(Status.FAILED, error=f"{case.path.name}: {error}")
        return replace(found, evidence=None)

    def key(case: Case) -> object:
        return stamp(case.path)

    return remembered("images", cases, key, lambda batch: [*map(answer, batch)], jobs, folder=work)


def _without_copies(
    cases: Sequence[Case], others: Sequence[Case], jobs: int
) -> tuple[list[Case], int]:
    numbers = copy_sets([case.path for case in (*cases, *others)], jobs)
    taken = set(numbers[len(cases) :])
    kept = [case for case, number in zip(cases, numbers, strict=False) if number not in taken]
    return kept, len(cases) - len(kept)


def _in_fold(cases: Sequence[Case], fold: str) -> list[Case]:
    if chosen := [case for case in cases if fold in (case.fold, ALL_FOLDS)]:
        return chosen
    folds = ", ".join(sorted({case.fold for case in cases}))
    raise WorkstationError(f"No image is in fold '{fold}'. The folds are: {folds}")


def _scored(cases: Sequence[Case]) -> list[Case]:
    if scored := [case for case in cases if not case.duplicate]:
        return scored
    raise WorkstationError("Nothing is left to score: every image is a duplicate")


def _sets(cases: Sequence[Case]) -> str:
    return " + ".join(dict.fromkeys(case.source for case in cases))


def _folds(fold: str) -> str:
    return "all folds" if fold == ALL_FOLDS else f"fold {fold}"
