"""The frozen DINOv2-small encoder that the shipped classifiers share."""

import functools
import threading

import cv2
import numpy as np

from workstation import paths
from workstation.analysis.runtime import Graph
from workstation.analysis.tissue import Tissue
from workstation.imaging.resample import resize_to

# Stored models and embeddings depend on these very weights: new ones need a new name.
ENCODER = paths.RESOURCES / "encoders" / "dinov2-small-1.onnx"
PATCH = 14
_OVERVIEW = (8 * PATCH, 8 * PATCH)
_FIELD = 280
_loading = threading.Lock()


@functools.cache
def _graph() -> Graph:
    return Graph(ENCODER.read_bytes(), abreast=True)


def encode(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Describe uint8 images, grey or RGB, whose sides are multiples of `PATCH`.

    Returns a vector for each image, and a map of vectors with one for each patch.
    """
    with _loading:
        graph = _graph()
    colour = images if images.ndim == 4 else images[..., None].repeat(3, -1)
    (tokens,) = graph(colour)
    rows, columns = (side // PATCH for side in images.shape[1:3])
    return tokens[:, 0], tokens[:, 1:].reshape(len(images), rows, columns, -1)


def overview(tissue: Tissue) -> np.ndarray:
    """What the tissue looks like: a breast or a scan as a whole, a slide by one full field."""
    if tissue.pixels.ndim == 2:
        pixels = cv2.copyTo(tissue.pixels, tissue.mask.view(np.uint8))
    else:
        depth = cv2.distanceTransform(np.pad(tissue.mask, 1).view(np.uint8), cv2.DIST_C, 3)
        left, top = np.clip(
            np.subtract(cv2.minMaxLoc(depth)[3], _FIELD // 2),
            0,
            np.maximum(np.subtract(tissue.mask.shape[::-1], _FIELD), 0),
        )
        pixels = tissue.pixels[top : top + _FIELD, left : left + _FIELD]
    small = cv2.normalize(resize_to(pixels, _OVERVIEW), None, 0, 255, cv2.NORM_MINMAX)
    return encode(small[None])[0][0]
