"""Where in the breast a lesion lies, from one or more mammographic views.

The nipple is estimated from the breast's outline, so all of this is a proposal.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workstation.domain.finding import Details
from workstation.domain.geometry import Grid, Orientation, Outline
from workstation.domain.image import ImageInfo, Modality, Side
from workstation.reports.lexicon import DEPTHS, region_of

# How far from the vertical, towards the armpit, the top of each view points.
_OBLIQUITY = {"CC": 90.0, "MLO": 45.0, "ML": 0.0, "LM": 0.0}
# On an oblique view the line from the muscle to the nipple slopes down by about this much.
_MLO_SLOPE = math.radians(15)
# Nearer to that line than this share of the breast's depth, a lesion is on neither side of it.
_ON_THE_LINE = 0.12
_PARTIAL_VIEWS = {"MAG", "SPOT", "ID", "CV", "AT", "RL", "RM", "TAN"}


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The nipple and two directions in stored pixels, scaled to be square (mm where known)."""

    info: ImageInfo
    nipple: np.ndarray
    inward: np.ndarray  # from the nipple to the chest wall, at that length
    upward: np.ndarray | None  # towards the outer or upper breast; None if nothing tells


@dataclass(frozen=True)
class Sighting:
    """A lesion in one view. `depth` and `offset` are shares of the breast's depth."""

    view: str
    depth: float
    offset: float | None
    nipple_mm: float | None


def shows_whole_breast(info: ImageInfo) -> bool:
    partial = _PARTIAL_VIEWS.intersection(info.technique.split())
    return info.modality == Modality.MG and info.view in _OBLIQUITY and not partial


def find_landmarks(info: ImageInfo, breast: np.ndarray, upright: Orientation) -> Landmarks | None:
    """`breast` is a mask of the hung image; `upright` turns its chest wall to the left.

    Only the header can tell the outer breast from the inner, and only if the pixels bear it out.
    The top of an oblique view is told by its muscle. None: the nipple is not in the picture.
    """
    as_expected = (upright.transpose, upright.flip_x) == (False, info.side == Side.RIGHT)
    by_header = bool(info.directions and info.side and as_expected)
    by_muscle = not info.directions and info.view == "MLO" and not upright.flip_y
    if by_header:
        upright = Orientation(False, upright.flip_x)
    turned = upright.apply(breast)
    grid = Grid.over(info.shape, info.hanging.inverse().shape(breast.shape))

    def stored(points: np.ndarray) -> np.ndarray:
        hung = upright.inverse().move(points, turned.shape)
        return grid.to_stored(info.hanging.inverse().move(hung, breast.shape)) * _scale(info)

    tissue = stored(np.argwhere(turned)[:, ::-1])
    origin, *steps = stored(np.array([(0, 0), (1, 0), (0, 1)]))
    forward, down = (np.sign(np.round(step - origin, 9)) for step in steps)
    slope = _MLO_SLOPE if info.view == "MLO" else 0.0
    outward = forward * math.cos(slope) + down * math.sin(slope)
    upward = forward * math.sin(slope) - down * math.cos(slope)
    reach = tissue @ outward
    tip = tissue[reach >= reach.max() - 0.02 * np.ptp(reach)].mean(axis=0)
    along = (tip @ down - (tissue @ down).min()) / np.ptp(tissue @ down)
    if turned[:, -1].any() or not 0.1 < along < 0.9:
        return None
    nipple = tip + outward * (reach.max() - tip @ outward)
    depth = (nipple @ forward - (tissue @ forward).min()) / math.cos(slope)
    oriented = by_header or (by_muscle and not upright.transpose)
    return Landmarks(info, nipple, -outward * depth, upward if oriented else None)


def sight(landmarks: Landmarks, outline: Outline) -> Sighting:
    info, length = landmarks.info, float(np.linalg.norm(landmarks.inward))
    away = np.reshape(outline.bounds, (2, 2)).mean(axis=0) * _scale(info) - landmarks.nipple
    return Sighting(
        info.view,
        float(away @ landmarks.inward) / length**2,
        None if landmarks.upward is None else float(away @ landmarks.upward) / length,
        float(np.linalg.norm(away)) if info.spacing else None,
    )


def locate(side: Side | None, sightings: Sequence[Sighting]) -> Details:
    """Two views give a clock position; one gives only a half of the breast."""
    if not sightings:
        return Details()
    depth = float(np.mean([sighting.depth for sighting in sightings]))
    # A projection can only shorten a distance, so the longest is the nearest to the truth.
    distance = max((s.nipple_mm for s in sightings if s.nipple_mm is not None), default=None)
    clock, region = _direction(side, sightings)
    return Details(
        clock,
        "retroareolar" if region == "central" and depth < 1 / 3 else region,
        DEPTHS[int(np.clip(depth * 3, 0, 2))],
        None if distance is None else max(5.0, 5.0 * round(distance / 5)),
    )


def _direction(side: Side | None, sightings: Sequence[Sighting]) -> tuple[int | None, str]:
    offsets = {s.view: s.offset for s in sightings if s.offset is not None}
    outer = offsets.get("CC")
    view = next((view for view in ("ML", "LM", "MLO") if view in offsets), None)
    if view is None:
        return None, _half(outer or 0, "outer", "inner")
    if outer is None or side is None:
        # High on an oblique view can also mean far out, so it takes more to be sure.
        return None, _half(offsets[view] / (2 if view == "MLO" else 1), "upper", "lower")
    tilt = math.radians(_OBLIQUITY[view])
    upper = (offsets[view] - outer * math.sin(tilt)) / math.cos(tilt)
    if math.hypot(outer, upper) < _ON_THE_LINE:
        return None, "central"
    hours = math.atan2(outer if side == Side.LEFT else -outer, upper) * 6 / math.pi
    clock = round(hours) % 12 or 12
    return clock, region_of(clock, side)


def _half(offset: float, above: str, below: str) -> str:
    return "" if abs(offset) < _ON_THE_LINE else above if offset > 0 else below


def _scale(info: ImageInfo) -> np.ndarray:
    return np.array([info.spacing.x_mm, info.spacing.y_mm] if info.spacing else [1.0, 1.0])
