"""What the generated images are made of."""

from dataclasses import dataclass

import cv2
import numpy as np

from workstation.domain.geometry import Point, Shape

_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Phantom:
    pixels: np.ndarray
    pixel_mm: float
    lesion: Point | None = None


def noise(
    rng: np.random.Generator, shape: Shape, size: float, stretch: float = 1.0, rough: float = 0.5
) -> np.ndarray:
    """Clouds of unit deviation: `size` pixels tall, `stretch` times as wide, with finer octaves."""
    sizes = [size / 2**octave for octave in range(5) if octave == 0 or size / 2**octave >= 2]
    total = np.zeros((2, 2), np.float32)
    for octave, cell in enumerate(sizes if rough else sizes[:1]):
        cells = (int(shape[0] / cell) + 2, int(shape[1] / cell / stretch) + 2)
        total = enlarge(total, cells) + rough**octave * rng.standard_normal(cells, np.float32)
    return enlarge(total / total.std(), shape)


def enlarge(field: np.ndarray, shape: Shape) -> np.ndarray:
    return cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC)


def blur(field: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(field.astype(np.float32, copy=False), (0, 0), sigma)


def step(field: np.ndarray) -> np.ndarray:
    """From 0 to 1 as the field passes zero, over a distance of about 2."""
    return 0.5 + 0.5 * np.tanh(field)


def coordinates(shape: Shape, pixel_mm: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """A row of x and a column of y."""
    y, x = ((np.arange(size, dtype=np.float32) + 0.5) * pixel_mm for size in shape)
    return x[None, :], y[:, None]


def wander(
    rng: np.random.Generator, start: np.ndarray, heading: float, length: float, bend: float
) -> np.ndarray:
    """A path that sets out on a heading and meanders by about `bend` radians."""
    along = np.linspace(0, 1, 48)
    waves = np.sin(np.outer(along, rng.uniform(2, 26, 4)) + rng.uniform(0, 7, 4)).sum(axis=1)
    turns = heading + bend * waves / 2
    return start + np.cumsum(np.stack([np.cos(turns), np.sin(turns)], 1), 0) * length / len(along)


def stroke(canvas: np.ndarray, path: np.ndarray, shade: float, width: float = 1.0) -> None:
    """Draws a smooth line on an 8-bit canvas."""
    points = np.rint(path * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(canvas, [points], False, shade, max(1, round(width)), cv2.LINE_AA, _SUBPIXEL_BITS)


def lobulation(rng: np.random.Generator, angle: np.ndarray, depth: float) -> np.ndarray:
    """A radius of about 1 that varies with the angle."""
    lobes = (np.cos(k * angle + rng.uniform(0, 7)) / k**0.7 for k in range(2, 12))
    return 1 + depth * sum(lobes, np.zeros_like(angle))
