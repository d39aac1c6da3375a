"""From the way that a mammogram is stored to the way that it is read."""

import itertools
from dataclasses import replace

import numpy as np

from workstation.domain.geometry import Orientation
from workstation.domain.image import ImageInfo, Modality, Side

LAYOUTS = tuple(Orientation(*flags) for flags in itertools.product((False, True), repeat=3))
_AXES = dict(zip("LPHRAF", np.vstack([np.eye(3), -np.eye(3)]), strict=True))
_FROM_ABOVE = {"CC", "XCC", "XCCL", "XCCM", "FB", "CV"}


def conventional_orientation(side: Side | None, view: str) -> tuple[str, str] | None:
    """Where the rows and the columns of a hung image run, as Patient Orientation has it."""
    if side is None:
        return None
    along, medial, lateral = ("P", "L", "R") if side is Side.RIGHT else ("A", "R", "L")
    if view in _FROM_ABOVE:
        return along, medial
    return along, {"ML": "F", "LM": "F", "SIO": "F" + lateral, "ISO": "F" + lateral}.get(
        view, "F" + medial
    )


def hung(info: ImageInfo) -> ImageInfo:
    """The facts with the hanging that their side and directions call for.

    Call it again once the reader has given or corrected the side.
    """
    # The oblique target has a share of every view's column direction, so it hangs them all.
    target = conventional_orientation(info.side, "MLO")
    if not (target and info.directions) or info.modality in (Modality.US, Modality.HISTOLOGY):
        return info
    wanted = np.array([_vector(letters) for letters in target])
    stored = np.array([_vector(letters) for letters in info.directions.split("\\")])

    def agreement(layout: Orientation) -> float:
        turned = stored[::-1] if layout.transpose else stored
        signs = np.where([layout.flip_x, layout.flip_y], -1, 1)
        return float(signs @ (turned * wanted).sum(axis=1))

    return replace(info, hanging=max(LAYOUTS, key=agreement))


def letters(cosines: np.ndarray) -> str:
    """A direction in patient coordinates as letters, the main one first."""
    shares = {letter: float(axis @ cosines) for letter, axis in _AXES.items()}
    return "".join(sorted((k for k in shares if shares[k] > 0.2), key=lambda k: -shares[k]))


def _vector(direction: str) -> np.ndarray:
    return np.sum([_AXES[letter] / 2**rank for rank, letter in enumerate(direction)], axis=0)
