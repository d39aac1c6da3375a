"""Small raster operations that several analyses share."""

import cv2
import numpy as np

from workstation.domain.geometry import Shape


def resize_to(pixels: np.ndarray, shape: Shape) -> np.ndarray:
    """Averaged when shrinking, so that noise does not alias; interpolated when growing."""
    if pixels.shape[:2] == shape:
        return pixels
    shrinking = shape[0] * shape[1] < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(pixels, shape[::-1], interpolation=method)


def resize(pixels: np.ndarray, scale: float) -> np.ndarray:
    rows, columns = (max(1, round(side * scale)) for side in pixels.shape[:2])
    return resize_to(pixels, (rows, columns))


def largest_part(mask: np.ndarray) -> np.ndarray:
    count, parts, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax() if count > 1 else mask
