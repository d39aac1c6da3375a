"""The one transform from stored pixels to the screen.

It passes through the *plane*: the image as hung, in millimetres, with its origin at the middle
of the chest wall (or of the image) and x growing towards the nipple. A right and a left breast
look alike in the plane, so viewports that share a `Camera` move as mirror images.

Screen positions are device pixels, and pixel `i` spans `i` to `i + 1`.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from workstation.domain.geometry import Point, Spacing
from workstation.domain.image import ImageInfo, Modality, Side

# Only for laying out an image that has no scale. No measurement uses it.
NOMINAL_HEIGHT_MM = 240.0
MOST_MAGNIFIED = 32.0  # device pixels for one stored pixel


class Basis(Enum):
    """What a zoom of 1 means."""

    FIT = auto()
    PIXELS = auto()
    TRUE_SIZE = auto()


@dataclass(frozen=True)
class Camera:
    basis: Basis = Basis.FIT
    zoom: float = 1.0
    pan: Point = (0.0, 0.0)  # the point of the plane that lies at the viewport's anchor
    part: str = ""  # which quadrant this is, while stepping through them


@dataclass(frozen=True)
class Placement:
    """Where an image lies in the plane."""

    info: ImageInfo

    @cached_property
    def spacing(self) -> Spacing | None:
        rows, columns = self.info.shape
        return self.info.spacing_at((columns / 2, rows / 2))

    @cached_property
    def chest_wall(self) -> Side | None:
        """The edge of the viewport that a mammogram is hung against."""
        return self.info.side if self.info.modality is Modality.MG else None

    @property
    def mirror(self) -> np.ndarray:
        return np.array([-1.0 if self.chest_wall is Side.RIGHT else 1.0, 1.0])

    @property
    def anchor(self) -> np.ndarray:
        """The plane's origin, as a share of the hung image's or the viewport's size."""
        return np.array([{Side.LEFT: 0.0, Side.RIGHT: 1.0, None: 0.5}[self.chest_wall], 0.5])

    @cached_property
    def pixel(self) -> np.ndarray:
        """Width and height of a hung pixel."""
        if self.spacing is None:
            return np.full(2, NOMINAL_HEIGHT_MM / self.info.hanging.shape(self.info.shape)[0])
        size = np.array([self.spacing.x_mm, self.spacing.y_mm])
        return size[::-1] if self.info.hanging.transpose else size

    @cached_property
    def size(self) -> np.ndarray:
        return self.pixel * self.info.hanging.shape(self.info.shape)[::-1]

    @cached_property
    def to_hung(self) -> np.ndarray:
        """The 2x3 matrix from stored pixels to millimetres from the hung image's top left."""
        origin, right, down = self.info.hanging.move([(0, 0), (1, 0), (0, 1)], self.info.shape)
        return np.column_stack([right - origin, down - origin, origin + 0.5]) * self.pixel[:, None]


@dataclass(frozen=True)
class Transform:
    """A placed image, seen in a viewport of `size` at `scale` device pixels a millimetre."""

    placement: Placement
    size: tuple[int, int]
    scale: float
    pan: Point = (0.0, 0.0)

    @property
    def magnification(self) -> float:
        """Device pixels for one stored pixel, along its shorter side."""
        return self.scale * float(self.placement.pixel.min())

    @cached_property
    def corner(self) -> tuple[int, int]:
        """Where the hung image's top left lies. Whole, so that 1:1 is exact and a pan is a copy."""
        placed = self.placement
        from_anchor = (placed.anchor * placed.size + placed.mirror * self.pan) * self.scale
        x, y = np.floor(placed.anchor * self.size - from_anchor + 0.5)
        return int(x), int(y)

    @cached_property
    def extent(self) -> tuple[int, int]:
        width, height = np.maximum(np.round(self.placement.size * self.scale), 1)
        return int(width), int(height)

    @cached_property
    def matrix(self) -> np.ndarray:
        """The 2x3 matrix from stored pixels to the screen."""
        matrix = self.placement.to_hung * self.scale
        matrix[:, 2] += self.corner
        return matrix

    def to_screen(self, stored: ArrayLike) -> np.ndarray:
        return np.asarray(stored, float) @ self.matrix[:, :2].T + self.matrix[:, 2]

    def to_stored(self, screen: ArrayLike) -> np.ndarray:
        return (np.asarray(screen, float) - self.matrix[:, 2]) @ self._inverse.T

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.inv(self.matrix[:, :2])

    def moved(self, right: float, down: float) -> "Transform":
        """The image dragged by so many device pixels."""
        x, y = self.pan - self.placement.mirror * (right, down) / self.scale
        return replace(self, pan=(float(x), float(y)))

    def zoomed(self, factor: float, fixed: ArrayLike) -> "Transform":
        """Magnified about a place on the screen."""
        reach = np.asarray(fixed, float) - self.placement.anchor * self.size
        return replace(self, scale=self.scale * factor).moved(*(reach * (1 - factor)))

    def centred(self, stored: ArrayLike) -> "Transform":
        return self.moved(*(np.divide(self.size, 2) - self.to_screen(stored)))

    def held(self) -> "Transform":
        """With the image pulled back so far that it reaches the middle of the viewport."""
        middle = np.divide(self.size, 2)
        span = np.maximum(self.extent, middle)  # a small image may rest against an edge
        low = middle - span
        high = middle + span - self.extent
        return self.moved(*(np.clip(self.corner, low, high) - self.corner))


def fit_scale(placements: list[Placement], size: tuple[float, float]) -> float:
    """The one scale at which each of these images fits a viewport of this size."""
    return min(float((size / placement.size).min()) for placement in placements)
