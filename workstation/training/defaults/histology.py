"""The recipe `histology`: a linear head on the texture of the frozen encoder's patches."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from workstation.analysis import tiles
from workstation.analysis.card import Card, Stage, digest, write_card
from workstation.analysis.encoder import overview
from workstation.analysis.scores import sigmoid
from workstation.domain.analysis import Analysis, Label, Status
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.training.cache import remembered, stamp
from workstation.training.datasets import Case
from workstation.training.defaults.cards import describe
from workstation.training.defaults.probes import principal_axes, with_bias, write_familiarity
from workstation.training.defaults.samples import Sample, load_samples
from workstation.training.defaults.stains import remagnified, restained
from workstation.training.logistic import fit_logistic
from workstation.training.recipes import Options

# `restained` is how much the copy in another slide's stain counts beside the image itself.
SETTINGS = {"version": "local", "restained": 1.0}

_CARD = Card(
    "histology",
    "",
    Modality.HISTOLOGY,
    "histology",
    Stage("tiles"),
    Stage("slide"),
    summary="Scores fields of H&E-stained breast tissue as benign or malignant.",
    limits=(
        "Tells benign from malignant tumours on H&E only. It does not grade, and knows no normal "
        "tissue or carcinoma in situ. It learned from 64 patients of one laboratory."
    ),
)
_FAMILIAR = (0.85, 0.79)
_DEPTH_SHARES = (1.0, 0.5, 0.5)  # the encoder's middle knows texture; its end knows objects
_RIDGE = 2.0
_DIMENSIONS = 62


@dataclass(frozen=True, eq=False)
class _Views:
    """The textures of an image's tiles: as it is, at another magnification, in another stain."""

    plain: np.ndarray
    zoomed: np.ndarray
    restained: np.ndarray
    overview: np.ndarray


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    samples = load_samples(cases, Modality.HISTOLOGY)
    truth = np.array([sample.case.label is Label.MALIGNANT for sample in samples])
    folds = np.array([sample.case.fold for sample in samples])
    if len(set(folds)) < 2 or len(set(truth)) < 2:
        raise WorkstationError(
            "This recipe needs benign and malignant images, in two folds or more"
        )
    views = _views(samples, options)
    textures = np.array(
        [[each.mean(0) for each in (v.plain, v.zoomed, v.restained)] for v in views]
    )
    shares = np.array([1, 1, options.settings["restained"]])

    unseen = np.zeros(textures.shape[:2])
    for fold in set(folds):
        weights, bias = _ridge(textures[folds != fold], truth[folds != fold], shares)
        unseen[folds == fold] = textures[folds == fold] @ weights + bias
    gain, offset = 5 * fit_logistic(5 * with_bias(unseen[:, 0]), truth)
    weights, bias = _ridge(textures, truth, shares)
    centre, axes = principal_axes(textures[:, 0], _DIMENSIONS)
    head = tiles.TileHead((gain * weights).astype("f4"), gain * bias + offset, centre, axes)
    np.savez(out / tiles.FILE, **asdict(head))
    write_familiarity(out, np.array([each.overview for each in views]), _FAMILIAR)

    scores = sigmoid(gain * unseen + offset)
    answers = [
        [*zip((s.case for s in samples), map(_answer, each), strict=True)] for each in scores.T
    ]
    card = describe(_CARD, cases, answers[0], set(folds), options)
    figures = dict(card.figures)
    for name, varied in zip(("magnified", "restained"), answers[1:], strict=True):
        found = describe(_CARD, cases, varied, set(folds), options).figures
        figures |= {f"{scope}, {name}": values for scope, values in found.items()}
    for flag, name in (("0", "full size"), ("1", "half size")):
        if part := [case for case in cases if case.columns.get("reduced") == flag]:
            found = describe(_CARD, part, answers[0], set(folds), options).figures
            figures |= {f"{scope}, {name}": values for scope, values in found.items()}
    embedding = f"{card.name}/{digest(axes.tobytes())[:12]}"
    write_card(out, replace(card, figures=figures, embedding=embedding))


def _answer(score: float) -> Analysis:
    label = Label.MALIGNANT if score >= _CARD.malignant_threshold else Label.BENIGN
    return Analysis(Status.OK, label=label, score=float(score))


def _ridge(textures: np.ndarray, truth: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights and bias by least squares on the label, over every view of every image."""
    width = textures.shape[2]
    depths = np.tile(np.repeat(_DEPTH_SHARES, width // 6), 2)
    scale = np.float32(depths / np.linalg.norm(depths) / (textures[:, 0].std(0) + 1e-3))
    ridge = Ridge(_RIDGE).fit(
        textures.reshape(-1, width) * scale,
        truth.repeat(len(shares)) - 0.5,
        np.tile(shares / shares.sum(), len(truth)),
    )
    return ridge.coef_ * scale, float(ridge.intercept_)


def _views(samples: Sequence[Sample], options: Options) -> list[_Views]:
    def textures(pixels: np.ndarray) -> np.ndarray:
        return np.array([tiles.texture(cells) for _, cells in tiles.tiles(pixels)])

    def view(index: int) -> _Views:
        tissue, rng = samples[index].tissue, np.random.default_rng([options.seed, index])
        stained = restained(tissue.pixels, samples[int(rng.integers(len(samples)))].tissue.pixels)
        varied = (tissue.pixels, remagnified(tissue.pixels, rng), remagnified(stained, rng))
        plain, zoomed, other = map(textures, varied)
        return _Views(plain, zoomed, other, overview(tissue))

    return remembered(
        "tiles",
        range(len(samples)),
        lambda index: stamp(samples[index].case.path),
        lambda batch: [*map(view, batch)],
        folder=options.work,
    )
