"""Homogeneity criteria.

A criterion is a few measures of each pixel, with a limit on each. A window or segment is
homogeneous while the range of every measure over it stays within that measure's limit. Ranges
combine exactly, so a union is tested without going back to its pixels.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from workstation.domain.analysis import Criterion, Homogeneity

# The limit on the range of brightness or texture (40 is one deviation over the tissue), and the
# number of bands of evidence. No segment crosses from one band into another.
_DEFAULTS = {
    Criterion.EVIDENCE: (56, 7),
    Criterion.BRIGHTNESS: (36, 4),
    Criterion.TEXTURE: (56, 4),
}
_EXTENT = 60


@dataclass(frozen=True, eq=False)
class Measures:
    planes: np.ndarray  # uint8 (measures, rows, columns)
    limits: np.ndarray  # one a measure
    extent: int  # no segment is wider or taller, so that one click never takes half a breast


def measure(
    grey: np.ndarray, tissue: np.ndarray, evidence: np.ndarray, homogeneity: Homogeneity
) -> Measures:
    """Evidence is always among the measures, or a segment's one score could hide a lesion."""
    describe = _texture if homogeneity.criterion is Criterion.TEXTURE else _brightness
    limit, bands = _DEFAULTS[homogeneity.criterion]
    coarseness = homogeneity.tolerance**0.5
    # Bands are narrower where evidence is weak, so that faint candidates have an edge too.
    band_of = (np.sqrt(np.arange(256) / 256) * round(bands / coarseness)).astype(np.uint8)
    return Measures(
        np.stack([describe(grey, tissue), cv2.LUT(evidence, band_of)]),
        np.array([min(255, round(limit * homogeneity.tolerance)), 0], np.uint8),
        round(_EXTENT * coarseness),
    )


def _brightness(grey: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    """Morphological pre-filtering: specks and pinholes must not split a window."""
    square = np.ones((3, 3), np.uint8)
    opened = cv2.morphologyEx(grey, cv2.MORPH_OPEN, square)
    return _stretch(cv2.blur(cv2.morphologyEx(opened, cv2.MORPH_CLOSE, square), (5, 5)), tissue)


def _texture(grey: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    roughness = cv2.absdiff(grey, cv2.medianBlur(grey, 5)).astype(np.float32)
    return _stretch(cv2.GaussianBlur(roughness, (0, 0), 4), tissue)


def _stretch(plane: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    """To one spread over the tissue, so that limits mean the same under any contrast."""
    mean, deviation = (each.item() for each in cv2.meanStdDev(plane, mask=tissue.view(np.uint8)))
    gain = 40 / max(deviation, 0.5)
    return cv2.addWeighted(plane, gain, plane, 0, 128 - gain * mean, dtype=cv2.CV_8U)
