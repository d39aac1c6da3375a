"""Outlines to masks and back."""

import cv2
import numpy as np

from workstation.domain.geometry import Grid, Outline


def fill(outline: Outline, grid: Grid) -> np.ndarray:
    """The cells whose centres lie inside the outline."""
    crossings = np.zeros((grid.shape[0], grid.shape[1] + 1), np.uint8)
    for ring in outline.rings:
        start = grid.to_cells(ring)
        end = np.roll(start, -1, axis=0)
        rows = np.arange(
            max(0, int(start[:, 1].min())), min(grid.shape[0], int(start[:, 1].max()) + 1)
        )
        at, edge = np.nonzero((start[:, 1] <= rows[:, None]) != (end[:, 1] <= rows[:, None]))
        run, rise = (end - start)[edge].T
        x = start[edge, 0] + (rows[at] - start[edge, 1]) * run / rise
        np.bitwise_xor.at(crossings, (rows[at], np.ceil(x).clip(0, grid.shape[1]).astype(int)), 1)
    return np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1].astype(bool)


def trace(mask: np.ndarray, grid: Grid) -> Outline | None:
    """The outline along the outer edges of the mask's cells, which `fill` turns back into it."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if not width:
        return None
    # Contours pass through cell centres, so trace the lattice of half-cells, grown to the edges.
    lattice = np.zeros((2 * height + 1, 2 * width + 1), np.uint8)
    lattice[1::2, 1::2] = mask[top : top + height, left : left + width]
    lattice = cv2.dilate(lattice, np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(lattice, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = sorted(contours, key=cv2.contourArea, reverse=True)
    return Outline.of(*(grid.to_stored((ring[:, 0] - 1) / 2 + (left, top)) for ring in rings))
