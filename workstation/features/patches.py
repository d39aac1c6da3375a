"""The square of pixels that a descriptor or a network is given."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

PATCH_SIDE = 224
_MARGIN = 1.5  # a mass's border and surroundings say as much as its middle
_LEAST_SIDE = 16


def patch(pixels: np.ndarray, corners: ArrayLike | None = None) -> np.ndarray:
    """The whole image or, with its contrast stretched, the lesion between two (x, y) corners."""
    if corners is not None:
        side = max(_LEAST_SIDE, round(_MARGIN * np.ptp(corners, axis=0).max()))
        pixels = cv2.getRectSubPix(pixels, (side, side), np.asarray(corners).mean(0).tolist())
    filtering = cv2.INTER_AREA if min(pixels.shape[:2]) > PATCH_SIDE else cv2.INTER_CUBIC
    square = cv2.resize(pixels, (PATCH_SIDE, PATCH_SIDE), interpolation=filtering)
    return square if corners is None else cv2.normalize(square, None, 0, 255, cv2.NORM_MINMAX)


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
