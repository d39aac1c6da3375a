"""Keeps the viewports supplied with frames, and scrolls and plays multi-frame images."""

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from workstation.domain.study import StudyImage
from workstation.ui.viewer.frames import Frames, Want
from workstation.ui.viewer.pane import Pane
from workstation.ui.viewer.stage import Stage

FRAMES_AHEAD = (1, -1, 2, 3, -2, 4, -3)
DEFAULT_FRAME_MS = 100  # for a stack whose file states no rate


class Feed(QObject):
    changed = Signal()  # a viewport has another frame, or playing has started or stopped

    def __init__(self, stage: Stage, frames: Frames) -> None:
        super().__init__(stage)
        self._stage, self._frames = stage, frames
        self.thumbnails: list[StudyImage] = []
        self.ahead: list[StudyImage] = []
        self.playing: Pane | None = None
        self._clock = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        frames.arrived.connect(self._deliver)

    def update(self) -> None:
        """Call when the images on screen, or those to read ahead, have changed."""
        shown = [canvas.pane for canvas in self._stage.canvases if canvas.pane]
        if self.playing and self.playing not in shown:
            self.play(False)
        shown.sort(key=lambda pane: (pane is not self._stage.active_pane, pane.prior))
        panes = self._stage.panes.values()
        later = [
            *(
                Want(pane.image, (pane.index + by) % pane.image.info.frames)
                for by in FRAMES_AHEAD
                for pane in shown
            ),
            *map(Want, self.thumbnails),
            *(pane.want for pane in panes if not pane.prior),
            *map(Want, self.ahead),
            *(pane.want for pane in panes if pane.prior),
        ]
        self._frames.want([pane.want for pane in shown], later)
        self._deliver()

    def scroll(self, pane: Pane, by: int) -> None:
        self.play(False)
        self.go_to(pane, min(max(pane.index + by, 0), pane.image.info.frames - 1))

    def go_to(self, pane: Pane, index: int) -> None:
        if index != pane.index:
            pane.index = index
            self.update()

    def play(self, playing: bool) -> None:
        pane = self._stage.active_pane
        before = self.playing
        self.playing = pane if playing and pane and pane.image.info.frames > 1 else None
        if self.playing:
            interval = self._frames.frame_ms(self.playing.image) or DEFAULT_FRAME_MS
            self._clock.start(max(1, round(interval)))
        else:
            self._clock.stop()
        if self.playing is not before:
            self.changed.emit()

    def _tick(self) -> None:
        pane, canvas = self.playing, self._stage.canvas_of(self.playing)
        # A slow decoder slows the loop down; no frame is skipped.
        if pane and canvas and canvas.frame_index == pane.index:
            self.go_to(pane, (pane.index + 1) % pane.image.info.frames)

    def _deliver(self) -> None:
        """A frame stays on screen, under its own number, until the next one is there."""
        changed = False
        for viewport in self._stage.viewports:
            canvas = viewport.canvas
            if canvas.pane is None:
                continue
            want = canvas.pane.want
            frame, error = self._frames.get(want), self._frames.error(want)
            fresh = (frame, error, want.index) != (canvas.frame, canvas.error, canvas.frame_index)
            if fresh and (frame or error):
                canvas.frame, canvas.error, canvas.frame_index = frame, error, want.index
                viewport.refresh()
                changed = True
        if changed:
            self.changed.emit()
