"""A generated mammogram. It is drawn as a left breast, in millimetres from the top of the chest."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from workstation.domain.geometry import Shape
from workstation.domain.image import Side
from workstation.imaging.phantoms.texture import (
    Phantom,
    blur,
    coordinates,
    enlarge,
    lobulation,
    noise,
    step,
    stroke,
    wander,
)
from workstation.imaging.resample import resize

_FIELD_MM = 220.0
_SOFT_MM = 0.3  # soft tissue has no finer detail, so it is drawn coarsely and enlarged


@dataclass(frozen=True)
class _Pose:
    skin: tuple[tuple[float, float], ...]
    nipple: tuple[float, float]
    inward: float  # the direction from the nipple to the chest wall, in radians
    mass: tuple[float, float]
    muscle: tuple[float, float]  # where its edge meets the top and the chest wall


# fmt: off
_POSES = {
    "CC": _Pose(
        ((-6, 6), (6, 17), (34, 28), (70, 47), (99, 76), (111, 110), (101, 143), (74, 171),
         (38, 189), (8, 199), (-6, 212)),
        nipple=(111, 110), inward=np.pi, mass=(44, 70), muscle=(0, 0),
    ),
    "MLO": _Pose(
        ((58, -8), (62, 18), (73, 48), (94, 79), (112, 110), (116, 139), (103, 166), (75, 184),
         (42, 190), (19, 189), (9, 197), (6, 226)),
        nipple=(116, 139), inward=np.pi + 0.33, mass=(57, 84), muscle=(50, 142),
    ),
}
# fmt: on


def mammogram(
    side: Side | str,
    view: str,
    shape: Shape = (1664, 1280),
    seed: int = 0,
    mass: float = 0.0,
    density: float = 0.45,
) -> Phantom:
    """Twelve bits, as hung. One seed is one woman; `mass` is a diameter in millimetres."""
    pose, pixel_mm = _POSES[view], _FIELD_MM / shape[0]
    rng = np.random.default_rng([seed, ord(side), len(view)])
    soft = round(_FIELD_MM / _SOFT_MM), round(shape[1] * pixel_mm / _SOFT_MM)
    depth = _depth(rng, pose, soft)
    gland = _gland_extent(rng, pose, depth, density)
    tissue = _fat(rng, depth) + _muscle(rng, pose, soft) + _glandular(rng, pose, gland, depth)
    tissue = enlarge(tissue, shape)
    tissue += _strands(rng, pose, shape, pixel_mm) * enlarge(
        step(depth / 4 - 1) * (0.6 + gland), shape
    )
    tissue += _vessels(rng, pose, shape, pixel_mm)
    tissue += 0.007 * blur(rng.standard_normal(shape, np.float32), 0.6) / 0.47
    if mass:
        _add_mass(np.random.default_rng([seed, len(view)]), tissue, pose, mass, pixel_mm)
    pixels = np.rint(4095 * _within_skin(tissue, pose, enlarge(depth, shape), pixel_mm))
    x, y = (mm / pixel_mm - 0.5 for mm in pose.mass)
    if side == Side.RIGHT:
        pixels, x = pixels[:, ::-1], shape[1] - 1 - x
    return Phantom(pixels.astype(np.uint16), pixel_mm, (x, y) if mass else None)


def _depth(rng: np.random.Generator, pose: _Pose, shape: Shape) -> np.ndarray:
    """Millimetres under the skin; negative in the air."""
    knots = np.array(pose.skin, float)
    away = np.hypot(*(knots - pose.nipple).T) > 0
    knots[away, 1] += rng.normal(0, 1.6, away.sum())  # no two breasts are mirror images
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(knots, axis=0).T))])
    skin = CubicSpline(along, knots)(np.linspace(0, along[-1], 300))
    ring = np.vstack([skin, [(-20, skin[-1, 1]), (-20, skin[0, 1])]]) / _SOFT_MM
    inside = cv2.fillPoly(
        np.zeros(shape, np.uint8), [np.rint(ring * 16).astype(np.int32)], 1, shift=4
    )
    under, over = (cv2.distanceTransform(part, cv2.DIST_L2, 0) for part in (inside, 1 - inside))
    return blur(under - over, 2.5) * _SOFT_MM


def _from_nipple(pose: _Pose, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """Millimetres towards the chest wall, and across."""
    x, y = coordinates(shape, _SOFT_MM)
    x, y = x - pose.nipple[0], y - pose.nipple[1]
    cos, sin = float(np.cos(pose.inward)), float(np.sin(pose.inward))
    return x * cos + y * sin, y * cos - x * sin


def _spread(inward: np.ndarray) -> np.ndarray:
    """How far the ducts have fanned out at this depth, from about 0.2 to 1."""
    return 0.16 + 0.84 * np.sqrt(1 - np.exp(-np.maximum(inward + 1, 0) / 60))


def _gland_extent(
    rng: np.random.Generator, pose: _Pose, depth: np.ndarray, density: float
) -> np.ndarray:
    """A cone behind the nipple, clear of the fat under the skin and in front of the muscle."""
    inward, across = _from_nipple(pose, depth.shape)
    ragged = 0.13 * noise(rng, depth.shape, 60)
    reach = np.hypot((inward - 36) / (42 + 26 * density), (across - 3) / (74 * _spread(inward)))
    behind_nipple = np.exp(-((across / 9) ** 2))
    clear = step((depth - 10 + 8 * behind_nipple) / 4)
    lobules = 0.5 + 0.45 * step(1.6 * noise(rng, depth.shape, 34, 1.5, rough=0.3) + 1.3)
    return (0.45 + 0.8 * density) * step((0.84 - reach + ragged) * 2.6) * clear * lobules


def _fat(rng: np.random.Generator, depth: np.ndarray) -> np.ndarray:
    thickness = np.sqrt(1 - (1 - np.clip(depth / 26, 0, 1)) ** 2)
    return 0.065 + thickness * (0.095 + 0.006 * noise(rng, depth.shape, 50, rough=0.65))


def _muscle(rng: np.random.Generator, pose: _Pose, shape: Shape) -> np.ndarray:
    x, y = coordinates(shape, _SOFT_MM)
    top, bottom = pose.muscle
    if not top:  # from above, only a sliver shows
        return 0.07 * step((8 - x - ((y - pose.nipple[1]) / 19) ** 2) / 3.5)
    edge = top * (1 - (y / bottom) ** 1.35)
    fan = (x / (edge.clip(0) + 14) * 120).astype(np.float32)
    along = np.broadcast_to(y / _SOFT_MM, shape).copy()
    fibres = cv2.remap(noise(rng, (160, shape[0]), 5, 40), along, fan, cv2.INTER_LINEAR)
    bulk = 0.1 + 0.2 * np.tanh((edge - x).clip(0) / 24)
    return step((edge - x + 0.5 * fibres) / 1.3) * bulk * (1 + 0.04 * fibres)


def _glandular(
    rng: np.random.Generator, pose: _Pose, extent: np.ndarray, depth: np.ndarray
) -> np.ndarray:
    """Slabs of gland and fat seen through each other; the walls of fat lobules are ligaments."""
    shape = extent.shape
    inward, across = _from_nipple(pose, shape)
    gland, walls = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for size in (8, 11, 15, 20, 26, 33, 41, 50):
        # Each slab has a grain of its own, so that structures cross as they do in a projection.
        u = inward / _SOFT_MM + 40
        v = across / _spread(inward) ** 0.7 / _SOFT_MM + shape[0] / 2 + rng.normal(0, 0.22) * u
        field = noise(rng, shape, size, 1.5 + size / 50, rough=0.55)
        field = cv2.remap(field, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        gland += step((field + 1.7 * extent - 1.6) * 2)
        if size > 20:
            walls += np.exp(-((field * size / 3.5) ** 2))
    scattered = (0.16 + extent).clip(0, 1) * step(depth / 3 - 1.5)
    return _without_islands(scattered * (0.08 * gland + 0.035 * walls) + 0.035 * extent)


def _without_islands(tissue: np.ndarray) -> np.ndarray:
    """Where slabs happen to pile up in a round patch, it would look like a mass."""
    soft = blur(resize(tissue, 0.25), 1)  # a cell is 1.2 mm
    bars = (np.ones((1, 21)), np.ones((21, 1)), np.eye(15), np.eye(15)[::-1])
    elongated = np.max(
        [cv2.morphologyEx(soft, cv2.MORPH_OPEN, bar.astype(np.uint8)) for bar in bars], 0
    )
    return tissue - enlarge(blur(soft - elongated, 0.8), tissue.shape)


def _strands(rng: np.random.Generator, pose: _Pose, shape: Shape, pixel_mm: float) -> np.ndarray:
    """Ducts and trabeculae, which run towards the nipple."""
    axis = np.array([np.cos(pose.inward), np.sin(pose.inward)])
    normal = np.array([-axis[1], axis[0]])
    total = np.zeros(shape, np.float32)
    along = np.linspace(0, 1, 14)
    for count, width_mm, strength in ((1100, 0.15, 0.075), (500, 0.24, 0.085), (130, 0.42, 0.11)):
        canvas = np.zeros(shape, np.uint8)
        for _ in range(count):
            inward = rng.uniform(-8, 135) + rng.uniform(6, 30) * along
            across = rng.uniform(-115, 115) * _spread(inward) + rng.normal(0, 4) * along
            across += rng.normal(0, 1.3) * np.sin(along * rng.uniform(2, 6) + rng.uniform(0, 7))
            path = pose.nipple + np.outer(inward, axis) + np.outer(across, normal)
            stroke(canvas, path / pixel_mm, rng.uniform(70, 255), width_mm / pixel_mm)
        fading = step(noise(rng, shape, 4 / pixel_mm, rough=0) * 1.2)
        total += strength / 255 * blur(canvas, max(0.6 * width_mm / pixel_mm, 0.5)) * fading
    return total


def _vessels(rng: np.random.Generator, pose: _Pose, shape: Shape, pixel_mm: float) -> np.ndarray:
    canvas = np.zeros(shape, np.uint8)
    for y in rng.uniform(25, 175, 6):
        start = np.array([-2.0, y])
        heading = 0.6 * float(np.arctan2(pose.nipple[1] - y, pose.nipple[0]))
        trunk = wander(rng, start, heading, rng.uniform(60, 105), 0.55)
        width = rng.uniform(0.7, 1.3) / pixel_mm
        for fork in rng.integers(12, 48, 2):
            twig = wander(rng, trunk[fork], heading + rng.normal(0, 0.7), 30, 0.6)
            stroke(canvas, twig / pixel_mm, 130, width / 2)
        for end in range(48, 7, -8):  # it thins on its way
            stroke(canvas, trunk[:end] / pixel_mm, 300 - 4.5 * end, width * (1.2 - end / 70))
    return 0.06 / 255 * blur(canvas, 0.25 / pixel_mm)


def _add_mass(
    rng: np.random.Generator, tissue: np.ndarray, pose: _Pose, diameter: float, pixel_mm: float
) -> None:
    """An irregular, spiculated mass."""
    centre = np.array(pose.mass) / pixel_mm
    radius = diameter / 2 / pixel_mm
    left, top = np.maximum(centre - 4 * radius, 0).astype(int)
    patch = tissue[top : top + int(8 * radius) + 1, left : left + int(8 * radius) + 1]
    centre -= (left, top)
    x, y = coordinates(patch.shape)
    x, y = x - centre[0], y - centre[1]
    distance = np.hypot(x, y) / radius
    reach = distance / lobulation(rng, np.arctan2(y, x), 0.115)
    reach += 0.085 * noise(rng, patch.shape, radius / 3, rough=0.6)
    body = 0.45 * np.sqrt((1 - reach**2).clip(0)) + 0.55 * step((1 - reach) * 3.6)
    spicules = np.zeros(patch.shape, np.uint8)
    for heading in rng.uniform(0, 2 * np.pi, 44):
        path = wander(rng, centre, heading, radius * rng.uniform(1.3, 3.2), 0.24)
        shade = rng.uniform(50, 255)
        for end, width_mm in ((48, 0.25), (36, 0.5), (26, 1.0)):
            stroke(spicules, path[:end], shade, width_mm / pixel_mm)
    fringe = blur(spicules, 0.3 / pixel_mm) / 255 * (1 - distance / 3.3).clip(0) * (1 - body)
    patch += (0.46 * blur(body, 0.3 / pixel_mm) + 0.2 * fringe) * (1.25 - patch)


def _within_skin(tissue: np.ndarray, pose: _Pose, depth: np.ndarray, pixel_mm: float) -> np.ndarray:
    x, y = coordinates(tissue.shape, pixel_mm)
    bump = 4.2 - np.hypot((x - pose.nipple[0] + 0.4) * 1.05, (y - pose.nipple[1]) * 0.75)
    nipple = 0.15 * np.sqrt((bump / 4.2).clip(0))
    skin = 0.085 * np.exp(-(((depth - 0.7) / 0.9) ** 2))
    shade = np.maximum((tissue + skin) * (depth / 0.4).clip(0, 1), nipple) + 0.25 * nipple
    # Processing for presentation compresses the brightest tissue.
    return np.tanh(1.15 * shade).clip(0, 1)
