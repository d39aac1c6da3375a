"""The stained tissue of a histology image."""

import cv2
import numpy as np

from workstation.analysis.tissue import Tissue
from workstation.domain.errors import UnsupportedError
from workstation.domain.geometry import Orientation
from workstation.domain.image import Picture
from workstation.imaging.resample import resize, resize_to

# A small image is one microscope field. All such fields get one size, at which a sharp image and
# a soft one look alike. A larger image is halved, or reduced to the largest working size.
_FIELD_SIDE = 280
_LARGEST_SIDE = 1600


def slide_tissue(picture: Picture) -> Tissue:
    if picture.pixels.ndim == 2:
        raise UnsupportedError("The histology model reads colour images of H&E stain only")
    side = np.sqrt(picture.pixels[..., 0].size)
    scale = min(max(_FIELD_SIDE / side, 0.5), _LARGEST_SIDE / side)
    small = resize(picture.pixels, min(1.0, 400 / side))
    upright = _by_weight(small)
    stained = _stained(np.ascontiguousarray(upright.apply(small)))
    if stained.mean() < 0.01:
        raise UnsupportedError("No stained tissue was found in this image")
    pixels = upright.apply(picture.pixels)
    mask = resize_to(stained.astype(np.uint8) * 255, pixels.shape[:2]) > 127
    return Tissue.cut(picture, pixels, mask, (scale, scale), upright)


def _stained(pixels: np.ndarray) -> np.ndarray:
    """All but bare glass and black borders. Fat and lumens inside the tissue stay in."""
    darkest, brightest = (pick.reduce(cv2.split(pixels)) for pick in (np.minimum, np.maximum))
    coloured = (brightest - darkest > 12) & (brightest > 40)
    return cv2.blur(coloured.astype(np.float32), (31, 31)) > 0.08


def _by_weight(pixels: np.ndarray) -> Orientation:
    """A slide has no up; a layout chosen from its pixels gives all eight the same result."""
    green = pixels[..., 1]
    y, x = (green.mean(axis) @ np.linspace(-1, 1, green.shape[1 - axis]) for axis in (1, 0))
    rows, columns = green.shape
    transpose = bool(abs(y) > abs(x) if rows == columns else rows > columns)
    across, down = (y, x) if transpose else (x, y)
    return Orientation(transpose, bool(across > 0), bool(down > 0))
