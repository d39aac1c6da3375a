"""Greyscale: from stored values to codes, and from codes to the screen through one table.

A code is an unsigned number that rises with brightness whatever the file's sign and polarity,
with padding at 0. Codes can therefore be averaged, and compared between encodings.
"""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import cv2
import numpy as np

from workstation.imaging.reduction import fit
from workstation.imaging.resample import largest_part, resize_to


class Function(StrEnum):
    LINEAR = "LINEAR"
    LINEAR_EXACT = "LINEAR_EXACT"
    SIGMOID = "SIGMOID"
    TABLE = "TABLE"


@dataclass(frozen=True)
class Window:
    """A VOI transform (DICOM PS3.3 C.11.2), in modality values.

    A VOI LUT is a `curve` from 0 to 1 spread over the width, so it can be dragged like the rest.
    """

    name: str
    center: float
    width: float
    function: Function = Function.LINEAR
    curve: np.ndarray | None = field(default=None, compare=False, repr=False)

    @classmethod
    def between(cls, name: str, one_end: float, other_end: float) -> "Window":
        width = max(abs(float(other_end - one_end)), 1e-6)
        return cls(name, float(one_end + other_end) / 2, width, Function.LINEAR_EXACT)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Values to the range 0 to 1."""
        if self.function is Function.LINEAR:
            return ((values - self.center + 0.5) / max(self.width - 1, 1e-6) + 0.5).clip(0, 1)
        position = (values - self.center) / self.width
        if self.function is Function.SIGMOID:
            return 0.5 + 0.5 * np.tanh(2 * position)
        if self.curve is None:
            return (position + 0.5).clip(0, 1)
        return np.interp(position, np.linspace(-0.5, 0.5, len(self.curve)), self.curve)


@dataclass(frozen=True, eq=False)
class Tone:
    """What the codes of one frame mean."""

    values: np.ndarray  # the modality value of each code
    negative: bool = False  # low values are bright
    padded: bool = False  # code 0 is padding
    windows: tuple[Window, ...] = ()  # the file's own

    @classmethod
    def plain(cls, codes: np.ndarray) -> "Tone":
        return cls(np.arange(256**codes.itemsize, dtype=float))

    def table(self, window: Window, invert: bool = False) -> np.ndarray:
        """The shade of every code that eight or sixteen bits can hold."""
        shade = window.apply(self.values)
        shades = np.rint(255 * (1 - shade if self.negative else shade)).astype(np.uint8)
        table = np.full(256 if len(shades) <= 256 else 65536, shades[-1])
        table[: len(shades)] = shades
        if invert:
            np.invert(table, out=table)
        if self.padded:
            table[0] = 0
        return table

    def dragged(self, window: Window, brighter: float, contrast: float) -> Window:
        span = float(np.ptp(self.values)) or 1.0
        center = window.center + brighter * window.width * (1 if self.negative else -1)
        return replace(
            window,
            center=float(np.clip(center, self.values.min() - span, self.values.max() + span)),
            width=float(np.clip(window.width / contrast, 2 * span / len(self.values), 4 * span)),
        )

    def full_range(self) -> Window:
        return Window.between("Full range", self.values.min(), self.values.max())

    def automatic(self, codes: np.ndarray) -> Window:
        """A window from the breast's own pixels."""
        air, dark, bright = np.interp(
            _tissue_range(codes), np.arange(len(self.values)), self.values
        )
        margin = 0.08 * (bright - dark)
        black = min(air, dark - margin, key=lambda value: abs(value - dark))
        return Window.between("Automatic", black, bright + margin)

    def given(self) -> Window | None:
        """The default window, unless it has to be found from the pixels."""
        if self.windows:
            return self.windows[0]
        # Eight bits are display values already.
        return self.full_range() if len(self.values) == 256 else None


def look_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return cv2.LUT(codes, table) if codes.size else codes.astype(np.uint8)


def _tissue_range(codes: np.ndarray) -> tuple[float, float, float]:
    """The air's code and those that the largest object spans, without labels and hot pixels."""
    small = resize_to(codes, fit(codes.shape, 384))
    air, bright = np.percentile(small, [1, 95])
    if bright <= air:
        bright = small.max()
    if bright <= air:  # a blank image keeps its grey
        return 0.0, 0.0, max(float(bright) * 2, 1.0)
    tissue = (small > air + 0.04 * (bright - air)).astype(np.uint8)
    # Cells on the outline are part air, and thin bridges would join labels to the breast.
    inner = cv2.erode(tissue, np.ones((3, 3), np.uint8))
    largest = small[largest_part((inner if inner.any() else tissue) > 0)]
    low, high = np.percentile(largest, [0.5, 99.9])
    if high - low < 0.02 * (high - air):  # an even object is told from the air instead
        low = air
    return air, low, high
