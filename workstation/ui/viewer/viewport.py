"""A canvas between its two captions."""

from PySide6.QtCore import QRect
from PySide6.QtWidgets import QWidget

from workstation.domain.image import Side
from workstation.ui import theme
from workstation.ui.viewer.cad import Cad
from workstation.ui.viewer.canvas import Canvas
from workstation.ui.viewer.captions import Caption, Phrase, about_display, about_image
from workstation.ui.viewer.hanging import Slot
from workstation.ui.viewer.preferences import Preferences

NARROW = 26  # in text heights: below this width the upper caption takes two rows


class Viewport(QWidget):
    def __init__(self, cad: Cad, preferences: Preferences, parent: QWidget) -> None:
        super().__init__(parent)
        self._cad = cad
        self.slot = Slot("")
        self.active = False
        self.header = Caption(self)
        self.canvas = Canvas(cad, preferences, self)
        self.footer = Caption(self)

    def caption_height(self, width: float) -> int:
        """What the captions take from a viewport of this width."""
        rows = 3 if width < NARROW * self.fontMetrics().height() else 2
        return rows * self.header.row_height

    def place(self, area: QRect) -> None:
        self.setGeometry(area)
        width, below = area.width(), self.footer.row_height
        above = self.caption_height(width) - below
        self.header.setGeometry(0, 0, width, above)
        self.canvas.setGeometry(0, above, width, max(1, area.height() - above - below))
        self.footer.setGeometry(0, area.height() - below, width, below)

    def refresh(self) -> None:
        self.canvas.update()
        pane, index = self.canvas.pane, self.canvas.frame_index
        title = [
            Phrase(self.slot.label, theme.ACCENT if self.active else theme.TEXT, bold=True),
            Phrase("PRIOR" * self.slot.prior, theme.WARNING, bold=True),
        ]
        # The text starts from the corner that is furthest from the chest wall.
        from_right = self.slot.side is Side.LEFT
        if pane is None:
            self.header.say(title, from_right)
            self.footer.say([], from_right)
            return
        frames = pane.image.info.frames
        position = index / (frames - 1) if frames > 1 else None
        self.header.say(title + about_image(self.canvas), from_right, position)
        state = self._cad.state(pane.image, index)
        status = [
            Phrase(state.text, state.colour),
            Phrase(state.reason, state.colour, may_cut=True),
        ]
        self.footer.say(status + about_display(self.canvas), from_right, state.progress)
