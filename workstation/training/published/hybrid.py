"""Joined CNN features, mRMR and an SVM, on whole ultrasound images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.pipeline import Pipeline

from workstation.domain.analysis import Analysis
from workstation.domain.image import Modality
from workstation.training.datasets import Case
from workstation.training.published.classifiers import CLASSIFIERS, fit_classifier
from workstation.training.published.classifying import as_analyses, chosen, coded_labels
from workstation.training.published.extraction import Described, extract, feature_names
from workstation.training.published.folders import finish, save_learner
from workstation.training.published.learner import Learner, encode, fit_encoders, standardised
from workstation.training.published.selection import MRMR
from workstation.training.recipes import Options

SETTINGS = {"features": "mobilenetv2,resnet50", "keep": 200, "classifier": "svm"}


def _describe(cases: Sequence[Case], options: Options) -> Described:
    names = feature_names(options.settings["features"])
    return extract(cases, names, options.modality or Modality.US, False, options.jobs)


def _reducer(keep: int) -> Pipeline:
    return standardised(MRMR(keep)) if keep else standardised()


def _fit(cases: Sequence[Case], options: Options, keep: int, names: Sequence[str]) -> list[Learner]:
    """A learner for each named classifier."""
    described = _describe(cases, options)
    features, (classes, labels) = described.features, coded_labels(described.cases)
    encoders, reducer = fit_encoders(features, options.seed), _reducer(keep)
    reduced = reducer.fit_transform(np.hstack([*encode(encoders, features).values()]), labels)
    return [
        Learner(encoders, reducer, fit_classifier(name, reduced, labels, options.seed), classes)
        for name in names
    ]


def _fit_as_set(cases: Sequence[Case], options: Options) -> Learner:
    name = chosen(options.settings, "classifier", CLASSIFIERS)
    return _fit(cases, options, options.settings["keep"], [name])[0]


def _answers(learner: Learner, held_out: Sequence[Case], asked: Described) -> list[Analysis]:
    return as_analyses(
        held_out, asked.cases, learner.probabilities(asked.features), learner.classes
    )


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    learner, modality = _fit_as_set(cases, options), options.modality or Modality.US
    finish(out, save_learner("hybrid", learner, modality, False, out), cases, options)


def predict(training: Sequence[Case], held_out: Sequence[Case], options: Options) -> list[Analysis]:
    return _answers(_fit_as_set(training, options), held_out, _describe(held_out, options))


def ablate(
    training: Sequence[Case], held_out: Sequence[Case], options: Options
) -> dict[str, list[Analysis]]:
    """With and without mRMR, by SVM and by KNN."""
    asked, names, variants = _describe(held_out, options), ("svm", "knn"), {}
    for keep in sorted({0, 200, 1000, options.settings["keep"]}):
        for name, learner in zip(names, _fit(training, options, keep, names), strict=True):
            selection = f"mRMR {keep}" if keep else "all features"
            variants[f"{selection} / {name}"] = _answers(learner, held_out, asked)
    return variants
