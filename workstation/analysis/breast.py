"""Find the breast on a mammogram, and the layout that stands it upright."""

import cv2
import numpy as np

from workstation.domain.geometry import Orientation
from workstation.imaging.resample import largest_part, resize

_SIDE = 480  # the mask is found on a copy with this long side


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
    return cv2.resize(soft, grey.shape[::-1], interpolation=cv2.INTER_LINEAR) > 127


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
    tissue = np.where(breast[box], grey[box], 0)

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
