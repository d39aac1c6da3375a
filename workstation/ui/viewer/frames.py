"""Decoded frames: fetched in order of need, and kept within a memory budget."""

from collections import OrderedDict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from workstation.domain.image import Modality
from workstation.domain.study import StudyImage
from workstation.ui.tasks import Tasks

if TYPE_CHECKING:
    from workstation.imaging.frame import Frame
    from workstation.imaging.image import Image

BUDGET = 576 * 2**20  # bytes: two 26-megapixel studies, or four of 13 megapixels
IDLE_SHARE = 0.6  # frames that nothing wants go once this much of the budget is spoken for
THREADS = 2

Key = tuple[Path, int]


@dataclass(frozen=True, eq=False)
class Want:
    image: StudyImage
    index: int = 0

    @property
    def key(self) -> Key:
        # The archive names a file by its content, so a path always means the same pixels.
        return self.image.path, self.index

    @property
    def likely_bytes(self) -> int:
        rows, columns = self.image.info.shape
        # 16-bit grey or 8-bit RGB, and a third more for the pyramid, rounded up.
        return rows * columns * (3 if self.image.info.modality is Modality.MG else 4)


class Frames(QObject):
    """Lives on the UI thread, and decodes on workers."""

    arrived = Signal(object)  # the Key of a preview, a frame or a failure

    def __init__(self, parent: QObject, budget: int = BUDGET) -> None:
        super().__init__(parent)
        self._budget = budget
        self._tasks = Tasks(self, THREADS + 1)
        self._held: OrderedDict[Key, Frame] = OrderedDict()  # least recently wanted first
        self._errors: dict[Key, str] = {}
        self._sources: dict[Path, Image] = {}
        self._previewed: set[Key] = set()
        self._running: set[Key] = set()
        self._visible: list[Want] = []
        self._later: list[Want] = []

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def nbytes(self) -> int:
        return sum(frame.nbytes for frame in self._held.values())

    def get(self, want: Want) -> "Frame | None":
        return self._held.get(want.key)

    def error(self, want: Want) -> str:
        return self._errors.get(want.key, "")

    def frame_ms(self, image: StudyImage) -> float | None:
        source = self._sources.get(image.path)
        return source.frame_ms if source else None

    def want(self, visible: list[Want], later: list[Want]) -> None:
        """Replace the queue. Of `later`, only as much is decoded as the budget has room for."""
        self._visible, self._later = visible, []
        keys = {want.key for want in visible}
        room = self._budget - sum(self._bytes(want) for want in visible)
        for want in later:
            if want.key not in keys:
                room -= self._bytes(want)
                if room < 0:
                    break
                keys.add(want.key)
                self._later.append(want)
        for want in reversed(self._visible + self._later):
            if want.key in self._held:
                self._held.move_to_end(want.key)
        # What failed is tried again when it is next wanted: the disk may be back.
        self._errors = {key: error for key, error in self._errors.items() if key in keys}
        self._previewed &= keys
        self._evict()
        self._start()

    def close(self) -> None:
        self._visible, self._later = [], []
        self._tasks.close()
        self._running.clear()
        self._held.clear()
        self._sources.clear()

    def _bytes(self, want: Want) -> int:
        frame = self.get(want)
        return frame.nbytes if frame and not frame.is_preview else want.likely_bytes

    def _evict(self) -> None:
        """Room is made before decoding, when the two would otherwise add up."""
        wanted = {want.key: want for want in self._visible + self._later}
        paths = {path for path, _ in wanted}
        self._sources = {path: each for path, each in self._sources.items() if path in paths}
        coming = sum(want.likely_bytes for want in self._missing(list(wanted.values())))
        excess = self.nbytes + coming - IDLE_SHARE * self._budget
        for key in [key for key in self._held if key not in wanted]:
            if excess <= 0 and wanted:  # with no study open, nobody's pixels are kept
                break
            excess -= self._held.pop(key).nbytes

    def _start(self) -> None:
        for want in self._missing(self._visible):
            first_sight = want.image.info.frames == 1 and want.key not in self._held
            if first_sight and want.key not in self._previewed:
                self._decode(want, preview=True)
        for want in self._missing(self._visible):
            self._decode(want)
        # One at a time, so that a worker is free for what the reader asks for next.
        if not self._running:
            for want in self._missing(self._later)[:1]:
                self._decode(want)

    def _missing(self, wants: list[Want]) -> list[Want]:
        return [
            want
            for want in wants
            if not self.error(want) and ((frame := self.get(want)) is None or frame.is_preview)
        ]

    def _decode(self, want: Want, preview: bool = False) -> None:
        # A preview has a spare worker, so it never waits for the study that was just left.
        rivals = self._running & {each.key for each in self._visible} if preview else self._running
        if len(rivals) >= THREADS or want.key in self._running:
            return
        self._running.add(want.key)
        if preview:
            self._previewed.add(want.key)
        self._tasks.run(
            partial(_read, want, self._sources.get(want.image.path), preview),
            partial(self._decoded, want),
            key=want.key,
            failed=partial(self._failed, want, preview),
        )

    def _decoded(self, want: Want, result: "tuple[Image, Frame | None]") -> None:
        source, frame = result
        if want.image.info.frames > 1:
            self._sources[want.image.path] = source
        if frame is not None:
            self._held[want.key] = frame
        self._finish(want)

    def _failed(self, want: Want, preview: bool, message: str) -> None:
        if not preview:
            self._held.pop(want.key, None)  # a preview must not stand in for a damaged image
            self._errors[want.key] = message
        self._finish(want)

    def _finish(self, want: Want) -> None:
        self._running.discard(want.key)
        self._evict()
        self._start()
        self.arrived.emit(want.key)


def _read(want: Want, source: "Image | None", preview: bool) -> "tuple[Image, Frame | None]":
    from workstation.imaging.files import open_image  # pydicom is slow to import

    source = source or open_image(want.image.path, want.image.info)
    return source, source.preview(want.index) if preview else source.frame(want.index)
