"""From an evidence map to spots, and from hot segments to outlines."""

from collections.abc import Sequence

import cv2
import numpy as np

from workstation.analysis.stages import Spot
from workstation.imaging.resample import resize, resize_to

MOST_SPOTS = 10
_LEAST_PEAK = 0.01
_EDGE = 0.5  # a lesion ends where the evidence falls to this share of its peak


def find_spots(evidence: np.ndarray) -> list[Spot]:
    """The highest peaks that a valley parts from every higher one."""
    tops = (evidence >= cv2.dilate(evidence, np.ones((9, 9), np.uint8))) & (evidence > _LEAST_PEAK)
    at = np.flatnonzero(tops)
    at = at[np.argsort(-evidence.ravel()[at], kind="stable")]
    claimed = np.zeros(evidence.size, bool)
    spots: list[Spot] = []
    while len(at) and len(spots) < MOST_SPOTS:
        row, column = divmod(int(at[0]), evidence.shape[1])
        peak = float(evidence[row, column])
        region = part_at(evidence >= _EDGE * peak, (column, row))
        if not (claimed & region.ravel()).any():
            spots.append(Spot(_summit(evidence, region, peak), region, peak))
        claimed |= region.ravel()
        at = at[~claimed[at]]
    return spots


def _summit(evidence: np.ndarray, region: np.ndarray, peak: float) -> tuple[int, int]:
    """The middle of the top: on a plateau, the one highest pixel could be anywhere."""
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    plateau = np.pad(region[box] & (evidence[box] >= 0.9 * peak), 1).view(np.uint8)
    x, y = cv2.minMaxLoc(cv2.distanceTransform(plateau, cv2.DIST_L2, 3))[3]
    return left + x - 1, top + y - 1


def part_at(mask: np.ndarray, point: tuple[int, int]) -> np.ndarray:
    """The connected part of the mask at a point; the point itself always belongs."""
    canvas = mask.astype(np.uint8)
    canvas[point[::-1]] = 1
    cv2.floodFill(canvas, None, point, 2)
    return canvas == 2


def rescale(evidence: np.ndarray, spots: Sequence[Spot], scores: Sequence[float]) -> np.ndarray:
    """Evidence whose peaks are the final scores, so that heat and findings share one threshold."""
    if not spots:
        return evidence
    total, weight = 0.0, 0.0
    for spot, score in zip(spots, scores, strict=True):
        outside = resize(spot.region.view(np.uint8) * np.uint8(255), 1 / 4) == 0
        nearness = (
            1 + cv2.distanceTransform(outside.view(np.uint8), cv2.DIST_L2, 3).clip(0, 999)
        ) ** -4
        total, weight = total + nearness * (score / spot.peak), weight + nearness
    return (evidence * resize_to(np.asarray(total / weight), evidence.shape)).clip(0, 1)


def hot_ring(heat: np.ndarray, spot: Spot) -> np.ndarray:
    """The smoothed edge of the touching hot segments at a spot. `heat` holds segment scores."""
    near = cv2.dilate(spot.region.view(np.uint8), np.ones((9, 9), np.uint8)).view(bool)
    hot = part_at(near & (heat >= _EDGE * heat[spot.point[::-1]]), spot.point)
    left, top, width, height = cv2.boundingRect(hot.view(np.uint8))
    # Contours pass through pixel centres; traced at four times the size they lie on the edge.
    large = hot[top : top + height, left : left + width].repeat(4, 0).repeat(4, 1)
    contours, _ = cv2.findContours(large.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    edge = max(contours, key=len)[:, 0].astype(np.float32)
    reach = min(14, len(edge) // 12)
    around = edge[(np.arange(len(edge))[:, None] + np.arange(-reach, reach + 1)) % len(edge)]
    ring = cv2.approxPolyDP(around.mean(1), 0.7, closed=True)[:, 0]
    return (ring + 0.5) / 4 - 0.5 + (left, top)
