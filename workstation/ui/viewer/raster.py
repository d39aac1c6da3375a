"""Frames and segment maps as screen pixels. No widgets, so any thread may use it."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QImage, QPainter, QRegion

from workstation.domain.analysis import SegmentMap
from workstation.domain.geometry import Grid
from workstation.imaging import heat
from workstation.ui.viewer.preferences import MapMode
from workstation.ui.viewer.transform import Transform

if TYPE_CHECKING:
    from workstation.imaging.frame import Frame
    from workstation.imaging.windowing import Window

MARGIN = 96  # device pixels made beyond what a pan uncovers, so most steps of it only copy
MOST_PATCHES = 24
BORDER = 0x64_3C_55_64  # a pale blue, as premultiplied ARGB

# Local contrast: detail is amplified, and the neighbourhood's brightness a little more than taken
# back out. Both are done on logits, so that nothing is clipped to black or white.
DETAIL_GAIN = 1.7
SURROUND_GAIN = -1.0
SURROUND_SHARE = 0.02  # of the image's longer side


@dataclass(frozen=True)
class Look:
    """A window in terms that hold for any frame, so that it can be linked and scrolled."""

    name: str = ""  # of one of the frame's windows; empty for its default
    brighter: float = 0.0
    contrast: float = 1.0
    inverted: bool = False
    enhanced: bool = False

    def window(self, frame: "Frame") -> "Window":
        named = next((each for each in frame.windows if each.name == self.name), frame.windows[0])
        if (self.brighter, self.contrast) == (0, 1):
            return named
        return frame.dragged(named, self.brighter, self.contrast)


@dataclass(frozen=True)
class Overlay:
    segments: SegmentMap
    mode: MapMode
    palette: heat.Palette
    opacity: float
    threshold: float
    borders: bool

    def table(self) -> np.ndarray:
        """Premultiplied ARGB for each segment."""
        scores = self.segments.scores
        if self.mode is MapMode.HEAT:
            table = heat.heat_table(self.palette, self.opacity, self.threshold)
            rgba = table[heat.score_rows(self.segments)].astype(np.uint32)
        else:
            rgba = np.zeros((len(scores), 4), np.uint32)
            if self.mode is MapMode.BINARISED:
                rgba[1:, :3] = 255 * (scores[1:, None] >= self.threshold)
                rgba[:, 3] = round(255 * self.opacity)
        red, green, blue = (rgba[:, :3] * rgba[:, 3:] // 255).T
        return rgba[:, 3] << 24 | red << 16 | green << 8 | blue


class _Greys:
    """A frame under a look."""

    def __init__(self, frame: "Frame", look: Look) -> None:
        self.frame, self.look = frame, look
        self.window = look.window(frame)

    def show(self, codes: np.ndarray) -> np.ndarray:
        return self.frame.show(codes, self.window, self.look.inverted)

    @cached_property
    def surround(self) -> np.ndarray:
        """Each neighbourhood's brightness, leaving out air so that the skin line gets no halo."""
        codes = self.frame.levels[-1][::2, ::2]
        shown = self.show(codes).astype(np.float32)
        tissue = (shown > 2).astype(np.float32)
        sigma = SURROUND_SHARE * max(codes.shape)
        total, weight = (cv2.GaussianBlur(each, (0, 0), sigma) for each in (shown * tissue, tissue))
        return (total / np.maximum(weight, 1e-3)).clip(0, 255).astype(np.uint8)


@dataclass(eq=False)
class _Patch:
    """A rectangle of the scaled image. Each layer is kept until what it shows has changed."""

    area: QRect  # from the image's top left, so a pan leaves it valid
    codes: np.ndarray
    tint: QImage | None = None
    picture: QImage | None = None


