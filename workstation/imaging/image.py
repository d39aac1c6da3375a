"""An open image, whose frames are decoded on demand."""

from workstation.domain.errors import UnreadableError
from workstation.domain.image import ImageInfo
from workstation.imaging.frame import Frame
from workstation.imaging.limits import readable
from workstation.imaging.source import Decoded, Source

PREVIEW_PIXELS = 640


class Image:
    """It keeps no pixels. Its methods decode, so they belong on a worker."""

    def __init__(self, source: Source, info: ImageInfo) -> None:
        self.info = info
        self.frame_ms = source.frame_ms
        self._source = source

    def frame(self, index: int = 0) -> Frame:
        with readable("the pixel data"):
            return Frame(self.decode(index))

    def preview(self, index: int = 0) -> Frame | None:
        """A stand-in for the frame, where the encoding offers a quick one."""
        self._check(index)
        with readable("the pixel data"):
            reduced = self._source.decode_reduced(index, PREVIEW_PIXELS)
            return Frame(reduced, is_preview=True) if reduced else None

    def decode(self, index: int = 0, longest: int | None = None) -> Decoded:
        """A frame's codes. With `longest`, they may come reduced to no less than that."""
        self._check(index)
        with readable("the pixel data"):
            reduced = self._source.decode_reduced(index, longest) if longest else None
            return reduced or self._source.decode(index)

    def _check(self, index: int) -> None:
        if not 0 <= index < self._source.info.frames:
            raise UnreadableError(
                f"There is no frame {index + 1}: the image has {self._source.info.frames}"
            )
