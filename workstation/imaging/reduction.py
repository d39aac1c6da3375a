"""Smaller copies of an image, filtered, and placed exactly."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from workstation.domain.geometry import Grid, Shape
from workstation.imaging.resample import resize_to


def fit(shape: Sequence[int], longest: int) -> Shape:
    """The shape reduced so that neither side is over `longest`."""
    scale = min(1.0, longest / max(shape[:2]))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def halve(pixels: np.ndarray) -> np.ndarray:
    """Averages of two by two. An odd last row or column is left out, which is far quicker."""
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    return resize_to(pixels[: 2 * rows, : 2 * columns], (rows, columns))


def regrid(pixels: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
    """Area averages on `target`, from a finer `source` that need not line up with it."""
    factor = max(2, math.ceil((target.cell / source.cell).max()))
    fine = replace(target, shape=(factor * target.shape[0], factor * target.shape[1]))
    matrix = np.column_stack(
        [np.diag(fine.cell / source.cell), source.to_cells(fine.to_stored((0, 0)))]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(pixels, matrix, fine.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
    return resize_to(aligned, target.shape)
