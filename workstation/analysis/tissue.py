"""The tissue of an image: cropped, upright and at the scale that the models work at."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from workstation.domain.geometry import Grid, Orientation, Outline
from workstation.domain.image import Picture
from workstation.imaging.regions import fill
from workstation.imaging.resample import resize_to


def to_grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


@dataclass(frozen=True, eq=False)
class Tissue:
    """Arrays here are in the working layout; `grid` and `upright` lead back to stored pixels."""

    pixels: np.ndarray  # uint8; RGB for histology, else grey
    mask: np.ndarray
    grid: Grid
    upright: Orientation
    nipple: tuple[float, float] | None = None

    @classmethod
    def cut(
        cls,
        picture: Picture,
        pixels: np.ndarray,
        mask: np.ndarray,
        scale: tuple[float, float],
        upright: Orientation,
    ) -> "Tissue":
        """Crop to the mask and scale by (x, y). `pixels` is the whole picture, already upright."""
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        shape = (max(1, round(height * scale[1])), max(1, round(width * scale[0])))
        edges = np.array([[left, top], [left + width, top + height]]) - 0.5
        corners = picture.grid.to_stored(upright.inverse().move(edges, mask.shape))
        (x, y), (across, down) = corners.min(0).tolist(), np.ptp(corners, axis=0).tolist()
        return cls(
            resize_to(np.ascontiguousarray(pixels[box]), shape),
            resize_to(mask[box].astype(np.uint8) * 255, shape) > 127,
            Grid(upright.shape(shape), x, y, across, down),
            upright,
        )

    @cached_property
    def grey(self) -> np.ndarray:
        return to_grey(self.pixels)

    def stored_layout(self, working: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.upright.inverse().apply(working))

    def to_stored(self, points: ArrayLike) -> np.ndarray:
        return self.grid.to_stored(self.upright.inverse().move(points, self.mask.shape))

    def to_working(self, points: ArrayLike) -> np.ndarray:
        return self.upright.move(self.grid.to_cells(points), self.grid.shape)

    def depth(self, point: tuple[int, int]) -> float | None:
        """The distance from the nipple, as a share of the nipple's from the chest wall."""
        if self.nipple is None:
            return None
        return float(np.hypot(*np.subtract(point, self.nipple)) / self.mask.shape[1])

    def region_of(self, outline: Outline) -> np.ndarray:
        return np.ascontiguousarray(self.upright.apply(fill(outline, self.grid)))
