"""A generated H&E micrograph: nests of tumour cells in fibrous stroma, beside fat."""

import cv2
import numpy as np

from workstation.domain.geometry import Shape
from workstation.imaging.phantoms.texture import Phantom, blur, coordinates, noise, step

_PIXEL_MM = 0.0005
# The optical density of each stain in red, green and blue.
_HAEMATOXYLIN = np.array([0.66, 0.86, 0.34], np.float32)
_EOSIN = np.array([0.1, 0.8, 0.34], np.float32)


def histology(shape: Shape = (920, 1400), seed: int = 0) -> Phantom:
    rng = np.random.default_rng(seed)
    x, y = coordinates(shape)
    invaded = 1 - np.hypot(x / shape[1] - 0.36, (y / shape[0] - 0.5) * 0.6) * 2.3
    growth = noise(rng, shape, 105, 1.25, rough=0.38) + 1.7 * invaded - 0.55
    fat = _fat_cells(rng, (invaded + 0.08 * noise(rng, shape, 120) < -0.12) & (growth < -0.3))
    nests = step(growth * 14) * (1 - fat)
    cleft = np.exp(-(((growth + 0.06) / 0.05) ** 2)) * step(noise(rng, shape, 60))
    cells, nuclei = _tumour_cells(rng, growth > 0.06)
    stroma = _collagen(rng, growth) * (1 - 0.85 * cleft)
    cytoplasm = cells * (1 + 0.13 * noise(rng, shape, 5, rough=0.8))
    eosin = (0.5 * nests * cytoplasm + (1 - nests) * stroma) * (1 - fat)
    haematoxylin = nests * 0.26 * cytoplasm + 0.07 * eosin
    haematoxylin += (nuclei + _stromal_nuclei(rng, growth) * (1 - nests)) * (1 - fat)
    density = haematoxylin[..., None] * _HAEMATOXYLIN + eosin[..., None] * _EOSIN
    light = blur(244 * np.exp(-density), 0.8) + rng.standard_normal((*shape, 3), np.float32) * 1.5
    return Phantom(light.clip(0, 255).astype(np.uint8), _PIXEL_MM)


def _scatter(rng: np.random.Generator, where: np.ndarray, gap: float) -> np.ndarray:
    """Points (x, y) about `gap` apart."""
    rows, columns = np.mgrid[0 : where.shape[0] / (0.87 * gap), 0 : where.shape[1] / gap]
    points = np.stack([(columns + rows % 2 / 2) * gap, rows * 0.87 * gap], -1).reshape(-1, 2)
    points = (points + rng.normal(0, 0.2 * gap, points.shape)).astype(int)
    points = points[((points >= 0) & (points < where.shape[::-1])).all(axis=1)]
    return points[where[points[:, 1], points[:, 0]]]


def _territories(points: np.ndarray, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's distance from the nearest point, and the borders between their cells."""
    empty = np.ones(shape, np.uint8)
    empty[points[:, 1], points[:, 0]] = 0
    distance, labels = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 5)
    edges = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2)))
    return distance, edges > 0


def _fat_cells(rng: np.random.Generator, where: np.ndarray) -> np.ndarray:
    distance, walls = _territories(_scatter(rng, where, 88), where.shape)
    # Blurring and cutting again rounds the corners.
    inside = cv2.distanceTransform((~walls & (distance < 58)).view(np.uint8), cv2.DIST_L2, 5)
    return 0.97 * step((blur(np.minimum(inside, 9), 4) - 3.7) * 2.5)


def _collagen(rng: np.random.Generator, growth: np.ndarray) -> np.ndarray:
    """Wavy bundles that are pushed aside by the nests."""
    shape = growth.shape
    x, y = coordinates(shape)
    across = y + 0.4 * x + 26 * blur(growth, 14) + 2.2 * noise(rng, shape, 16, rough=0)
    along = np.broadcast_to(x, shape).copy()
    fibres = noise(rng, shape, 11, 7, rough=0.75)
    fibres = cv2.remap(fibres, along, across, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return (0.14 + 0.46 * step(fibres + 0.75)) * (1 + 0.14 * noise(rng, shape, 90))


def _tumour_cells(rng: np.random.Generator, where: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cytoplasm, and large uneven nuclei with coarse chromatin and a nucleolus."""
    points = _scatter(rng, where, 23)
    canvas = np.zeros(where.shape, np.uint8)
    for x, y in points[rng.random(len(points)) < 0.9].tolist():
        size = float(np.clip(rng.lognormal(2.05, 0.2), 4, 14))
        box = ((x, y), (2 * size * rng.uniform(1, 1.35), 2 * size * 0.85), rng.uniform(0, 180))
        shade = rng.uniform(65, 150)
        cv2.ellipse(canvas, box, shade, -1, cv2.LINE_AA)
        cv2.ellipse(canvas, box, shade + 45, 1, cv2.LINE_AA)
        spot = (x + int(rng.integers(-3, 4)), y + int(rng.integers(-3, 4)))
        cv2.circle(canvas, spot, int(rng.integers(0, 3)), 225, -1, cv2.LINE_AA)
    across, down = coordinates(where.shape)
    dents = (axis + 0.9 * noise(rng, where.shape, 8, rough=0) for axis in (across, down))
    nuclei = cv2.remap(canvas, *dents, cv2.INTER_LINEAR) / np.float32(125)
    chromatin = 1 + 0.24 * noise(rng, where.shape, 2.6)
    _, membranes = _territories(points, where.shape)
    return 1 - 0.6 * blur(membranes, 1.2), nuclei * chromatin


def _stromal_nuclei(rng: np.random.Generator, growth: np.ndarray) -> np.ndarray:
    """Spindle-shaped fibroblasts, and lymphocytes that gather around the nests."""
    canvas = np.zeros(growth.shape, np.uint8)
    for x, y in _scatter(rng, growth < -0.1, 52).tolist():
        box = ((x, y), (rng.uniform(12, 28), rng.uniform(3, 6)), rng.normal(-22, 18))
        cv2.ellipse(canvas, box, rng.uniform(90, 190), -1, cv2.LINE_AA)
    crowded = (noise(rng, growth.shape, 70, rough=0.9) > 1.1) & (growth > -1.2)
    for x, y in _scatter(rng, crowded & (growth < -0.1), 17).tolist():
        cv2.circle(canvas, (x, y), int(rng.integers(4, 6)), rng.uniform(170, 255), -1, cv2.LINE_AA)
    return canvas / np.float32(140) * (1 + 0.15 * noise(rng, growth.shape, 3))
