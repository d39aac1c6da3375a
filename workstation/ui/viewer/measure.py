"""Rulers and ellipses, held in stored pixels and measured in millimetres where there is a scale."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from workstation.domain.geometry import Point, Spacing
from workstation.domain.image import ImageInfo

if TYPE_CHECKING:
    from workstation.imaging.frame import Frame


@dataclass(eq=False)
class Measurement:
    """A ruler between two points, or the ellipse in the box that they span."""

    is_ellipse: bool
    frame: int
    ends: list[Point]
    statistics: str = ""  # empty until a worker has read the full image

    def spacing(self, info: ImageInfo) -> Spacing | None:
        return info.spacing_at(*self.ends)

    def lines(self, info: ImageInfo) -> list[str]:
        spacing = self.spacing(info)
        unit, pixel = ("mm", (spacing.x_mm, spacing.y_mm)) if spacing else ("px", (1, 1))
        sides = np.ptp(self.ends, axis=0) * pixel
        if self.is_ellipse:
            area = np.pi * sides.prod() / 4
            size = f"{sides.max():.1f} × {sides.min():.1f} {unit}, {area:.1f} {unit}²"
        else:
            size = f"{np.hypot(*sides):.1f} {unit}"
        basis = spacing.basis if spacing else "no scale here"
        return [line for line in (size, *self.statistics.splitlines(), basis) if line]


def ellipse_statistics(frame: "Frame", ends: list[Point]) -> str:
    """Of the stored pixels whose centres lie in the ellipse. Slow for a large one."""
    codes = frame.levels[0]
    centre, radii = np.mean(ends, axis=0), np.ptp(ends, axis=0) / 2
    left, top = np.clip(np.ceil(centre - radii), 0, codes.shape[1::-1]).astype(int)
    right, bottom = np.clip(np.floor(centre + radii) + 1, 0, codes.shape[1::-1]).astype(int)
    across = ((np.arange(left, right) - centre[0]) / max(radii[0], 1e-9)) ** 2
    down = ((np.arange(top, bottom) - centre[1]) / max(radii[1], 1e-9)) ** 2
    inside = codes[top:bottom, left:right][across <= 1 - down[:, None]]
    if frame.is_colour and inside.size:
        means, deviations = (
            " ".join(f"{value:.1f}" for value in each) for each in (inside.mean(0), inside.std(0))
        )
        return f"Mean RGB {means}\nSD {deviations}"
    values = frame.values(inside).astype(float)
    if not values.size:
        return "No tissue inside"
    return (
        f"Mean {values.mean():.1f}, SD {values.std():.1f}\n"
        f"Min {values.min():g}, max {values.max():g}"
    )
