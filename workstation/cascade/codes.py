"""Route codes: a leading 1, then two bits for each step down from the root window.

A step is 0 for the top left quarter, 1 top right, 2 bottom left and 3 bottom right.
"""

import numpy as np


def encode(level: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """`row` and `column` count windows of that level."""
    code = np.int64(1) << (2 * level.astype(np.int64))
    for bit in range(int(level.max(initial=0))):
        code |= ((row >> bit & 1) << 1 | column >> bit & 1).astype(np.int64) << 2 * bit
    return code


def decode(code: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Level, row and column."""
    level = (np.frexp(code)[1] - 1) // 2
    route = code - (np.int64(1) << (2 * level.astype(np.int64)))
    row, column = np.zeros_like(code), np.zeros_like(code)
    for bit in range(int(level.max(initial=0))):
        row |= (route >> 2 * bit + 1 & 1) << bit
        column |= (route >> 2 * bit & 1) << bit
    return level, row, column
