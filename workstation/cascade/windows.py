"""Window formation: split into four until a window is homogeneous or a single pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from workstation.cascade import codes
from workstation.cascade.criteria import Measures


@dataclass(frozen=True, eq=False)
class Windows:
    """Indivisible windows, numbered from 1. Entry 0 of each array stands for what is not tissue."""

    index: np.ndarray  # each pixel's window
    top: np.ndarray
    left: np.ndarray
    size: np.ndarray
    low: np.ndarray  # (measures, windows)
    high: np.ndarray

    @property
    def root_size(self) -> int:
        return 1 << (max(self.index.shape) - 1).bit_length()

    def route_codes(self) -> np.ndarray:
        level = np.log2(self.root_size // self.size).astype(int)
        return codes.encode(level, self.top // self.size, self.left // self.size)


def form_windows(measures: Measures, tissue: np.ndarray) -> Windows:
    rows, columns = tissue.shape
    # Anything wider than the extent is split untested, so the descent starts at this depth.
    depth = min(measures.extent, max(rows, columns)).bit_length() - 1
    padding = ((0, 0), (0, -rows % (1 << depth)), (0, -columns % (1 << depth)))
    planes = np.pad(np.concatenate([measures.planes, tissue[None].view(np.uint8)]), padding)
    lows, highs = [planes], [planes]
    for _ in range(depth):
        lows.append(_halve(lows[-1], np.minimum))
        highs.append(_halve(highs[-1], np.maximum))

    index = np.zeros(lows[-1].shape[1:], np.int32)
    nothing = np.zeros((len(measures.limits), 1), np.uint8)
    found = [(np.zeros(1, int), np.zeros(1, int), np.ones(1, int), nothing, nothing)]
    # Windows get half the range that segments do, which leaves combining room to round them off.
    limits = measures.limits[:, None, None] // 2
    count = 1
    for level in range(depth, -1, -1):
        low, high, size = lows[level], highs[level], 1 << level
        index = cv2.resize(index, low.shape[:0:-1], interpolation=cv2.INTER_NEAREST)
        whole = (index == 0) & low[-1].view(bool)
        whole &= (high[:-1] - low[:-1] <= limits).all(0)
        at = np.flatnonzero(whole)
        index.ravel()[at] = np.arange(count, count + len(at))
        count += len(at)
        row, column = np.divmod(at, whole.shape[1])
        ranges = (each[:-1].reshape(len(nothing), -1).take(at, 1) for each in (low, high))
        found.append(
            (row * size, column * size, np.full(len(at), size), next(ranges), next(ranges))
        )
    arrays = (np.concatenate(part, axis=-1) for part in zip(*found, strict=True))
    return Windows(index[:rows, :columns], *arrays)


def _halve(planes: np.ndarray, pick: np.ufunc) -> np.ndarray:
    tall = pick(planes[:, ::2], planes[:, 1::2])
    return pick(tall[:, :, ::2], tall[:, :, 1::2])
