"""Marks like a sonographer's, painted on so that a model learns to ignore them."""

from collections.abc import Sequence

import cv2
import numpy as np

_CAPTIONS = ("RT BREAST", "LT UOQ", "10:00 4CM FN", "RAD", "ARAD", "1 L 1.24 cm", "AXILLA")


def paint_marks(pixels: np.ndarray, box: Sequence[int] | None, rng: np.random.Generator) -> None:
    """Paint callipers across a box (left, top, width, height), or anywhere, and a caption."""
    size = np.array(pixels.shape[1::-1])
    if box is None:
        box = [*(size * rng.uniform(0.1, 0.6, 2)), *(size * rng.uniform(0.08, 0.35, 2))]
    half = np.array(box[2:]) / 2
    ink, weight = (int(rng.integers(190, 256)),) * 3, int(rng.integers(1, 3))
    turn, dotted = rng.normal(0, 0.3), rng.random() < 0.6
    for number, angle in enumerate((turn, turn + np.pi / 2), 1):
        reach = half * (np.cos(angle), np.sin(angle))
        ends = np.array([box[:2] + half - reach, box[:2] + half + reach])
        for x, y in ends.astype(int).tolist():
            cv2.drawMarker(pixels, (x, y), ink, number - 1, int(rng.integers(9, 16)), weight)
        cv2.putText(pixels, str(number), (x + 6, y - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.45, ink)
        for x, y in np.linspace(
            ends[0], ends[1], dotted * int(np.hypot(*reach) / 3), dtype=int
        ).tolist():
            cv2.circle(pixels, (x, y), weight - 1, ink, -1)
    corner = (size * (rng.uniform(0.02, 0.6), rng.uniform(0.6, 0.97))).astype(int).tolist()
    cv2.putText(pixels, rng.choice(_CAPTIONS), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.6, ink, weight)