class Raster:
    """Draws what is visible of one image, doing again only the work that a change undid."""

    def __init__(self) -> None:
        self._patches: list[_Patch] = []
        self._geometry: object = None
        self._greys: _Greys | None = None
        self._overlay: Overlay | None = None
        self._tints: np.ndarray | None = None

    def draw(
        self,
        painter: QPainter,
        transform: Transform,
        area: QRect,
        frame: "Frame",
        look: Look,
        overlay: Overlay | None = None,
    ) -> None:
        """Fill `area` of the screen, with a painter that works in device pixels."""
        self._forget(transform, frame, look, overlay)
        left, top = transform.corner
        whole = QRect(0, 0, *transform.extent)
        self._cover(area.translated(-left, -top) & whole, whole, transform, frame)
        for patch in self._patches:
            if patch.picture is None:
                patch.picture = self._compose(patch, transform)
            painter.drawImage(patch.area.x() + left, patch.area.y() + top, patch.picture)

    def _forget(
        self, transform: Transform, frame: "Frame", look: Look, overlay: Overlay | None
    ) -> None:
        geometry = (transform.placement, transform.scale)
        greys = self._greys
        if geometry != self._geometry or greys is None or greys.frame is not frame:
            self._geometry, self._patches = geometry, []
        if greys is None or greys.frame is not frame or greys.look != look:
            self._greys = _Greys(frame, look)
            for patch in self._patches:
                patch.picture = None
        if overlay != self._overlay:
            self._overlay = overlay
            self._tints = overlay.table().take(overlay.segments.labels) if overlay else None
            for patch in self._patches:
                patch.tint = patch.picture = None

    def _cover(self, visible: QRect, whole: QRect, transform: Transform, frame: "Frame") -> None:
        self._patches = [patch for patch in self._patches if patch.area.intersects(visible)]
        if len(self._patches) > MOST_PATCHES:
            self._patches = []
        covered = QRegion()
        for patch in self._patches:
            covered = covered.united(patch.area)
        if not uncovered(visible, covered):
            return
        if self._patches:
            visible = visible.adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN) & whole
        level = frame.level_for(1 / transform.magnification)
        for area in uncovered(visible, covered):
            codes = _sample(frame.levels[level], frame.grid(level), transform, area)
            self._patches.append(_Patch(area, codes))

    def _compose(self, patch: _Patch, transform: Transform) -> QImage:
        assert self._greys
        shown = self._greys.show(patch.codes)
        if self._greys.look.enhanced:
            surround = self._greys.surround
            grid = Grid.over(transform.placement.info.shape, surround.shape[:2])
            around = _sample(surround, grid, transform, patch.area)
            shown = cv2.LUT(shown.astype(np.uint16) << 8 | around, _enhancement())
        picture = QImage(patch.area.size(), QImage.Format.Format_RGB32)
        conversion = cv2.COLOR_GRAY2BGRA if shown.ndim == 2 else cv2.COLOR_RGB2BGRA
        cv2.cvtColor(shown, conversion, dst=pixels_of(picture))
        if self._overlay:
            if patch.tint is None:
                patch.tint = self._tint(patch.area, transform, self._overlay)
            with QPainter(picture) as painter:
                painter.drawImage(0, 0, patch.tint)
        return picture

    def _tint(self, area: QRect, transform: Transform, overlay: Overlay) -> QImage:
        assert self._tints is not None
        grid = overlay.segments.grid
        tint = QImage(area.size(), QImage.Format.Format_ARGB32_Premultiplied)
        pixels = pixels_of(tint).view(np.uint32)[..., 0]
        _pick(self._tints, grid, transform, area, pixels)
        if overlay.borders:
            labels = _pick(overlay.segments.labels, grid, transform, area.adjusted(-1, -1, 0, 0))
            pixels[heat.borders(labels)[1:, 1:]] = BORDER
        return tint


@cache
def _enhancement() -> np.ndarray:
    """The enhanced shade, by a pixel's shade (high byte) and its neighbourhood's (low byte)."""
    shades = np.arange(256)
    logits = np.log((shades + 0.5) / (255.5 - shades))
    around = logits.clip(-2, 2)  # beyond this it is air or glare, whose noise is best left small
    table = 255 / (1 + np.exp(-DETAIL_GAIN * logits[:, None] - SURROUND_GAIN * around))
    return table.round().astype(np.uint8).ravel()


def uncovered(area: QRect, covered: QRegion) -> list[QRect]:
    rest = QRegion(area).subtracted(covered)
    return [QRect(part) for part in rest]  # type: ignore[attr-defined]  # the stubs lack __iter__


def pixels_of(image: QImage) -> np.ndarray:
    """A 32-bit image's own memory, as rows, columns and BGRA."""
    return np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4)


def _to_cells(grid: Grid, transform: Transform, area: QRect) -> np.ndarray:
    """The 2x3 matrix from a patch's pixels to a grid's cells."""
    first = np.add(transform.corner, (area.x() + 0.5, area.y() + 0.5))
    origin, right, down = grid.to_cells(transform.to_stored(first + np.eye(3, 2, -1)))
    return np.column_stack([right - origin, down - origin, origin])


def _sample(values: np.ndarray, grid: Grid, transform: Transform, area: QRect) -> np.ndarray:
    """Interpolated between cells."""
    matrix = _to_cells(grid, transform, area)
    # OpenCV warps only small sources, and its coordinates are most exact near the origin.
    ends = matrix @ np.array([[0, area.width()], [0, area.height()], [1, 1]])
    last = np.array(grid.shape[::-1]) - 1
    left, top = np.clip(ends.min(1) - 1, 0, last).astype(int)
    right, bottom = np.clip(ends.max(1) + 2, 0, last).astype(int) + 1
    matrix[:, 2] -= left, top
    return cv2.warpAffine(
        values[top:bottom, left:right],
        matrix,
        (area.width(), area.height()),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def _pick(
    values: np.ndarray,
    grid: Grid,
    transform: Transform,
    area: QRect,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """The cell under each pixel, or 0 off the grid."""
    matrix = _to_cells(grid, transform, area)
    if transform.placement.info.hanging.transpose:
        values, matrix = values.T, matrix[::-1]
    columns = np.floor(matrix[0, 0] * np.arange(area.width()) + matrix[0, 2] + 0.5).astype(np.intp)
    rows = np.floor(matrix[1, 1] * np.arange(area.height()) + matrix[1, 2] + 0.5).astype(np.intp)
    inside = rows.clip(0, values.shape[0] - 1)
    wide = values[inside.min() : inside.max() + 1].take(columns, axis=1, mode="clip")
    wide[:, (columns < 0) | (columns >= values.shape[1])] = 0
    picked = wide.take(inside - inside.min(), axis=0, out=out, mode="clip")
    picked[rows != inside] = 0
    return picked
