"""An open image: frames are decoded on demand and kept in bounded memory."""

import threading

from workstation.domain.errors import UnreadableError
from workstation.domain.image import ImageInfo
from workstation.imaging.frame import Frame
from workstation.imaging.limits import readable
from workstation.imaging.source import Decoded, Source

CACHE_BYTES = 256 << 20
PREVIEW_PIXELS = 640


class Image:
    """`frame`, `preview` and `decode` belong on a worker; the rest is safe on any thread."""

    def __init__(self, source: Source, info: ImageInfo) -> None:
        self.info = info
        self.frame_ms = source.frame_ms
        self._source = source
        self._frames: dict[int, Frame] = {}  # the longest unused first
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        with self._lock:
            return self._held()

    def cached(self, index: int = 0) -> Frame | None:
        with self._lock:
            if frame := self._frames.pop(index, None):
                self._frames[index] = frame
            return frame

    def frame(self, index: int = 0) -> Frame:
        if frame := self.cached(index):
            return frame
        with readable("the pixel data"):
            frame = Frame(self.decode(index))
        with self._lock:
            self._frames[index] = frame
            while len(self._frames) > 1 and self._held() > CACHE_BYTES:
                del self._frames[next(iter(self._frames))]
        return frame

    def preview(self, index: int = 0) -> Frame | None:
        """A stand-in for the frame, where the encoding offers a quick one."""
        self._check(index)
        with readable("the pixel data"):
            reduced = self._source.decode_reduced(index, PREVIEW_PIXELS)
            return Frame(reduced, is_preview=True) if reduced else None

    def decode(self, index: int = 0, longest: int | None = None) -> Decoded:
        """A frame's codes, not kept. With `longest`, they may come reduced to no less than that."""
        self._check(index)
        with readable("the pixel data"):
            reduced = self._source.decode_reduced(index, longest) if longest else None
            return reduced or self._source.decode(index)

    def _check(self, index: int) -> None:
        if not 0 <= index < self._source.info.frames:
            raise UnreadableError(
                f"There is no frame {index + 1}: the image has {self._source.info.frames}"
            )

    def _held(self) -> int:
        return sum(frame.nbytes for frame in self._frames.values())
