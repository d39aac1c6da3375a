"""Cascade segments, judged by two small networks from their mode, mean and deviation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from workstation.analysis.card import Stage
from workstation.analysis.published.ascix import INTEREST, PATHOLOGY, describe_segments
from workstation.analysis.tissue import Tissue
from workstation.cascade.segments import segment_means
from workstation.domain.analysis import Label
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.training import curves
from workstation.training.datasets import Case
from workstation.training.defaults.samples import Sample
from workstation.training.published.classifying import at_least, chosen
from workstation.training.published.export import estimator_graph
from workstation.training.published.extraction import from_tissue
from workstation.training.published.folders import finish, new_card
from workstation.training.recipes import Options

SETTINGS = {"criterion": "brightness", "tolerance": 1.0, "hidden": 16, "epochs": 20}
_OTHERS_A_LESION_SEGMENT = 10
_BATCHES = 50  # an epoch, however few the segments
_STATISTICS, _IN_LESION, _MALIGNANT = np.s_[:3], 3, 4  # the columns of a table of segments


def _segment_table(settings: dict[str, object], case: Case, tissue: Tissue) -> np.ndarray:
    """A row a segment. Whether it is malignant is NaN outside lesions of known pathology."""
    labels, statistics = describe_segments(tissue, settings)
    truth = np.tile([0, np.nan], (len(statistics), 1))
    for lesion, region in zip(case.lesions, Sample.of(case, tissue).regions, strict=True):
        share = segment_means(labels, region)
        inside = (share > 0) & (share >= min(127, share[1:].max()))
        truth[inside] = 1, lesion.label == Label.MALIGNANT if lesion.label else np.nan
    return np.hstack([statistics, truth])[1:].astype(np.float32)


def fit_network(samples: np.ndarray, targets: np.ndarray, name: str, options: Options) -> Pipeline:
    """One hidden layer and a linear output."""
    scaler = StandardScaler().fit(samples)
    network = MLPRegressor(
        hidden_layer_sizes=[options.settings["hidden"]],
        activation="tanh",
        learning_rate_init=3e-3,
        batch_size=max(1, len(samples) // _BATCHES),
        random_state=np.random.RandomState(options.seed),
    )
    for epoch in range(1, options.settings["epochs"] + 1):
        network.partial_fit(scaler.transform(samples), targets)
        curves.record(options.work, epoch, **{f"{name}_loss": network.loss_})
    return make_pipeline(scaler, network)


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    at_least(options.settings, hidden=1, epochs=1, tolerance=0.25)
    criterion = chosen(options.settings, "criterion", ("brightness", "texture"))
    settings = {"criterion": criterion, "tolerance": options.settings["tolerance"]}
    modality = options.modality or Modality.MG
    # In an abnormal image without boxes, the lesion would be learned as healthy tissue.
    cases = [case for case in cases if case.lesions or case.label == Label.NORMAL]
    if not any(lesion.label for case in cases for lesion in case.lesions):
        raise WorkstationError("ascix learns from labelled lesions, and these sets have none")
    what, make = (
        f"segments by {criterion} {settings['tolerance']}",
        partial(_segment_table, settings),
    )
    tables = [*from_tissue(what, cases, modality, make, options.jobs).values()]
    rows = np.vstack(tables)
    lesion, other = rows[rows[:, _IN_LESION] == 1], rows[rows[:, _IN_LESION] == 0]
    other = np.random.default_rng(options.seed).permutation(other)
    mixed = np.vstack([lesion, other[: _OTHERS_A_LESION_SEGMENT * len(lesion)]])
    known = lesion[np.isfinite(lesion[:, _MALIGNANT])]
    if not len(known):
        raise WorkstationError("No labelled lesion lies in the tissue of its image")
    interest = fit_network(mixed[:, _STATISTICS], mixed[:, _IN_LESION], "interest", options)
    pathology = fit_network(known[:, _STATISTICS], known[:, _MALIGNANT], "pathology", options)
    for name, network in ((INTEREST, interest), (PATHOLOGY, pathology)):
        (out / name).write_bytes(estimator_graph(network).SerializeToString())
    card = new_card("ascix", modality, Stage("ascix", settings), Stage("ascix"))
    finish(out, replace(card, threshold=_threshold(interest, tables)), cases, options)


def _threshold(interest: Pipeline, tables: Sequence[np.ndarray]) -> float:
    """The score at which half of the training images get a false mark."""
    strays = [interest.predict(t[:, _STATISTICS]) * (1 - t[:, _IN_LESION]) for t in tables]
    return round(float(np.median([each.max() for each in strays]).clip(0.05, 0.95)), 3)
