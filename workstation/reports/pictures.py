"""Hung pictures with outlines on them, for the PDF, Secondary Capture and overlays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from workstation.domain.analysis import SegmentMap
from workstation.domain.geometry import Grid, Outline
from workstation.domain.image import ImageInfo
from workstation.domain.report import Report, ReportImage
from workstation.imaging.files import render
from workstation.imaging.heat import score_rows
from workstation.paths import RESOURCES

KEY_PIXELS = 2048  # the long side of an image with findings, enough for their close-ups
FONTS = RESOURCES / "fonts"
INK = (255, 214, 10)


@dataclass(frozen=True)
class Mark:
    label: str
    outline: Outline


@dataclass(frozen=True, eq=False)
class Figure:
    """Pixels as hung, and marks in the coordinates of those pixels."""

    pixels: np.ndarray
    marks: tuple[Mark, ...] = ()

    def close_up(self, mark: Mark) -> "Figure":
        """A square around one mark, with some of its surroundings."""
        rows, columns = self.pixels.shape[:2]
        centre = np.reshape(mark.outline.bounds, (2, 2)).mean(axis=0)
        side = max(2 * mark.outline.diameter(), max(rows, columns) / 8)
        size = np.minimum(round(side), (columns, rows))
        corner = np.clip(np.round(centre - size / 2), 0, (columns, rows) - size).astype(int)
        (left, top), (right, bottom) = corner, corner + size
        moved = Outline.of(*(np.subtract(ring, corner) for ring in mark.outline.rings))
        return Figure(self.pixels[top:bottom, left:right], (replace(mark, outline=moved),))


@lru_cache(maxsize=8)
def hung_picture(path: Path, info: ImageInfo, longest: int) -> np.ndarray:
    """For files in the archive, which never change. The result is shared: do not write to it."""
    return render(path, info, longest=longest)


def figure(pixels: np.ndarray, info: ImageInfo, marks: Sequence[Mark]) -> Figure:
    """Lay marks, given in stored pixels, over a hung picture of any size."""
    grid = stored_grid(pixels, info)

    def hung(outline: Outline) -> Outline:
        return Outline.of(*(info.hanging.move(grid.to_cells(r), grid.shape) for r in outline.rings))

    return Figure(pixels, tuple(replace(mark, outline=hung(mark.outline)) for mark in marks))


def stored_grid(hung: np.ndarray, info: ImageInfo) -> Grid:
    return Grid.over(info.shape, info.hanging.inverse().shape((hung.shape[0], hung.shape[1])))


def heat_on(segments: SegmentMap, grid: Grid) -> np.ndarray:
    """Each cell's score from 1 to 255, or 0 outside the tissue."""
    padded = np.pad(score_rows(segments)[segments.labels], 1)
    for axis in (1, 0):  # columns first, while there are few rows
        along = np.arange(grid.shape[axis])
        cells = segments.grid.to_cells(grid.to_stored(np.column_stack([along, along])))
        padded = padded.take(np.floor(cells[:, 1 - axis] + 1.5).astype(int), axis, mode="clip")
    return padded


def accepted_marks(report: Report, image: ReportImage) -> list[Mark]:
    return [
        Mark(str(lesion.number), finding.outline)
        for lesion in report.lesions
        for finding in lesion.findings
        if finding.image_id == image.id
    ]


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels.copy()


def label_place(shown: Figure, mark: Mark, height: float) -> tuple[float, float]:
    """The middle of a mark's label: above it, or below where there is no room."""
    rows, columns = shown.pixels.shape[:2]
    left, top, right, bottom = mark.outline.bounds
    half_width = min(0.33 * height * (len(mark.label) + 1), columns / 2)
    y = top - 0.8 * height if top > 1.5 * height else min(bottom + 0.8 * height, rows - height)
    return float(np.clip((left + right) / 2, half_width, columns - half_width)), y


def paint(shown: Figure, caption: Sequence[str]) -> np.ndarray:
    """RGB with the marks burnt in, and the caption on a strip below the picture."""
    rows, columns = shown.pixels.shape[:2]
    height = max(12, max(rows, columns) // 55)
    font = ImageFont.truetype(FONTS / "NotoSans-Regular.ttf", height)
    width = max(columns, *(round(font.getlength(line)) + height for line in caption))
    canvas = np.zeros((rows + round(1.4 * height * (len(caption) + 0.5)), width, 3), np.uint8)
    picture = as_rgb(shown.pixels)
    sixteenths = [np.int32(np.multiply(r, 16)) for m in shown.marks for r in m.outline.rings]
    for colour, extra in (((0, 0, 0), 2), (INK, 0)):
        cv2.polylines(picture, sixteenths, True, colour, height // 12 + extra, cv2.LINE_AA, shift=4)
    canvas[:rows, :columns] = picture
    painted = Image.fromarray(canvas)
    draw = ImageDraw.Draw(painted)
    for mark in shown.marks:
        place = label_place(shown, mark, height)
        draw.text(place, mark.label, INK, font, "mm", stroke_width=2, stroke_fill="black")
    for index, line in enumerate(caption):
        draw.text((height / 2, rows + 1.4 * height * (index + 0.2)), line, "white", font)
    return np.asarray(painted)
