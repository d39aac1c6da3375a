"""Histology: the image is read in tiles the size of a microscope field."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from workstation.analysis.encoder import PATCH, encode, overview
from workstation.analysis.familiarity import Familiarity
from workstation.analysis.model import Model
from workstation.analysis.scores import sigmoid
from workstation.analysis.stages import Assessment, Maps, Opinion, Spot, embedding_of
from workstation.analysis.tissue import Tissue
from workstation.domain.analysis import Label
from workstation.imaging.resample import resize_to

FILE = "tiles.npz"
_TILE = 20  # patches across
_WINDOW = 7  # patches that a point of the heat map looks at, across


def tiles(pixels: np.ndarray) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """Each tile's place in the image's grid of patches, and the encoder's view of its patches."""
    rows, columns = patch_grid(pixels)
    fitted = resize_to(pixels, (rows * PATCH, columns * PATCH))
    cuts = (
        itertools.pairwise(np.linspace(0, side, max(1, round(side / _TILE)) + 1, dtype=int))
        for side in (rows, columns)
    )
    for (top, bottom), (left, right) in itertools.product(*cuts):
        tile = fitted[top * PATCH : bottom * PATCH, left * PATCH : right * PATCH]
        yield np.s_[top:bottom, left:right], encode(tile[None])[1][0]


def patch_grid(pixels: np.ndarray) -> tuple[int, int]:
    rows, columns = (max(2, round(side / PATCH)) for side in pixels.shape[:2])
    return rows, columns


def texture(cells: np.ndarray) -> np.ndarray:
    """The mean and the spread of the patches' descriptions."""
    return np.concatenate([cells.mean((0, 1)), cells.std((0, 1))])


def image_logit(logits: np.ndarray) -> float:
    """The mean of the worse half of the tiles: a tumour seldom fills a large image."""
    return float(np.sort(logits)[len(logits) // 2 :].mean())


@dataclass(frozen=True, eq=False)
class TileHead:
    weights: np.ndarray  # on a tile's texture
    bias: np.ndarray
    centre: np.ndarray
    axes: np.ndarray  # reduce a texture to an embedding


class TileDetector:
    """Evidence here is the chance of malignancy."""

    def __init__(self, model: Model, _settings: Mapping[str, Any]) -> None:
        self._head = TileHead(**model.arrays(FILE))

    def detect(self, tissue: Tissue) -> Maps:
        head, grid = self._head, patch_grid(tissue.pixels)
        filled = resize_to(tissue.mask.astype(np.float32), grid)
        heat, looks = np.zeros(grid, np.float32), np.zeros((*grid, head.axes.shape[1]), np.float32)
        logits, shares = [], []
        for place, cells in tiles(tissue.pixels):
            whole = texture(cells)
            logits.append(whole @ head.weights + head.bias)
            shares.append(filled[place].mean())
            # Each patch's own part in the tile's logit; over the tile these average to it.
            (mean, spread), (on_mean, on_spread) = np.split(whole, 2), np.split(head.weights, 2)
            offset = cells - mean
            heat[place] = logits[-1] + offset @ on_mean
            heat[place] += (offset**2 / (spread + 1e-6) - spread) @ on_spread / 2
            looks[place] = (whole - head.centre) @ head.axes
        smooth = cv2.GaussianBlur(heat, (0, 0), _WINDOW / 3)
        fine = cv2.resize(smooth, tissue.mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
        # Tiles of bare glass have no say.
        counted = np.array(logits)[np.array(shares) >= 0.5 * max(shares)]
        return Maps(sigmoid(fine), {"tiles": counted, "looks": looks})


class SlideClassifier:
    def __init__(self, model: Model, _settings: Mapping[str, Any]) -> None:
        self._familiarity = Familiarity.of(model)
        self._threshold = model.card.malignant_threshold

    def classify(self, tissue: Tissue, maps: Maps, spots: Sequence[Spot]) -> Assessment:
        unfamiliar = self._familiarity.check(overview(tissue))
        looks, opinions = maps.extras["looks"], []
        # Heat from a few patches is noisy, and only whole tiles are calibrated. So the hottest
        # spot scores as the worst tile does, and the others in proportion.
        gain = sigmoid(maps.extras["tiles"].max()) / max(float(maps.evidence.max()), 1e-6)
        for spot in spots:
            score = min(1.0, float(gain * spot.peak))
            share = resize_to(spot.region.astype(np.float32), looks.shape[:2]) + 1e-9
            look = np.tensordot(share / share.sum(), looks)
            opinions.append(Opinion(score, score, {}, embedding_of(look, score, score)))
        score = float(sigmoid(image_logit(maps.extras["tiles"])))
        label = Label.MALIGNANT if score >= self._threshold else Label.BENIGN
        return Assessment(opinions, label, score, unfamiliar=unfamiliar)
