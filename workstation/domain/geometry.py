"""Geometry in the one coordinate system: the file's stored pixels.

A point is (x, y) = (column, row). Whole numbers are pixel centres, so an image spans
-0.5 to width - 0.5. A shape is (rows, columns), as in NumPy.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Point: TypeAlias = tuple[float, float]
Ring: TypeAlias = tuple[Point, ...]
Shape: TypeAlias = tuple[int, int]


@dataclass(frozen=True)
class Spacing:
    """Millimetres between pixel centres, and where that figure comes from."""

    x_mm: float
    y_mm: float
    basis: str = ""


@dataclass(frozen=True)
class Orientation:
    """One of the eight layouts: transpose first, then flip."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """A view of the pixels in this layout."""
        turned = pixels.swapaxes(0, 1) if self.transpose else pixels
        return turned[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]

    def inverse(self) -> "Orientation":
        return Orientation(True, self.flip_y, self.flip_x) if self.transpose else self

    def shape(self, source: Shape) -> Shape:
        return (source[1], source[0]) if self.transpose else source

    def move(self, points: ArrayLike, source: Shape) -> np.ndarray:
        """Where points on an image of shape `source` land after `apply`."""
        moved = np.asarray(points, float)[..., :: -1 if self.transpose else 1]
        last = np.array(self.shape(source))[::-1] - 1
        return np.where([self.flip_x, self.flip_y], last - moved, moved)


@dataclass(frozen=True)
class Grid:
    """A raster of `shape` cells laid over a rectangle of stored pixels, in the stored layout.

    `left` and `top` are the rectangle's outer edges: -0.5 where it starts at the first pixel.
    """

    shape: Shape
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def over(cls, stored: Shape, shape: Shape | None = None) -> "Grid":
        """A grid on the whole image; without `shape`, one cell a pixel."""
        return cls(shape or stored, -0.5, -0.5, stored[1], stored[0])

    @property
    def cell(self) -> np.ndarray:
        """A cell's width and height in stored pixels."""
        return np.array([self.width / self.shape[1], self.height / self.shape[0]])

    def to_stored(self, cells: ArrayLike) -> np.ndarray:
        return (np.asarray(cells, float) + 0.5) * self.cell + (self.left, self.top)

    def to_cells(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points, float) - (self.left, self.top)) / self.cell - 0.5


@dataclass(frozen=True)
class Outline:
    """Closed rings, filled by the even-odd rule, the largest first.

    A model's outline has one ring; a reader's edits can add islands and holes.
    """

    rings: tuple[Ring, ...]

    @classmethod
    def of(cls, *rings: ArrayLike) -> "Outline":
        rounded = (np.round(np.asarray(ring, float), 2).tolist() for ring in rings)
        return cls(tuple(tuple((x, y) for x, y in ring) for ring in rounded))

    @property
    def points(self) -> np.ndarray:
        return np.concatenate([np.asarray(ring, float) for ring in self.rings])

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right, bottom."""
        (left, top), (right, bottom) = self.points.min(0), self.points.max(0)
        return float(left), float(top), float(right), float(bottom)

    def diameter(self, spacing: Spacing | None = None) -> float:
        """The longest extent: in millimetres, or in pixels without a spacing."""
        points = self.points * ((spacing.x_mm, spacing.y_mm) if spacing else 1)
        angles = np.linspace(0, np.pi, 360, endpoint=False)
        return float(np.ptp(points @ np.stack([np.cos(angles), np.sin(angles)]), axis=0).max())
