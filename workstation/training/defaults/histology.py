"""The recipe `histology`: a linear head on the frozen encoder's texture, and a network beside it.

In BreakHis the stain alone tells much of the label. The network is taught to ignore the stain; the
head sees some of it, since a tissue's colour also tells how many nuclei it has.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from workstation.analysis import tiles
from workstation.analysis.card import Card, Stage, digest, write_card
from workstation.analysis.encoder import overview
from workstation.analysis.runtime import Graph
from workstation.analysis.scores import sigmoid
from workstation.domain.analysis import Analysis, Label, Status
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.training.cache import remembered, stamp
from workstation.training.datasets import Case
from workstation.training.defaults.cards import describe
from workstation.training.defaults.fields import images_of_patient, train_field_network
from workstation.training.defaults.probes import principal_axes, with_bias, write_familiarity
from workstation.training.defaults.samples import Sample, load_samples
from workstation.training.defaults.stains import remagnified, restained
from workstation.training.logistic import fit_logistic
from workstation.training.recipes import Options

# `restained` is how much the copy in another slide's stain counts beside the image itself,
# and `network` how much the network's score counts beside the head's.
SETTINGS = {"version": "local", "restained": 0.2, "network": 0.6, "effort": 1.0, "pretrained": True}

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
_DEPTH_SHARES = (1.0, 0.4, 0.3)  # the encoder's middle knows texture; its end knows objects
_RIDGE = 0.7
_DIMENSIONS = 62


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    samples = load_samples(cases, Modality.HISTOLOGY)
    truth = np.array([sample.case.label is Label.MALIGNANT for sample in samples])
    folds = np.array([sample.case.fold for sample in samples])
    if len(set(folds)) < 2 or len(set(truth)) < 2:
        raise WorkstationError(
            "This recipe needs benign and malignant images, in two folds or more"
        )
    textures, overviews = _encoded(samples, options)
    shares = np.outer(1 / images_of_patient(samples), [1, 1, options.settings["restained"]])

    by_head, by_network = np.zeros((2, *textures.shape[:2]))
    for fold in sorted(set(folds)):
        held = folds == fold
        weights, bias = _ridge(textures[~held], truth[~held], shares[~held])
        by_head[held] = textures[held] @ weights + bias
        by_network[held] = _try_network(samples, held, options)
    on_network = options.settings["network"] * by_head[:, 0].std() / (by_network[:, 0].std() + 1e-6)
    unseen = by_head + on_network * by_network
    gain, offset = 5 * fit_logistic(5 * with_bias(unseen[:, 0]), truth)
    weights, bias = _ridge(textures, truth, shares)
    train_field_network(samples, out / tiles.NETWORK, options)
    centre, axes = principal_axes(textures[:, 0], _DIMENSIONS)
    head = tiles.TileHead(
        (gain * weights).astype("f4"), gain * on_network, gain * bias + offset, centre, axes
    )
    np.savez(out / tiles.FILE, **asdict(head))
    write_familiarity(out, overviews, _FAMILIAR)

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
        truth.repeat(shares.shape[1]) - 0.5,
        len(truth) * shares.ravel() / shares.sum(),
    )
    return ridge.coef_ * scale, float(ridge.intercept_)


def _views(samples: Sequence[Sample], index: int, seed: int) -> list[list[np.ndarray]]:
    """An image's tiles: as it is, at another magnification, and in another stain as well."""
    pixels, rng = samples[index].tissue.pixels, np.random.default_rng([seed, index])
    stained = restained(pixels, samples[int(rng.integers(len(samples)))].tissue.pixels)
    varied = (pixels, remagnified(pixels, rng), remagnified(stained, rng))
    return [[tile for _, tile in tiles.tiles(each)] for each in varied]


def _encoded(samples: Sequence[Sample], options: Options) -> tuple[np.ndarray, np.ndarray]:
    """The mean texture of each view of each image, and each image's overview."""

    def encode(index: int) -> tuple[list[np.ndarray], np.ndarray]:
        views = _views(samples, index, options.seed)
        textures = [[tiles.texture(tiles.patch_views(tile)) for tile in view] for view in views]
        return [np.mean(each, 0) for each in textures], overview(samples[index].tissue)

    results = remembered(
        "tiles",
        range(len(samples)),
        lambda index: stamp(samples[index].case.path),
        lambda batch: [*map(encode, batch)],
        folder=options.work,
    )
    textures, overviews = map(np.array, zip(*results, strict=True))
    return textures, overviews


def _try_network(samples: Sequence[Sample], held: np.ndarray, options: Options) -> np.ndarray:
    """What a network that learned from the other images says of each view of the held ones."""
    path = options.work / f"network-without-image-{held.argmax()}.onnx"
    train_field_network([samples[index] for index in np.flatnonzero(~held).tolist()], path, options)
    network = Graph(path.read_bytes())

    def logit(view: Sequence[np.ndarray]) -> float:
        return float(np.mean([tiles.network_logits(network, tile).mean() for tile in view]))

    return np.array(
        [[*map(logit, _views(samples, at, options.seed))] for at in np.flatnonzero(held).tolist()]
    )
