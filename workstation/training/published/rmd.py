"""A pair of features, MvERGS (M), DCA (D) and samples refined from a second set (R)."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from workstation.domain.analysis import Analysis
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.training.cache import progress
from workstation.training.datasets import TEST_FOLD, Case, load_set
from workstation.training.duplicates import copy_sets
from workstation.training.published.classifiers import CLASSIFIERS, fit_classifier
from workstation.training.published.classifying import as_analyses, at_least, chosen, coded_labels
from workstation.training.published.extraction import (
    Described,
    extract,
    feature_names,
    lesion_cases,
)
from workstation.training.published.folders import finish, save_learner
from workstation.training.published.learner import Learner, encode, fit_encoders, standardised
from workstation.training.published.refinement import refine
from workstation.training.published.selection import DCA, MvERGS
from workstation.training.recipes import Options

SETTINGS = {
    "features": "gist,resnet50",
    "stages": "MD",
    "source": "",
    "keep": 100,
    "fusion": "concatenate",
    "classifier": "logistic",
    "whole_images": False,
}
_STAGES = ("raw", "M", "MD")


def _on_lesions(cases: Sequence[Case], options: Options) -> bool:
    return not options.settings["whole_images"] and bool(lesion_cases(cases))


def examples(cases: Sequence[Case], options: Options) -> list[Case]:
    return lesion_cases(cases) if _on_lesions(cases, options) else list(cases)


def _source(target: Sequence[Case], options: Options, without_fold: str = "") -> list[Case]:
    """The second set, without the patients who have an image in the target."""
    if not options.settings["source"]:
        return []
    cases = [c for c in load_set(options.settings["source"]).cases if c.fold != without_fold]
    copies = copy_sets([case.path for case in (*cases, *target)], options.jobs)
    known = np.isin(copies[: len(cases)], copies[len(cases) :])
    shared = {case.patient for case, is_known in zip(cases, known, strict=True) if is_known}
    return [case for case in cases if case.patient not in shared]


class _Fold:
    """The encoded features of one training part, which every pair and stage draws on."""

    def __init__(self, cases: Sequence[Case], source: Sequence[Case], options: Options) -> None:
        at_least(options.settings, keep=1)
        self.options, self.on_lesions = options, _on_lesions(cases, options)
        self.fusion = chosen(options.settings, "fusion", ("concatenate", "sum"))
        self.names = feature_names(options.settings["features"])
        self.modality = options.modality or Modality.MG
        own = self.describe(cases)
        self.classes, self.labels = coded_labels(own.cases)
        self.patients = [case.patient for case in own.cases]
        source = lesion_cases(source) if self.on_lesions else source
        self.source = [case for case in source if case.label in self.classes]
        if options.settings["source"] and not self.source:
            raise WorkstationError(
                "The source set has nothing to lend: it needs examples of the target's classes, "
                "from other patients. Training takes none from its fold 'test'."
            )
        self.encoders = fit_encoders(own.features, options.seed)
        self.encoded = encode(self.encoders, own.features)
        if self.source:
            lent = self.describe(self.source)
            self.lent = encode(self.encoders, lent.features)
            self.lent_labels = np.array([self.classes.index(case.label) for case in lent.cases])

    def describe(self, cases: Sequence[Case]) -> Described:
        return extract(cases, self.names, self.modality, self.on_lesions, self.options.jobs)

    def _reducer(self, pair: Sequence[str], stages: str) -> Pipeline:
        if "M" not in stages:
            return standardised()
        keep, split = self.options.settings["keep"], self.encoded[pair[0]].shape[1]
        selection = ColumnTransformer(
            [("first", MvERGS(keep), slice(split)), ("second", MvERGS(keep), slice(split, None))]
        )
        if "D" not in stages:
            return standardised(selection)
        return standardised(selection, DCA(min(keep, split), self.fusion))

    def fit(
        self, pair: Sequence[str], stages: str, classifiers: Sequence[str]
    ) -> tuple[Pipeline, list[BaseEstimator]]:
        samples, labels = np.hstack([self.encoded[name] for name in pair]), self.labels
        if "R" in stages:
            lent, lent_labels = np.hstack([self.lent[name] for name in pair]), self.lent_labels
            new_reducer = partial(self._reducer, pair, stages)
            kept = refine(
                samples, labels, self.patients, lent, lent_labels, new_reducer, self.options.seed
            )
            samples, labels = np.vstack([samples, lent[kept]]), np.append(labels, lent_labels[kept])
        reducer = self._reducer(pair, stages)
        reduced = reducer.fit_transform(samples, labels)
        return reducer, [fit_classifier(n, reduced, labels, self.options.seed) for n in classifiers]

    def learner(self) -> Learner:
        settings = self.options.settings
        stages = chosen(settings, "stages", _STAGES) + "R" * bool(self.source)
        name = chosen(settings, "classifier", CLASSIFIERS)
        if len(self.names) != 2:
            raise WorkstationError("rmd takes two features, such as features=sift,resnet50")
        reducer, (classifier,) = self.fit(self.names, stages, [name])
        return Learner(self.encoders, reducer, classifier, self.classes)


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    source = _source(cases, options, without_fold=TEST_FOLD)
    fold = _Fold(examples(cases, options), source, options)
    card = save_learner("rmd", fold.learner(), fold.modality, fold.on_lesions, out)
    finish(out, card, [*cases, *source], options)


def predict(training: Sequence[Case], held_out: Sequence[Case], options: Options) -> list[Analysis]:
    fold = _Fold(training, _source([*training, *held_out], options), options)
    asked = fold.describe(held_out)
    probabilities = fold.learner().probabilities(asked.features)
    return as_analyses(held_out, asked.cases, probabilities, fold.classes)


def ablate(
    training: Sequence[Case], held_out: Sequence[Case], options: Options
) -> dict[str, list[Analysis]]:
    """Every pair of the features, through each stage, by each classifier."""
    fold = _Fold(training, _source([*training, *held_out], options), options)
    if len(fold.names) < 2:
        raise WorkstationError("The ablation needs two features or more")
    asked = fold.describe(held_out)
    encoded, variants = encode(fold.encoders, asked.features), {}
    runs = list(product(combinations(fold.names, 2), _STAGES + ("RMD",) * bool(fold.source)))
    with progress("pairs and stages", len(runs)) as bar:
        for pair, stages in runs:
            reducer, classifiers = fold.fit(pair, stages, CLASSIFIERS)
            reduced = reducer.transform(np.hstack([encoded[name] for name in pair]))
            for name, classifier in zip(CLASSIFIERS, classifiers, strict=True):
                answers = as_analyses(
                    held_out, asked.cases, classifier.predict_proba(reduced), fold.classes
                )
                variants[f"{stages} / {'+'.join(pair)} / {name}"] = answers
            bar.update()
    return variants
