"""Zoom, pan and window, applied to a viewport and to those linked with it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workstation.domain.geometry import Outline, Point
from workstation.ui.viewer.canvas import Canvas
from workstation.ui.viewer.pane import Pane
from workstation.ui.viewer.preferences import Preferences
from workstation.ui.viewer.stage import Stage
from workstation.ui.viewer.transform import MOST_MAGNIFIED, Basis, Camera, Transform

OVERLAP = 0.08  # the least share that neighbouring quadrants have in common
LEAST_ZOOM = 0.5  # of the fitted size


class Navigation:
    def __init__(self, stage: Stage, preferences: Preferences) -> None:
        self._stage, self._preferences = stage, preferences

    def zoom(self, canvas: Canvas, factor: float, fixed: ArrayLike | None = None) -> None:
        """About a place in device pixels; without one, about the middle of what is on screen."""
        now = canvas.transform
        least = min(1.0, LEAST_ZOOM * canvas.base_scale(Basis.FIT) / now.scale)
        most = max(1.0, MOST_MAGNIFIED / now.magnification)
        about = _middle(now) if fixed is None else fixed
        self._show(canvas, now.zoomed(min(max(factor, least), most), about).held())

    def pan(self, canvas: Canvas, right: float, down: float) -> None:
        self._show(canvas, canvas.transform.moved(right, down).held())

    def fit(self) -> None:
        for canvas in self._stage.canvases:
            canvas.camera = Camera()
        self._stage.refresh()

    def rescale(self, canvas: Canvas, basis: Basis, focus: ArrayLike | None = None) -> None:
        """To 1:1 or true size, around a stored point or else what was in the middle."""
        if focus is None:
            focus = canvas.transform.to_stored(_middle(canvas.transform))
        canvas.camera = Camera(basis)
        self._show(canvas, _filled(canvas.transform.centred(focus)))

    def reveal(self, canvas: Canvas, outline: Outline) -> None:
        """Pan to an outline unless all of it is in view."""
        now = canvas.transform
        corners = np.reshape(outline.bounds, (2, 2))
        on_screen = now.to_screen(corners)
        if (on_screen < -1).any() or (on_screen > np.add(now.size, 1)).any():
            self._show(canvas, _filled(now.centred(corners.mean(0))))

    def step_quadrant(self, canvas: Canvas, by: int) -> None:
        """To the next part of the tissue at 1:1, and after the last back to the whole image."""
        pans = _quadrants(self._linked(canvas))
        cameras = [
            Camera(Basis.PIXELS, 1.0, pan, f"part {at} of {len(pans)}")
            for at, pan in enumerate(pans, 1)
        ]
        if canvas.camera in cameras:
            at = cameras.index(canvas.camera) + by
        else:
            at = 0 if by > 0 else len(cameras) - 1
        self._set_camera(canvas, cameras[at] if 0 <= at < len(cameras) else Camera())

    def change_look(self, pane: Pane, **changes: Any) -> None:
        """Linked images follow even when off screen, so a window lasts through the hanging."""
        for other in self._stage.panes.values():
            if other is pane or (other.kind == pane.kind and self._links(pane)):
                other.look = replace(other.look, **changes)
        self._stage.refresh()

    def drag_window(self, pane: Pane, right: float, down: float) -> None:
        """By logical pixels: right widens the window and down darkens the image."""
        contrast = min(max(pane.look.contrast * 2 ** (-right / 250), 1 / 16), 64)
        brighter = min(max(pane.look.brighter - down / 500 / contrast, -4), 4)
        self.change_look(pane, name=pane.look.name, brighter=brighter, contrast=contrast)

    def choose_window(self, pane: Pane, name: str = "") -> None:
        self.change_look(pane, name=name, brighter=0.0, contrast=1.0)

    def _links(self, pane: Pane) -> bool:
        return pane.kind in self._preferences.now.linked

    def _linked(self, canvas: Canvas) -> list[Canvas]:
        pane = canvas.pane
        if pane is None or not self._links(pane):
            return [canvas]
        sided = bool(pane.placement.chest_wall)
        return [
            other
            for other in self._stage.canvases
            if other.pane
            and other.pane.kind == pane.kind
            and bool(other.pane.placement.chest_wall) == sided
        ]

    def _show(self, canvas: Canvas, transform: Transform) -> None:
        basis = canvas.camera.basis
        same = transform.scale == canvas.transform.scale
        zoom = canvas.camera.zoom if same else transform.scale / canvas.base_scale(basis)
        self._set_camera(canvas, Camera(basis, zoom, transform.pan))

    def _set_camera(self, canvas: Canvas, camera: Camera) -> None:
        for each in self._linked(canvas):
            each.camera = camera
        self._stage.refresh()


def _middle(transform: Transform) -> np.ndarray:
    """Of the visible part of the image."""
    corners = np.array([transform.corner, np.add(transform.corner, transform.extent)])
    return corners.clip(0, transform.size).mean(0)


def _filled(transform: Transform) -> Transform:
    """Moved so that the image fills the viewport or, where smaller, rests as it is hung."""
    spare = np.subtract(transform.size, transform.extent)
    resting = spare * transform.placement.anchor
    corner = np.where(spare > 0, resting, np.clip(transform.corner, np.minimum(spare, 0), 0))
    return transform.moved(*(corner - transform.corner))


def _quadrants(canvases: list[Canvas]) -> list[Point]:
    """Pans that between them show all the tissue of these viewports at 1:1."""
    tissue = [_tissue_in_plane(canvas) for canvas in canvases if canvas.frame]
    if not tissue or canvases[0].pane is None:
        return []
    cells = np.concatenate([cells for cells, _ in tissue])
    reach = np.max([cell for _, cell in tissue], axis=0) / 2
    sizes = [np.divide(each.device_size, each.base_scale(Basis.PIXELS)) for each in canvases]
    view = np.min(sizes, axis=0)
    low, high = cells.min(0) - reach, cells.max(0) + reach
    lefts, tops = (_starts(low[axis], high[axis], view[axis]) for axis in (0, 1))
    anchor = (0.0 if canvases[0].pane.placement.chest_wall else view[0] / 2, view[1] / 2)
    pans = []
    for column, left in enumerate(lefts):
        ys = cells[np.abs(cells[:, 0] - left - view[0] / 2) < view[0] / 2 + reach[0], 1]
        for top in tops[:: -1 if column % 2 else 1]:
            if (np.abs(ys - top - view[1] / 2) < view[1] / 2 + reach[1]).any():
                pans.append((float(left + anchor[0]), float(top + anchor[1])))
    return pans


def _starts(low: float, high: float, view: float) -> np.ndarray:
    extra = high - low - view
    if extra <= 0:
        return np.array([low + extra / 2])
    return np.linspace(low, low + extra, 1 + math.ceil(extra / (view * (1 - OVERLAP))))


def _tissue_in_plane(canvas: Canvas) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the coarse cells that are not blank, and the size of a cell."""
    assert canvas.pane and canvas.frame
    placement, shown = canvas.pane.placement, canvas.frame.show(canvas.frame.levels[-1])
    shown = shown.max(axis=2) if shown.ndim == 3 else shown
    filled = shown > shown.min() if shown.min() < shown.max() else np.ones(shown.shape, bool)
    grid = canvas.frame.grid(len(canvas.frame.levels) - 1)
    stored = grid.to_stored(np.argwhere(filled)[:, ::-1])
    turn, shift = placement.to_hung[:, :2], placement.to_hung[:, 2]
    plane = (stored @ turn.T + shift - placement.anchor * placement.size) * placement.mirror
    return plane, np.abs(turn @ grid.cell)
