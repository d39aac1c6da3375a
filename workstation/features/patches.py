"""The square of pixels that a descriptor or a network is given."""

import cv2
import numpy as np

from workstation.domain.image import Picture

PATCH_SIDE = 224
_MARGIN = 1.5  # a mass's border and surroundings say as much as its middle
_LEAST_SIDE = 16

Bounds = tuple[float, float, float, float]  # left, top, right, bottom in stored pixels


def patch(picture: Picture, lesion: Bounds | None = None) -> np.ndarray:
    """RGB and hung: the whole picture, or a lesion with its contrast stretched."""
    pixels = picture.pixels if lesion is None else _around(picture, lesion)
    pixels = np.ascontiguousarray(picture.info.hanging.apply(pixels))
    filtering = cv2.INTER_AREA if min(pixels.shape[:2]) > PATCH_SIDE else cv2.INTER_CUBIC
    square = cv2.resize(pixels, (PATCH_SIDE, PATCH_SIDE), interpolation=filtering)
    if lesion is not None:
        square = cv2.normalize(square, None, 0, 255, cv2.NORM_MINMAX)
    return square if square.ndim == 3 else cv2.cvtColor(square, cv2.COLOR_GRAY2RGB)


def _around(picture: Picture, lesion: Bounds) -> np.ndarray:
    first, last = picture.grid.to_cells(np.reshape(lesion, (2, 2)))
    side = max(_LEAST_SIDE, round(_MARGIN * max(last - first)))
    return cv2.getRectSubPix(picture.pixels, (side, side), ((first + last) / 2).tolist())
