"""The widget that shows a study. It knows no database, and belongs to the UI thread."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu, QToolBar, QVBoxLayout, QWidget

from workstation.domain.finding import Finding
from workstation.domain.study import Study, StudyImage
from workstation.ui.labels import plain_label
from workstation.ui.settings import Settings
from workstation.ui.viewer.cad import ANALYSED_FRAME, Cad
from workstation.ui.viewer.commands import Commands
from workstation.ui.viewer.controls import OverlayControls
from workstation.ui.viewer.editing import Editing
from workstation.ui.viewer.feed import Feed
from workstation.ui.viewer.frames import Frames
from workstation.ui.viewer.full_screen import FullScreen
from workstation.ui.viewer.gestures import MOUSE_HELP, Gestures
from workstation.ui.viewer.navigation import Navigation
from workstation.ui.viewer.preferences import Choices, Preferences
from workstation.ui.viewer.sequence import Sequence
from workstation.ui.viewer.stage import Stage
from workstation.ui.viewer.tags import TagBrowser
from workstation.ui.viewer.thumbnails import Thumbnails

SEGMENTED_AHEAD = 12  # images of a study that get their heat map before they are on screen


class Viewer(QWidget):
    finding_picked = Signal(int)
    selection_cleared = Signal()
    outline_edited = Signal(int, object)  # a finding's id and its new Outline
    outline_drawn = Signal(int, object)  # an image's id and the Outline of a new finding
    active_image_changed = Signal(object)
    shown_findings_changed = Signal()
    thumbnail_ready = Signal(int, QImage)
    message = Signal(str)

    MOUSE_HELP = MOUSE_HELP

    def __init__(self, settings: Settings, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.preferences = Preferences(settings, self)
        self.cad = Cad(self.preferences, self)
        self.frames = Frames(self)
        self.stage = Stage(self.cad, self.preferences, self)
        self.sequence = Sequence(self.stage, self.preferences)
        self.navigation = Navigation(self.stage, self.preferences)
        self.feed = Feed(self.stage, self.frames)
        self._editing = Editing(self.cad, self)
        self.gestures = Gestures(self.stage, self.navigation, self.feed, self._editing)
        self._thumbnails = Thumbnails(self.frames, self)
        self.tags: TagBrowser | None = None
        self.full_screen: FullScreen | None = None
        self._announced: int | None = None
        self._away = plain_label("The images are full screen. Press F11 to return.", "muted")
        self._away.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(self.stage)
        self._layout.addWidget(self._away)
        self._away.hide()
        self.setFocusProxy(self.stage)
        self.commands = Commands(self)
        self._controls = OverlayControls(self.cad, self.preferences, self.stage, self)
        self._controls.hide()
        self._connect()

    def _connect(self) -> None:
        self._editing.picked.connect(self._picked)
        self._editing.edited.connect(self.outline_edited)
        self._editing.drawn.connect(self.outline_drawn)
        self._editing.message.connect(self.message)
        self._thumbnails.ready.connect(self.thumbnail_ready)
        self.gestures.double_clicked.connect(self.sequence.toggle_single)
        self.sequence.moved.connect(self._supply)
        self.stage.activated.connect(self._activated)
        self.cad.changed.connect(self.stage.refresh)
        self.feed.changed.connect(self.commands.refresh)
        self.preferences.changed.connect(self._preferences_changed)

    def toolbar(self) -> QToolBar:
        return self.commands.toolbar

    def menus(self) -> list[QMenu]:
        return self.commands.menus

    def overlay_controls(self) -> QWidget:
        self._controls.show()
        return self._controls

    @property
    def active_image(self) -> StudyImage | None:
        return pane.image if (pane := self.stage.active_pane) else None

    @property
    def marks_held(self) -> bool:
        return self.cad.held

    @property
    def busy(self) -> bool:
        """Whether something that will change the picture is still being worked out."""
        return self.frames.busy or self.cad.busy or self.gestures.busy

    def threshold(self, image: StudyImage) -> float:
        return self.cad.threshold(image)

    def shows(self, image: StudyImage, finding: Finding) -> bool:
        return self.cad.shows(image, finding)

    def show_study(self, study: Study | None, prior: Study | None = None) -> None:
        """Call it after every change: the open study keeps its layout, zoom and windows."""
        if not (
            study and prior and prior.patient_key == study.patient_key and prior.id != study.id
        ):
            prior = None
        if not (study and self.cad.study and study.id == self.cad.study.id):
            self.cad.hidden, self.cad.selected, self.cad.labels = False, None, {}
            self._thumbnails.forget()
        if study is None:
            self.feed.ahead = []
        self.cad.study = study
        self._editing.acknowledge(study)
        self.sequence.open(study, prior)

    def prefetch(self, study: Study | None, prior: Study | None = None) -> None:
        """Decode and segment the study that comes next, as far as memory allows."""
        wanted = (study, prior if self.preferences.now.prior else None)
        self.feed.ahead = [image for each in wanted if each for image in each.images]
        self._supply()

    def set_progress(self, image_id: int, fraction: float | None) -> None:
        if fraction is None:
            self.cad.progress.pop(image_id, None)
        else:
            self.cad.progress[image_id] = fraction
        for viewport in self.stage.viewports:
            if viewport.slot.image_id == image_id:
                viewport.refresh()

    def set_finding_labels(self, labels: dict[int, str]) -> None:
        self.cad.labels = dict(labels)
        self.stage.refresh()

    def select_finding(self, finding_id: int | None, reveal: bool = True) -> None:
        self.cad.selected = finding_id
        for pane in self.stage.panes.values() if reveal else ():
            for finding in (each for each in pane.image.findings if each.id == finding_id):
                self.cad.hidden = False
                self.sequence.bring(pane)
                self.feed.scroll(pane, ANALYSED_FRAME - pane.index)
                if canvas := self.stage.canvas_of(pane):
                    self.stage.activate(canvas)
                    self.navigation.reveal(canvas, finding.outline)
        self._refresh()

    def request_thumbnail(self, finding: Finding, size: int = 72) -> None:
        """`thumbnail_ready` follows, with `size` pixels a side."""
        if pane := self.stage.panes.get(finding.image_id):
            self._thumbnails.request(pane.image, finding, size)
            self._supply()

    def reveal_marks(self) -> None:
        self.cad.reveal()
        self.cad.hidden = False
        self._refresh()
        self.shown_findings_changed.emit()

    def hide_cad(self, hidden: bool) -> None:
        self.cad.hidden = hidden
        self._refresh()

    def hide_identity(self, hidden: bool) -> None:
        self.stage.identity_hidden = hidden
        self.stage.refresh()
        self._follow_with_tags()

    def show_tags(self) -> None:
        self.tags = self.tags or TagBrowser(self)
        self.tags.show()
        self._follow_with_tags()

    def set_full_screen(self, full: bool) -> None:
        if full and self.full_screen is None:
            self.full_screen = FullScreen(self.stage, self)
            self.full_screen.finished.connect(lambda: self.set_full_screen(False))
        elif not full and (window := self.full_screen):
            self.full_screen = None
            self._layout.addWidget(self.stage)
            self.stage.show()
            self.stage.setFocus()
            window.hide()
            window.deleteLater()
        self._away.setVisible(full)
        self.commands.refresh()

    def shutdown(self) -> None:
        self.set_full_screen(False)
        self.feed.play(False)
        for part in (self.frames, self.cad, self._thumbnails, self.gestures):
            part.close()
        if self.tags:
            self.tags.shut_down()

    def _supply(self) -> None:
        shown = [canvas.pane.image for canvas in self.stage.canvases if canvas.pane]
        others = [pane.image for pane in self.stage.panes.values() if not pane.prior]
        self.cad.segment([*shown, *others[:SEGMENTED_AHEAD], *self.feed.ahead[:SEGMENTED_AHEAD]])
        self.feed.thumbnails = self._thumbnails.waiting_for
        self.feed.update()
        self._refresh()

    def _refresh(self) -> None:
        self.stage.refresh()
        self.commands.refresh()
        self._controls.refresh()

    def _picked(self, finding_id: int) -> None:
        self.select_finding(finding_id, reveal=False)
        self.finding_picked.emit(finding_id)

    def _activated(self) -> None:
        self.commands.refresh()
        self._controls.refresh()
        self._follow_with_tags()
        image = self.active_image
        if (image and image.id) != self._announced:
            self._announced = image.id if image else None
            self.active_image_changed.emit(image)

    def _follow_with_tags(self) -> None:
        if self.tags and self.tags.isVisible():
            image = self.active_image
            self.tags.show_file(image.path if image else None, self.stage.identity_hidden)

    def _preferences_changed(self, before: Choices) -> None:
        now = self.preferences.now
        if now.prior != before.prior:
            self.sequence.open(self.sequence.study, self.sequence.prior)
        if now.pixels_per_mm != before.pixels_per_mm:
            self.stage.arrange()
        self._supply()
        if (now.thresholds, now.hold_marks) != (before.thresholds, before.hold_marks):
            self.shown_findings_changed.emit()
