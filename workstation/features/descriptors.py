"""SIFT, GIST, HOG and LBP: each turns a patch into a vector of fixed length."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from scipy import fft
from skimage.feature import hog, local_binary_pattern

SIFT_LENGTH = 128
_SIDE = 112
_GIST_PADDING = 8
_GIST_SCALES, _GIST_ANGLES, _GIST_BLOCKS = 4, 8, 4


def _grey(patch: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def dense_sift(patch: np.ndarray) -> np.ndarray:
    """Descriptors on a 12 x 12 lattice, end to end: a smooth mass has too few key points."""
    steps = range(12, _SIDE - 11, 8)
    points = [cv2.KeyPoint(x, y, 4, 0) for y in steps for x in steps]
    return cv2.SIFT.create().compute(_grey(patch), points)[1].astype(np.uint8).ravel()


def gist(patch: np.ndarray) -> np.ndarray:
    """Mean Gabor energy by scale, angle, block row and block column."""
    grey = np.pad(_grey(patch), _GIST_PADDING, "symmetric").astype(np.float32)
    spectrum = fft.fft2((grey - grey.mean()) / (grey.std() + 1))
    inner = slice(_GIST_PADDING, -_GIST_PADDING)
    energy = np.abs(fft.ifft2(spectrum * _gabor_bank())[:, inner, inner])
    block = _SIDE // _GIST_BLOCKS
    return energy.reshape(-1, _GIST_BLOCKS, block, _GIST_BLOCKS, block).mean((2, 4)).ravel()


@cache
def _gabor_bank() -> np.ndarray:
    steps = fft.fftfreq(_SIDE + 2 * _GIST_PADDING)
    frequency = steps + 1j * steps[:, None]
    bank = []
    for scale in range(_GIST_SCALES):
        radial = np.abs(frequency) / (0.3 / 1.85**scale) - 1
        for angle in np.arange(_GIST_ANGLES) * np.pi / _GIST_ANGLES:
            turn = np.angle(frequency * np.exp(-1j * angle))
            bank.append(np.exp(-3.5 * radial**2 - 2 * np.pi * turn**2) * (frequency != 0))
    return np.array(bank, np.float32)


def oriented_gradients(patch: np.ndarray) -> np.ndarray:
    return hog(_grey(patch), 9, (14, 14), (2, 2)).astype(np.float32)


def binary_patterns(patch: np.ndarray) -> np.ndarray:
    """Histograms of the 59 uniform patterns, at three radii."""
    grey = _grey(patch)
    codes = [local_binary_pattern(grey, 8, radius, "nri_uniform") for radius in (1, 2, 4)]
    counts = [np.bincount(code.astype(int).ravel(), minlength=59) for code in codes]
    return (np.concatenate(counts) / grey.size).astype(np.float32)


DESCRIPTORS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "sift": dense_sift,
    "gist": gist,
    "hog": oriented_gradients,
    "lbp": binary_patterns,
}
