"""Finds lines of burnt-in text, in any script, without reading them.

Text is a row of sharp, thin marks of like height and like ink, which tissue seldom is.
"""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree

from workstation.imaging.resample import resize

_WIDEST_STROKE = 7
_LEAST_CONTRAST = 55
_PURE_FROM = 190
_HEIGHTS = (5, 48)  # larger letters are found on a smaller copy
_LEAST_SHARPNESS = 0.72  # the step at a mark's edge, as a share of its contrast


def find_text(shown: np.ndarray) -> np.ndarray:
    """A mask of boxes around the text in an 8-bit picture, with a margin for odd letters."""
    mask = np.zeros(shown.shape[:2], bool)
    scale = 1
    while scale == 1 or max(mask.shape) / scale > 200:
        small = resize(shown, 1 / scale)
        brightest = np.maximum.reduce(cv2.split(small))
        for ink, pure in itertools.product((brightest, 255 - brightest), (False, True)):
            marks = _marks(ink, pure)
            # Layers of tissue look like letters on their side, so a column must be longer.
            for turned, view, least in ((marks, mask, 3), (marks[:, [1, 0, 3, 2, 4]], mask.T, 5)):
                for left, top, right, bottom in _lines(turned, least):
                    view[top * scale : bottom * scale, left * scale : right * scale] = True
        scale *= 2
    return mask


def _marks(ink: np.ndarray, pure: bool) -> np.ndarray:
    """Left, top, width, height and ink level of each mark that could be a letter.

    `pure` looks only at ink near full strength, which parts letters from the tissue they touch.
    """
    if pure:
        ink = np.maximum(ink, max(_PURE_FROM, int(np.percentile(ink[::4, ::4], 95))))
    least = _LEAST_CONTRAST // 2 if pure else _LEAST_CONTRAST
    square = np.ones((_WIDEST_STROKE + 2,) * 2, np.uint8)
    contrast = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, square)
    nearby = cv2.dilate(contrast, np.ones((5, 5), np.uint8))
    strokes = (nearby > least) & (contrast > nearby // 2)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(strokes.view(np.uint8))
    if count == 1:
        return np.zeros((0, 5))
    own, index = labels[strokes], np.arange(1, count)
    step = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[strokes]
    level, peak = (np.asarray(ndimage.maximum(x[strokes], own, index)) for x in (ink, contrast))
    sharp = ndimage.mean(step, own, index) > _LEAST_SHARPNESS * peak * (0.92 if pure else 1)
    return np.column_stack([stats[1:, :4], level])[sharp & (peak > least)].astype(float)


def _lines(marks: np.ndarray, least: int) -> Iterator[tuple[int, int, int, int]]:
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
    joined = alike & (gap <= 1.5 * taller) & (shared >= 0.8 * shorter)
    graph = sparse.coo_array((np.ones(joined.sum()), (a[joined], b[joined])), (len(marks),) * 2)
    lines = sparse.csgraph.connected_components(graph, directed=False)[1]
    letters = np.clip(width / height, 1, 1.5)  # a wide mark is letters that touch
    for number in np.flatnonzero(np.bincount(lines, letters) >= least):
        own = lines == number
        size = float(np.median(height[own]))
        yield (
            max(0, int(left[own].min() - 5 * size)),
            max(0, int(top[own].min() - 0.7 * size)),
            int(right[own].max() + 5 * size),
            int(bottom[own].max() + 0.7 * size),
        )
