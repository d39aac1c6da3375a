"""What each file format provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from workstation.domain.geometry import Grid
from workstation.domain.image import ImageInfo
from workstation.imaging.windowing import Tone


@dataclass(frozen=True, eq=False)
class Decoded:
    """Grey codes or 8-bit RGB, what they mean, and where they lie on the stored pixels."""

    codes: np.ndarray
    tone: Tone
    grid: Grid

    @classmethod
    def plain(cls, pixels: np.ndarray) -> "Decoded":
        """Pixels that are their own codes."""
        return cls(pixels, Tone.plain(pixels), Grid.over(pixels.shape[:2]))


class Source(ABC):
    """A file whose header has been read. It holds no open handle, so any thread may use it."""

    info: ImageInfo
    frame_ms: float | None = None

    @abstractmethod
    def stored(self, frame: int) -> np.ndarray:
        """The values as stored, colour as RGB."""

    @abstractmethod
    def decode(self, frame: int) -> Decoded: ...

    def decode_reduced(self, frame: int, longest: int) -> Decoded | None:
        """A smaller copy, no shorter than `longest`, if that is quicker than decoding it all."""
        return None


def grey_if_neutral(pixels: np.ndarray) -> np.ndarray:
    """Grey that was saved as RGB is grey."""
    if pixels.ndim == 2:
        return pixels
    for part in (pixels[::16, ::16], pixels):  # the sample settles most colour images
        if (part[..., 0] != part[..., 1]).any() or (part[..., 0] != part[..., 2]).any():
            return np.ascontiguousarray(pixels)
    return np.ascontiguousarray(pixels[..., 0])
