"""Small pictures of findings, cut on a worker from frames that are decoded already."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QRect, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from workstation.domain.finding import Finding
from workstation.domain.geometry import Outline
from workstation.domain.study import StudyImage
from workstation.ui.tasks import Tasks
from workstation.ui.viewer.cad import ANALYSED_FRAME
from workstation.ui.viewer.frames import Frames, Want
from workstation.ui.viewer.raster import Look, Raster
from workstation.ui.viewer.transform import Placement, Transform

if TYPE_CHECKING:
    from workstation.imaging.frame import Frame

SURROUNDINGS = 1.8  # the picture's side, in the finding's own sizes
LEAST_SHARE = 0.08  # of the image's longer side


class Thumbnails(QObject):
    ready = Signal(int, QImage)

    def __init__(self, frames: Frames, parent: QObject) -> None:
        super().__init__(parent)
        self._frames = frames
        self._tasks = Tasks(self)
        self._waiting: dict[int, tuple[StudyImage, Outline, int]] = {}
        frames.arrived.connect(self._cut)

    @property
    def waiting_for(self) -> list[StudyImage]:
        return [image for image, _, _ in self._waiting.values()]

    def request(self, image: StudyImage, finding: Finding, side: int) -> None:
        self._waiting[finding.id] = image, finding.outline, side
        self._cut()

    def forget(self) -> None:
        self._waiting.clear()

    def close(self) -> None:
        self._tasks.close()

    def _cut(self) -> None:
        for finding_id, (image, outline, side) in list(self._waiting.items()):
            frame = self._frames.get(Want(image, ANALYSED_FRAME))
            if frame and not frame.is_preview:
                del self._waiting[finding_id]
                work = partial(_thumbnail, frame, Placement(image.info), outline, side)
                self._tasks.run(work, partial(self.ready.emit, finding_id), key=finding_id)


def _thumbnail(frame: "Frame", placement: Placement, outline: Outline, side: int) -> QImage:
    corners = np.reshape(outline.bounds, (2, 2))
    across = np.abs(placement.to_hung[:, :2] @ (corners[1] - corners[0])).max()
    scale = side / max(SURROUNDINGS * across, LEAST_SHARE * placement.size.max())
    transform = Transform(placement, (side, side), float(scale)).centred(corners.mean(0))
    picture = QImage(side, side, QImage.Format.Format_RGB32)
    picture.fill(Qt.GlobalColor.black)
    with QPainter(picture) as painter:
        Raster().draw(painter, transform, QRect(0, 0, side, side), frame, Look())
    return picture
