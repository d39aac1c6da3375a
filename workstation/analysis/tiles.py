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
from workstation.analysis.runtime import Graph, side_by_side
from workstation.analysis.scores import sigmoid
from workstation.analysis.stages import Assessment, Maps, Opinion, Spot, embedding_of
from workstation.analysis.tissue import Tissue
from workstation.domain.analysis import Label
from workstation.imaging.resample import resize_to

FILE = "tiles.npz"
NETWORK = "network.onnx"
_TILE = 20  # patches across
_WINDOW = 7  # patches that a point of the heat map looks at, across


def tiles(pixels: np.ndarray) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """Each tile's place in the image's grid of patches, and its pixels."""
    rows, columns = patch_grid(pixels)
    fitted = resize_to(pixels, (rows * PATCH, columns * PATCH))
    cuts = (
        itertools.pairwise(np.linspace(0, side, max(1, round(side / _TILE)) + 1, dtype=int))
        for side in (rows, columns)
    )
    for (top, bottom), (left, right) in itertools.product(*cuts):
        tile = fitted[top * PATCH : bottom * PATCH, left * PATCH : right * PATCH]
        yield np.s_[top:bottom, left:right], tile


def patch_views(tile: np.ndarray) -> np.ndarray:
    return encode(tile[None])[1][0]


def network_logits(network: Graph, tile: np.ndarray) -> np.ndarray:
    """One for each of the tile's patches."""
    (logits,) = network(tile.transpose(2, 0, 1)[None].astype(np.float32))
    return resize_to(logits[0, 0], patch_grid(tile))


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
    on_network: np.ndarray
    bias: np.ndarray
    centre: np.ndarray
    axes: np.ndarray  # reduce a texture to an embedding


class TileDetector:
    """Evidence here is the chance of malignancy."""

    def __init__(self, model: Model, _settings: Mapping[str, Any]) -> None:
        self._head = TileHead(**model.arrays(FILE))
        self._network = model.graph(NETWORK, abreast=True)

    def detect(self, tissue: Tissue) -> Maps:
        grid = patch_grid(tissue.pixels)
        filled = resize_to(tissue.mask.astype(np.float32), grid)
        heat = np.zeros(grid, np.float32)
        looks = np.zeros((*grid, self._head.axes.shape[1]), np.float32)
        places, pixels = zip(*tiles(tissue.pixels), strict=True)
        for place, (logits, look) in zip(places, side_by_side(self._read, pixels), strict=True):
            heat[place], looks[place] = logits, look
        smooth = cv2.GaussianBlur(heat, (0, 0), _WINDOW / 3)
        fine = cv2.resize(smooth, tissue.mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
        # Tiles of bare glass have no say.
        means, shares = np.array([(heat[at].mean(), filled[at].mean()) for at in places]).T
        return Maps(sigmoid(fine), {"tiles": means[shares >= 0.5 * shares.max()], "looks": looks})

    def _read(self, tile: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each patch's own part in the tile's logit, which is their mean; and the tile's look."""
        head, cells = self._head, patch_views(tile)
        whole = texture(cells)
        (mean, spread), (on_mean, on_spread) = np.split(whole, 2), np.split(head.weights, 2)
        offset = cells - mean
        logits = whole @ head.weights + head.bias + offset @ on_mean
        logits += (offset**2 / (spread + 1e-6) - spread) @ on_spread / 2
        logits += head.on_network * network_logits(self._network, tile)
        return logits, (whole - head.centre) @ head.axes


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
