"""Corner text. It has a strip of its own above and below the image, so it never covers tissue."""

from dataclasses import dataclass

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workstation.domain.image import Modality
from workstation.ui import theme
from workstation.ui.labels import plain_tooltip
from workstation.ui.viewer.canvas import Canvas
from workstation.ui.viewer.transform import Basis

GAP = 10
EDGE = 6
SHORTEST = 70  # a phrase cut to less than this says nothing


@dataclass(frozen=True)
class Phrase:
    text: str
    colour: str = theme.MUTED
    bold: bool = False
    may_cut: bool = False  # others are left out where they do not fit


class Caption(QWidget):
    """Phrases from one corner inwards, most important first. The tooltip has all of them."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._content: tuple[list[Phrase], bool, float | None] = ([], False, None)
        bold = QFont(self.font())
        bold.setBold(True)
        self._fonts = [(font, QFontMetrics(font)) for font in (self.font(), bold)]

    @property
    def text(self) -> str:
        return "\n".join(phrase.text for phrase in self._content[0])

    @property
    def row_height(self) -> int:
        return self.fontMetrics().height() + 3

    def say(self, phrases: list[Phrase], from_right: bool, bar: float | None = None) -> None:
        content = ([phrase for phrase in phrases if phrase.text], from_right, bar)
        if content != self._content:
            self._content = content
            self.setToolTip(plain_tooltip(self.text))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        phrases, from_right, bar = self._content
        room, rows = self.width() - 2 * EDGE, self.height() // self.row_height
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            row = used = 0
            for phrase in phrases:
                font, metrics = self._fonts[phrase.bold]
                text = " ".join(phrase.text.split())
                width = metrics.horizontalAdvance(text)
                if used and used + width > room and row + 1 < rows:
                    row, used = row + 1, 0
                if used + width > room:
                    width = room - used
                    if width < SHORTEST or (used and not phrase.may_cut):
                        continue
                    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
                left = EDGE + (room - used - width if from_right else used)
                painter.setFont(font)
                painter.setPen(QColor(phrase.colour))
                painter.drawText(left, row * self.row_height + 1 + metrics.ascent(), text)
                used += width + GAP
            if bar is not None:
                done = QRect(EDGE, self.height() - 2, max(2, round(room * bar)), 2)
                painter.fillRect(done, QColor(theme.ACCENT))


def about_image(canvas: Canvas) -> list[Phrase]:
    """What the image is, after its side and view."""
    assert canvas.pane
    info, study = canvas.pane.image.info, canvas.pane.study
    when = study.date or info.study_date
    dated = when.isoformat() if when else "Date unknown"
    who = " ".join(filter(None, [study.patient.display_name, study.patient.patient_id]))
    unit = "Slice" if info.modality is Modality.MG else "Frame"
    return [
        Phrase("Preview" * bool(canvas.frame and canvas.frame.is_preview), theme.WARNING, True),
        Phrase(f"{unit} {canvas.frame_index + 1}/{info.frames}" * (info.frames > 1), theme.TEXT),
        Phrase("Mirrored" * canvas.pane.mirrored, theme.WARNING),
        Phrase("Lossy" * info.lossy, theme.WARNING),
        Phrase("For processing" * info.for_processing, theme.WARNING),
        Phrase("" if canvas.identity_hidden else dated),
        Phrase(info.technique, may_cut=True),
        Phrase("Identity hidden" if canvas.identity_hidden else who, may_cut=True),
        Phrase("Synthetic" * study.synthetic),
    ]


def about_display(canvas: Canvas) -> list[Phrase]:
    """How the image is being shown."""
    if canvas.pane is None or canvas.frame is None:
        return []
    look, spacing, camera = canvas.pane.look, canvas.pane.placement.spacing, canvas.camera
    window = look.window(canvas.frame)
    digits = 2 if window.width < 20 else 0
    zoom = f"{canvas.transform.magnification:.0%}"
    if camera.zoom == 1 and camera.basis is Basis.PIXELS:
        zoom = f"1:1 {camera.part}".strip()
    elif camera.zoom == 1 and camera.basis is Basis.TRUE_SIZE and spacing:
        zoom = "True size"
    scale = "No scale"
    if spacing:
        sides = "×".join(dict.fromkeys(f"{mm:.3g}" for mm in (spacing.x_mm, spacing.y_mm)))
        scale = f"{sides} mm/px" + f" ({spacing.basis})" * bool(spacing.basis)
    return [
        Phrase("Inverted" * look.inverted, theme.TEXT),
        Phrase("Enhanced" * look.enhanced, theme.TEXT),
        Phrase(zoom),
        Phrase(f"W {window.width:.{digits}f} L {window.center:.{digits}f}"),
        Phrase(window.name),
        Phrase(scale),
    ]
