"""Finds lines of burnt-in text, in any script, without reading them.

Text is a row of sharp, thin marks of like height and like ink, which tissue seldom is.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree

from workstation.imaging.resample import resize

_WIDEST_STROKE = 7
_LEAST_CONTRAST = 55
_HEIGHTS = (5, 48)  # larger letters are found on a smaller copy
_LEAST_SHARPNESS = 0.72  # the step at a mark's edge, as a share of its contrast


def find_text(shown: np.ndarray) -> np.ndarray:
    """A mask of boxes around the text in an 8-bit picture, with a margin for odd letters."""
    mask = np.zeros(shown.shape[:2], bool)
    scale = 1
    while scale == 1 or max(mask.shape) / scale > 200:
        small = resize(shown, 1 / scale)
        planes = cv2.split(small)
        for ink in (np.maximum.reduce(planes), 255 - np.minimum.reduce(planes)):  # light, dark
            marks = _marks(ink)
            for upright, view in ((marks, mask), (marks[:, [1, 0, 3, 2, 4]], mask.T)):
                for left, top, right, bottom in _lines(upright):
                    view[top * scale : bottom * scale, left * scale : right * scale] = True
        scale *= 2
    return mask


def _marks(ink: np.ndarray) -> np.ndarray:
    """Left, top, width, height and ink level of each mark that could be a letter."""
    square = np.ones((_WIDEST_STROKE + 2,) * 2, np.uint8)
    contrast = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, square)
    nearby = cv2.dilate(contrast, np.ones((5, 5), np.uint8))
    strokes = (nearby > _LEAST_CONTRAST) & (contrast > nearby // 2)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(strokes.view(np.uint8))
    if count == 1:
        return np.zeros((0, 5))
    own, index = labels[strokes], np.arange(1, count)
    step = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[strokes]
    level, peak = (np.asarray(ndimage.maximum(x[strokes], own, index)) for x in (ink, contrast))
    sharp = ndimage.mean(step, own, index) > _LEAST_SHARPNESS * peak
    return np.column_stack([stats[1:, :4], level])[sharp & (peak > _LEAST_CONTRAST)].astype(float)


def _lines(marks: np.ndarray) -> Iterator[tuple[int, int, int, int]]:
    marks = marks[(marks[:, 3] >= _HEIGHTS[0]) & (marks[:, 3] <= _HEIGHTS[1])]
    if len(marks) < 2:
        return
    left, top, width, height, level = marks.T
    right, bottom = left + width, top + height
    centres = np.column_stack([(left + right) / 6, (top + bottom) / 2])
    a, b = KDTree(centres).query_pairs(_HEIGHTS[1], output_type="ndarray").T
    taller, shorter = np.maximum(height[a], height[b]), np.minimum(height[a], height[b])
    gap = np.maximum(left[a] - right[b], left[b] - right[a])
    shared = np.minimum(bottom[a], bottom[b]) - np.maximum(top[a], top[b])
    alike = (taller <= 1.7 * shorter) & (np.abs(level[a] - level[b]) <= 30)
    joined = alike & (gap <= 0.9 * taller) & (shared >= 0.8 * shorter)
    graph = sparse.coo_array((np.ones(joined.sum()), (a[joined], b[joined])), (len(marks),) * 2)
    lines = sparse.csgraph.connected_components(graph, directed=False)[1]
    for number in np.flatnonzero(np.bincount(lines) >= 3):
        own = lines == number
        size = float(np.median(height[own]))
        yield (
            max(0, int(left[own].min() - 3 * size)),
            max(0, int(top[own].min() - 0.5 * size)),
            int(right[own].max() + 3 * size),
            int(bottom[own].max() + 0.5 * size),
        )
