"""Outlines as DICOM polylines."""

import cv2
import numpy as np

from workstation.domain.geometry import Ring, Shape

_MOST_POINTS = 8000  # the value's length has sixteen bits


def polyline(rings: tuple[Ring, ...], shape: Shape) -> np.ndarray:
    """One closed line, from DICOM's origin at the corner of the first pixel.

    It goes out to each further ring and back along one path, so it encloses the same pixels.
    """
    points = [point for ring in rings for point in (*ring, ring[0])]
    points += [ring[0] for ring in reversed(rings[:-1])]
    line = np.clip(np.array(points) + 0.5, 0, shape[::-1]).astype(np.float32)
    tolerance = 0.5
    while len(line) > _MOST_POINTS:
        kept = cv2.approxPolyDP(line[:-1], tolerance, closed=False)[:, 0]
        line, tolerance = np.vstack([kept, kept[:1]]), tolerance * 1.5
    return line
