"""Histology images as another laboratory and another objective would show them."""

import cv2
import numpy as np

from workstation.imaging.resample import resize


def restained(pixels: np.ndarray, like: np.ndarray) -> np.ndarray:
    """With the colour statistics of another slide (Reinhard's transfer), whatever its label."""
    own, other = (cv2.cvtColor(each, cv2.COLOR_RGB2LAB) for each in (pixels, like))
    (mean, spread), (new_mean, new_spread) = (
        np.reshape(cv2.meanStdDev(each), (2, 3)) for each in (own, other)
    )
    gain = np.sqrt((new_spread + 1) / (spread + 1))  # halfway: contrast also tells of nuclei
    moved = ((own - mean) * gain + new_mean).clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(moved, cv2.COLOR_LAB2RGB)


def remagnified(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Turned, zoomed in or out, and no larger than before."""
    zoomed = resize(pixels, np.exp(rng.uniform(-0.5, 0.4)))
    top, left = rng.integers(np.maximum(np.subtract(zoomed.shape, pixels.shape)[:2], 0) + 1)
    field = zoomed[top : top + pixels.shape[0], left : left + pixels.shape[1]]
    return np.ascontiguousarray(np.rot90(field, int(rng.integers(4))))
