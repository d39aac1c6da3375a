"""Window combining: merge neighbours for as long as their union stays homogeneous."""

import numpy as np

from workstation.cascade.criteria import Measures
from workstation.cascade.windows import Windows

_FULL = 1024  # the load of a union that just reaches a limit
_SHUFFLE = np.int64(2654435761)


def combine(windows: Windows, measures: Measures) -> np.ndarray:
    """Each window's segment, numbered from 1; entry 0 stays 0.

    Each round merges, all at once, the pairs that are each other's best partner. Ranges only grow,
    so a pair that fails the test once is never tried again.
    """
    last = windows.size - 1
    # Minima are negated, so that the range of a union takes one maximum and one sum.
    bounds = np.vstack(
        [
            np.vstack([windows.high, windows.top + last, windows.left + last]),
            -np.vstack([windows.low, windows.top, windows.left]),
        ]
    ).T.astype(np.int16, order="C")
    limits = np.append(measures.limits, [measures.extent - 1] * 2)
    weights = (_FULL / limits.clip(1)).astype(np.float32)
    first, second = _neighbours(windows)
    parent = np.arange(len(bounds))
    best = np.empty(len(bounds), np.int64)
    while len(first):
        union = np.maximum(bounds.take(first, 0), bounds.take(second, 0))
        fits, cost = np.ones(len(first), bool), np.zeros(len(first), np.float32)
        for column, (limit, weight) in enumerate(zip(limits.tolist(), weights, strict=True)):
            spread = union[:, column] + union[:, column + len(limits)]
            fits &= spread <= limit
            cost += spread * weight
        kept = np.flatnonzero(fits)
        first, second = first[kept], second[kept]
        # Coarse costs with shuffled ties: in a smooth gradient, exact costs would queue the merges.
        rank = cost[kept].astype(np.int64) >> 7 << 32 | kept * _SHUFFLE & 0xFFFFFFFF
        best.fill(np.iinfo(np.int64).max)
        np.minimum.at(best, first, rank)
        np.minimum.at(best, second, rank)
        agreed = np.flatnonzero((best[first] == rank) & (best[second] == rank))
        bounds[first[agreed]] = union[kept[agreed]]
        parent[second[agreed]] = first[agreed]
        first, second = parent[first], parent[second]
        apart = np.flatnonzero(first != second)
        first, second = first[apart], second[apart]
    while not np.array_equal(root := parent[parent], parent):
        parent = root
    return (np.cumsum(parent == np.arange(len(parent)), dtype=np.int32) - 1)[parent]


def _neighbours(windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """Every touching pair, once: a window looks just past the start of each of its sides.

    Of two neighbours the smaller lies wholly along the larger, so it is sure to see it.
    """
    index = np.pad(windows.index, 1)
    own = np.arange(1, len(windows.size))
    size, width = windows.size[1:], index.shape[1]
    corner = (windows.top[1:] + 1) * width + windows.left[1:] + 1
    first, second = [], []
    for step, margin in ((size, 0), (size * width, 0), (-1, 1), (-width, 1)):
        other = index.ravel()[corner + step]
        seen = np.flatnonzero((other > 0) & (windows.size[other] >= size + margin))
        first.append(own[seen])
        second.append(other[seen])
    return np.concatenate(first), np.concatenate(second).astype(np.int64)
