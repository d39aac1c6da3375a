"""Grey values as the detectors see them, in training and in reading alike."""

import cv2
import numpy as np

from workstation.imaging.resample import resize, resize_to

OUTSIDE = -2.0


def local_mean(values: np.ndarray, mask: np.ndarray, sigma: float) -> np.ndarray:
    """A wide Gaussian mean over the tissue alone, so that air does not darken the skin line."""
    weights = mask.astype(np.float32)
    total, weight = (
        cv2.GaussianBlur(resize(layer, 1 / 8), (0, 0), sigma / 8)
        for layer in (values * weights, weights)
    )
    return resize_to(total / (weight + 1e-4), mask.shape)


def standardise(grey: np.ndarray, mask: np.ndarray, flatten: float) -> np.ndarray:
    """Zero mean and unit deviation over the tissue, and a fixed dark value outside it.

    `flatten` is the share of slow shading that is taken out first. Digital systems even out the
    breast's thickness and film does not; without the shading the two look much alike.
    """
    values = grey.astype(np.float32)
    if flatten:
        values -= flatten * local_mean(values, mask, sigma=36)
    mean, deviation = (each.item() for each in cv2.meanStdDev(values, mask=mask.view(np.uint8)))
    values = (values - mean) / max(deviation, 1.0)
    return np.where(mask, values.clip(-4, 5), np.float32(OUTSIDE))
