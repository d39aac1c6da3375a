"""Find the breast on a mammogram, and the layout that stands it upright."""

from dataclasses import replace

import cv2
import numpy as np

from workstation.analysis.tissue import Tissue, to_grey
from workstation.domain.errors import UnsupportedError
from workstation.domain.geometry import Orientation
from workstation.domain.image import Picture
from workstation.imaging.resample import largest_part, resize, resize_to

_SIDE = 480  # the mask is found on a copy with this long side
# Every breast is scaled to the area of a square of this side, about 0.3 mm a pixel. Many files
# carry no pixel size or a wrong one, and this way the frame and its margins do not matter either.
_WORKING_SIDE = 384
_LEAST_SIDE = 64


def breast_tissue(picture: Picture) -> Tissue:
    grey = to_grey(picture.pixels)
    small = resize(grey, min(1.0, _SIDE / max(grey.shape)))
    if _is_negative(small):
        raise UnsupportedError("This looks like a negative: the air around the breast is white")
    upright = stand_upright(small, _require_breast(small))
    grey = np.ascontiguousarray(upright.apply(grey))
    breast = _require_breast(grey)
    spacing, cell = picture.info.spacing, picture.grid.cell
    stretch = np.sqrt(cell * ((spacing.x_mm, spacing.y_mm) if spacing else 1))
    wide = (stretch[0] / stretch[1]) ** (-1 if upright.transpose else 1)
    side = np.sqrt(np.count_nonzero(breast))
    if side < _LEAST_SIDE:
        raise UnsupportedError("The breast covers too few pixels to be analysed")
    scale = _WORKING_SIDE / side
    tissue = Tissue.cut(picture, grey, breast, (scale * wide, scale / wide), upright)
    return replace(tissue, nipple=_nipple(tissue))


def _nipple(tissue: Tissue) -> tuple[float, float]:
    """The skin farthest from the chest wall, which slants where the muscle fills one corner."""
    rows, columns = np.nonzero(tissue.mask[::2, ::2])
    lean = np.clip(np.corrcoef(rows, columns)[0, 1], -0.3, 0.3) if np.ptp(columns) else 0
    reach = columns + lean * rows
    tip = reach >= reach.max() - 2
    return 2 * float(columns[tip].mean()), 2 * float(rows[tip].mean())


def _require_breast(grey: np.ndarray) -> np.ndarray:
    breast = find_breast(grey)
    if not breast.any():
        raise UnsupportedError("No breast was found in this image")
    return breast


def _is_negative(grey: np.ndarray) -> bool:
    """Air is the featureless part of the frame, and on a negative it is brighter than tissue."""
    smooth = cv2.blur(grey, (3, 3))
    flat = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8)) <= 2
    if not 0.1 < flat.mean() < 0.97:
        return False
    tissue = np.median(smooth[~flat])
    white, black = (np.mean(flat & side) for side in (smooth > tissue + 15, smooth < tissue - 15))
    return bool(white > 0.1 and white > 3 * black)


def find_breast(grey: np.ndarray) -> np.ndarray:
    """The breast and pectoral muscle, without air, labels, tape or the film's clear edge."""
    small = resize(grey, min(1.0, _SIDE / max(grey.shape)))
    smooth = cv2.medianBlur(small, 5)
    film = ~_clear_edges(smooth)
    if not film.any():
        return np.zeros(grey.shape, bool)
    split, _ = cv2.threshold(smooth[film], 0, 1, cv2.THRESH_OTSU)
    dense = largest_part(_opened(film & (smooth > split), 3))
    if not dense.any():
        return np.zeros(grey.shape, bool)
    reach = max(2, round(np.sqrt(dense.sum()) / 22))
    level = _skin_level(smooth, film, dense)
    body = _opened(film & (smooth > level), reach)
    count, parts = cv2.connectedComponents(body.view(np.uint8), connectivity=4)
    held = np.bincount(parts[dense], minlength=count)
    held[0] = 0
    if not held.any():
        return np.zeros(grey.shape, bool)
    contours, _ = cv2.findContours(
        (parts == held.argmax()).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    solid = cv2.drawContours(np.zeros_like(small), contours, -1, 255, cv2.FILLED)
    soft = cv2.GaussianBlur(solid, (0, 0), 1.0)
    return resize_to(soft, grey.shape) > 127


def _clear_edges(smooth: np.ndarray) -> np.ndarray:
    """Unexposed film and scanner borders: thin, even, bright lines along a side of the field."""
    clear = np.zeros(smooth.shape, bool)
    peak = float(smooth.max())
    field = cv2.boundingRect((smooth > 0.1 * peak).view(np.uint8))
    if not field[2]:
        return clear
    box = np.s_[field[1] : field[1] + field[3], field[0] : field[0] + field[2]]
    for lines, marked in ((smooth[box], clear[box]), (smooth[box].T, clear[box].T)):
        dim, bright = np.percentile(lines, [10, 90], axis=1)
        strip = (dim > 0.7 * peak) & (bright - dim < 0.1 * peak)
        rim = max(1, len(strip) // 25)
        strip[rim:-rim] = False  # further in, such a line is dense tissue or muscle
        marked[np.convolve(strip, np.ones(3))[1:-1] > 0] = True
    return clear


def _skin_level(smooth: np.ndarray, film: np.ndarray, dense: np.ndarray) -> float:
    """The grey just above the air's, so that thin fat under the skin is kept."""
    top = np.median(smooth[dense])
    outside = smooth[film & ~dense]
    dark = outside[outside < 0.35 * top]
    # Digital padding is exactly black; where there is little else, it is the air.
    air = np.percentile(dark, 70 if len(dark) > 0.5 * len(outside) else 30) if len(dark) else 0
    return float(air + max(2.0, 0.045 * (top - air)))


def _opened(mask: np.ndarray, radius: int) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return cv2.morphologyEx(
        mask.view(np.uint8), cv2.MORPH_OPEN, disc, borderType=cv2.BORDER_CONSTANT, borderValue=0
    ).view(bool)


def stand_upright(grey: np.ndarray, breast: np.ndarray) -> Orientation:
    """The layout with the chest wall on the left and the brighter end of it at the top.

    It depends on the pixels alone, so one picture is analysed alike in all eight layouts.
    """
    left, top, width, height = cv2.boundingRect(breast.view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    tissue = grey[box] * breast[box]

    def wall(layout: Orientation) -> float:
        """The chest wall is the side along which the breast is longest and thickest."""
        turned = layout.apply(tissue)
        band = turned[:, : max(1, min(turned.shape) // 6)]
        return float(np.sqrt(band, dtype=np.float32).sum())

    sides = [Orientation(transpose, flip) for transpose in (False, True) for flip in (False, True)]
    best = max(sides, key=wall)
    turned = best.apply(tissue)
    along = turned[:, : max(1, turned.shape[1] // 3)].sum(axis=1, dtype=float)
    lower = along @ np.linspace(-1, 1, len(along)) > 0
    return Orientation(best.transpose, best.flip_x, bool(lower))
