"""Training a model that finds and classifies lesions: what mammography and ultrasound share.

Each detector of the ensemble leaves out one fold. What it says there fits the classifier,
calibrates the scores and sets the thresholds, so none of these rests on memorised images.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from workstation.analysis import lesions
from workstation.analysis.card import Card, Stage, digest, write_card
from workstation.analysis.dense import dense_maps
from workstation.analysis.encoder import overview
from workstation.analysis.lesions import Heads, close_ups, detector_views
from workstation.analysis.pipeline import conclude
from workstation.analysis.runtime import Graph
from workstation.analysis.scores import logit
from workstation.analysis.spots import find_spots
from workstation.analysis.stages import Assessment, Maps
from workstation.domain.analysis import Analysis, Label
from workstation.domain.errors import WorkstationError
from workstation.training.cache import remembered
from workstation.training.datasets import Case
from workstation.training.defaults.cards import describe
from workstation.training.defaults.export import export_dense
from workstation.training.defaults.fitting import Example, fit
from workstation.training.defaults.heads import (
    Looks,
    Trial,
    density_grade,
    descriptors,
    fit_heads,
)
from workstation.training.defaults.network import DenseNetwork, dense_loss
from workstation.training.defaults.probes import with_bias, write_familiarity
from workstation.training.defaults.samples import Sample, Trait, load_samples
from workstation.training.logistic import fit_logistic
from workstation.training.recipes import Options

Answers = Sequence[tuple[Case, Analysis]]
_VARIED_LOOKS = 3


@dataclass(frozen=True)
class Phase:
    batch: Callable[[Sequence[Sample], np.random.Generator, float], list[Example]]
    steps: int
    rate: float


@dataclass(frozen=True)
class Member:
    backbone: str
    phases: Sequence[Phase]
    passes: Sequence[tuple[float, Sequence[int]]]  # the scale, and the axes to flip
    stages: int = 4  # the last holds half of a backbone's weights


@dataclass(frozen=True)
class Plan:
    """What differs between the modalities."""

    card: Card
    members: Sequence[Member]
    traits: Sequence[Trait]  # malignancy and the radiologist's assessment come first
    stride: int
    flatten: float
    patches: int  # across a close-up
    familiar: tuple[float, float]
    other_scanner: Callable[[Sample, np.random.Generator], np.ndarray]
    choose_threshold: Callable[[Answers], float]
    make_normal: Callable[[Sample, np.random.Generator], Sample] | None = None

    @property
    def close_up(self) -> dict[str, Any]:
        return {"flatten": self.flatten, "patches": self.patches}


def train_lesion_model(plan: Plan, cases: Sequence[Case], out: Path, options: Options) -> None:
    samples = load_samples(cases, plan.card.modality)
    folds = sorted({sample.case.fold for sample in samples})
    if len(folds) < 2:
        raise WorkstationError("This recipe needs images in two folds or more")
    if not any(lesion.label for sample in samples for lesion in sample.case.lesions):
        raise WorkstationError("This recipe needs lesions with a box and a label, in lesions.csv")
    members = plan.members[: len(folds)]
    graphs = [f"detector-{number}.onnx" for number in range(len(members))]
    trials: list[Trial] = []
    for number, (member, fold) in enumerate(zip(members, folds, strict=False)):
        taught = [sample for sample in samples if sample.case.fold != fold]
        _train_detector(plan, member, taught, options.seed + number, options, out / graphs[number])
        held_out = [s for s in samples if s.case.fold == fold and not s.case.duplicate]
        if plan.make_normal:
            rng = np.random.default_rng(options.seed)
            held_out += [plan.make_normal(sample, rng) for sample in held_out if sample.regions]
        trials += _try_detector(plan, member, held_out, out / graphs[number], options)
    looks = _look(plan, samples, options)

    terms, accuracies = descriptors(trials, plan.traits)
    card = replace(
        plan.card,
        detector=Stage("dense", _detector_settings(plan, members) | {"graphs": graphs}),
        classifier=Stage("lesion", plan.close_up | {"descriptors": terms}),
    )
    heads = fit_heads(looks, trials, plan.traits)
    unseen = {fold: _heads_without(fold, looks, trials, plan) for fold in folds[: len(members)]}
    if heads.density.size:
        accuracies["density"] = _density_accuracy(looks, unseen)
        if accuracies["density"]["suggested"] <= accuracies["density"]["commonest"]:
            heads = replace(heads, density=np.zeros(0))
    answers = _answers(card, trials, unseen)
    card = replace(_calibrated(card, answers), threshold=plan.choose_threshold(answers))
    card = replace(card, malignant_threshold=_best_cut(_answers(card, trials, unseen)))
    np.savez(out / lesions.FILE, **asdict(heads))
    write_familiarity(out, np.array([each.overview for each in looks]), plan.familiar)
    card = describe(card, cases, _answers(card, trials, unseen), set(unseen), options)
    embedding = f"{card.name}/{digest(heads.axes.tobytes())[:12]}"
    training = {**card.training, "held_out_accuracy": accuracies}
    write_card(out, replace(card, embedding=embedding, training=training))


def _train_detector(
    plan: Plan, member: Member, samples: Sequence[Sample], seed: int, options: Options, path: Path
) -> None:
    torch.manual_seed(seed)
    channels, pretrained = 1 + len(plan.traits), options.settings["pretrained"]
    network = DenseNetwork(member.backbone, channels, plan.stride, pretrained, member.stages)
    for number, phase in enumerate(member.phases):
        steps = max(1, round(phase.steps * options.settings["effort"]))
        batches = functools.partial(phase.batch, samples)
        checkpoint = options.work / f"{path.stem}-phase-{number}.pt"
        network = fit(
            network, batches, steps, phase.rate, seed + 100 * number, checkpoint, dense_loss
        )
    export_dense(network, path)


def _detector_settings(plan: Plan, members: Sequence[Member]) -> dict[str, Any]:
    passes = [
        {"graph": number, "scale": scale, "flip": list(flip)}
        for number, member in enumerate(members)
        for scale, flip in member.passes
    ]
    return {"flatten": plan.flatten, "passes": passes}


def _try_detector(
    plan: Plan, member: Member, samples: Sequence[Sample], path: Path, options: Options
) -> list[Trial]:
    content = path.read_bytes()
    graph, settings = Graph(content, abreast=True), _detector_settings(plan, [member])

    def run(sample: Sample) -> tuple[Maps, np.ndarray]:
        tissue = sample.tissue
        maps = dense_maps([graph], tissue, settings)
        maps = replace(maps, evidence=maps.evidence * tissue.mask)
        regions = [spot.region for spot in find_spots(maps.evidence)]
        return maps, close_ups(tissue.grey, tissue.mask, regions, plan.close_up)

    trials = []
    results = _each(path.stem, samples, run, options, digest(content), settings, plan.close_up)
    for sample, (maps, close) in zip(samples, results, strict=True):
        spots = find_spots(maps.evidence)
        hits = [sample.lesion_at(spot.point) for spot in spots]
        trials.append(Trial(sample, maps, spots, close, detector_views(maps, spots), hits))
    return trials


def _look(plan: Plan, samples: Sequence[Sample], options: Options) -> list[Looks]:
    def run(sample: Sample) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tissue, pairs = sample.tissue, zip(sample.case.lesions, sample.regions, strict=True)
        known = [(each.label, region > 127) for each, region in pairs if each.label]
        known = [(label, region) for label, region in known if region.any()]
        rng = np.random.default_rng([options.seed, int(tissue.grey.sum())])
        views = []
        for turn in range(_VARIED_LOOKS if known else 0):
            grey = plan.other_scanner(sample, rng) if turn else tissue.grey
            layers = (grey, tissue.mask, *(region for _, region in known))
            grey, mask, *regions = (each[:, :: (-1) ** turn].copy() for each in layers)
            views += list(close_ups(grey, mask, regions, plan.close_up))
        malignant = [label is Label.MALIGNANT for label, _ in known] * _VARIED_LOOKS
        return overview(tissue), np.array(views), np.array(malignant, bool)

    results = _each("close-ups", samples, run, options, plan.close_up)
    return [Looks(sample, *result) for sample, result in zip(samples, results, strict=True)]


def _each(
    what: str, samples: Sequence[Sample], run: Callable[[Sample], Any], options: Options, *key: Any
) -> list[Any]:
    return remembered(
        what,
        samples,
        lambda sample: (str(sample.case.path), sample.case.label.value, key),
        lambda batch: [*map(run, batch)],
        folder=options.work,
    )


def _heads_without(fold: str, looks: Sequence[Looks], trials: Sequence[Trial], plan: Plan) -> Heads:
    # A lone detector has trials in this fold only. Without them its scores would be on another
    # scale than the final heads', and the threshold with them.
    others = [each for each in trials if each.sample.case.fold != fold] or trials
    return fit_heads([each for each in looks if each.sample.case.fold != fold], others, plan.traits)


def _answers(card: Card, trials: Sequence[Trial], heads: Mapping[str, Heads]) -> Answers:
    answers = []
    for trial in trials:
        case, tissue = trial.sample.case, trial.sample.tissue
        assessment = Assessment(heads[case.fold].opinions(trial.close, trial.views, {}))
        analysis = conclude(tissue, card, trial.maps, trial.spots, assessment)
        answers.append((case, replace(analysis, evidence=None)))
    return answers


def _calibrated(card: Card, answers: Answers) -> Card:
    logits = logit([analysis.score or 0.0 for _, analysis in answers])
    truth = np.array([case.label is Label.MALIGNANT for case, _ in answers])
    gain, bias = fit_logistic(with_bias(logits), truth, logits, [(-0.8, None), (None, None)])
    return replace(card, score_gain=round(1 + gain, 3), score_bias=round(bias, 3))


def _best_cut(answers: Answers) -> float:
    """The image score from which "malignant" gives about the best balanced accuracy."""
    truth = np.array([case.label is Label.MALIGNANT for case, _ in answers])
    if truth.all() or not truth.any():
        return 0.5
    cuts = np.arange(0.1, 0.9, 0.01)
    # Soft calls, so that the cut does not sit on a lucky gap between two images.
    called = 0.5 + 0.5 * np.tanh(
        (np.array([each.score for _, each in answers]) - cuts[:, None]) / 0.1
    )
    return round(float(cuts[(called[:, truth].mean(1) - called[:, ~truth].mean(1)).argmax()]), 2)


def _density_accuracy(looks: Sequence[Looks], heads: Mapping[str, Heads]) -> dict[str, float]:
    pairs = [
        (lesions.DENSITIES[grade], heads[each.sample.case.fold].density_of(each.overview))
        for each in looks
        if each.sample.case.fold in heads and (grade := density_grade(each.sample)) is not None
    ]
    truths, count = [truth for truth, _ in pairs], max(1, len(pairs))
    return {
        "suggested": round(sum(truth == said for truth, said in pairs) / count, 3),
        "commonest": round(max(map(truths.count, lesions.DENSITIES)) / count, 3),
    }
