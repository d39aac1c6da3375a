"""What the viewer's actions do. Those that work on an image take the active one."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QCursor

from workstation.imaging.heat import Palette
from workstation.ui.viewer.calibration import CalibrationDialog, monitor_name, pixels_per_mm
from workstation.ui.viewer.canvas import Canvas
from workstation.ui.viewer.gestures import Tool
from workstation.ui.viewer.pane import Pane
from workstation.ui.viewer.preferences import MapMode
from workstation.ui.viewer.transform import Basis

if TYPE_CHECKING:
    from workstation.ui.viewer.viewer import Viewer

PAN_SHARE = 0.2  # of the viewport, for one press of a key


class Operations:
    def __init__(self, viewer: "Viewer") -> None:
        self._viewer, self._stage = viewer, viewer.stage
        self._preferences, self._navigation = viewer.preferences, viewer.navigation

    @property
    def _canvas(self) -> Canvas:
        assert self._stage.active
        return self._stage.active

    @property
    def _pane(self) -> Pane:
        assert self._canvas.pane
        return self._canvas.pane

    def toggle(self, choice: str) -> None:
        self._preferences.set(**{choice: not getattr(self._preferences.now, choice)})

    def step(self, by: int) -> None:
        self._viewer.sequence.go_to(self._viewer.sequence.at + by)

    def next_viewport(self) -> None:
        canvases = self._stage.canvases
        self._stage.activate(canvases[(canvases.index(self._canvas) + 1) % len(canvases)])

    def comparing(self) -> bool:
        return bool(self._viewer.sequence.prior) and self._preferences.now.prior

    def toggle_full(self) -> None:
        self._viewer.set_full_screen(self._viewer.full_screen is None)

    def one_to_one(self) -> None:
        """Around what is under the mouse, or else the selected finding."""
        for canvas in self._stage.canvases:
            if canvas.underMouse():
                under = canvas.to_stored(QPointF(canvas.mapFromGlobal(QCursor.pos())))
                self._navigation.rescale(canvas, Basis.PIXELS, under)
                return
        selected = [each for each in self._canvas.findings if each.id == self._viewer.cad.selected]
        self._navigation.rescale(
            self._canvas, Basis.PIXELS, selected[0].point if selected else None
        )

    def true_size(self) -> None:
        if self._stage.active is None or self._pane.placement.spacing is None:
            self._viewer.message.emit("This image has no scale, so it has no true size.")
        elif monitor_name(self._stage.screen()) in self._preferences.now.pixels_per_mm:
            self._stage.arrange()  # the window may have moved to another monitor
            self._navigation.rescale(self._canvas, Basis.TRUE_SIZE)
        else:
            # Monitors often misreport their size.
            self.calibrate().accepted.connect(self.true_size)

    def calibrate(self) -> CalibrationDialog:
        screen, preferences = self._stage.screen(), self._preferences
        dialog = CalibrationDialog(pixels_per_mm(screen, preferences.now), self._stage.window())

        def store() -> None:
            known = {**preferences.now.pixels_per_mm, monitor_name(screen): dialog.pixels_per_mm}
            preferences.set(pixels_per_mm=known)

        dialog.accepted.connect(store)
        dialog.show()
        return dialog

    def quadrant(self, by: int) -> None:
        self._navigation.step_quadrant(self._canvas, by)

    def zoom(self, factor: float) -> None:
        self._navigation.zoom(self._canvas, factor)

    def pan(self, right: int, down: int) -> None:
        step = np.multiply(self._canvas.device_size, (right, down)) * PAN_SHARE
        self._navigation.pan(self._canvas, *step)

    def mirrored(self) -> bool:
        return bool(self._stage.active) and self._pane.mirrored

    def mirror(self) -> None:
        self._pane.mirror()
        self._stage.refresh()

    def linked(self) -> bool:
        return bool(self._stage.active) and self._pane.kind in self._preferences.now.linked

    def toggle_link(self) -> None:
        self._preferences.set(linked=sorted(set(self._preferences.now.linked) ^ {self._pane.kind}))

    def has_frames(self) -> bool:
        return bool(self._stage.active) and self._pane.image.info.frames > 1

    def scroll(self, by: int) -> None:
        self._viewer.feed.scroll(self._pane, by)

    def toggle_play(self) -> None:
        self._viewer.feed.play(self._viewer.feed.playing is None)

    def uses(self, tool: Tool) -> bool:
        return self._viewer.gestures.tool is tool

    def use(self, tool: Tool) -> None:
        """A tool's key puts it down again."""
        self._viewer.gestures.use(Tool.POINTER if self.uses(tool) else tool)
        if self.uses(Tool.SEGMENTS) or self.uses(Tool.DRAW):
            self._viewer.hide_cad(False)

    def escape(self) -> None:
        viewer = self._viewer
        if not self.uses(Tool.POINTER):
            viewer.gestures.use(Tool.POINTER)
        elif viewer.cad.selected is not None:
            viewer.select_finding(None)
            viewer.selection_cleared.emit()
        else:
            viewer.set_full_screen(False)

    def remove_measurement(self) -> None:
        measurements, index = self._pane.measurements, self._canvas.frame_index
        if here := [each for each in measurements if each.frame == index]:
            measurements.remove(here[-1])
            self._canvas.update()

    def window_names(self) -> tuple[list[str], str]:
        """Those that the active image offers, and the one in use."""
        if self._stage.active is None or self._canvas.frame is None:
            return [], ""
        names = list(dict.fromkeys(window.name for window in self._canvas.frame.windows))
        return names, self._pane.look.name if self._pane.look.name in names else names[0]

    def choose_window(self, name: str) -> None:
        self._navigation.choose_window(self._pane, name)
        self._viewer.message.emit(f"Window: {name}")

    def next_window(self) -> None:
        names, current = self.window_names()
        if names:
            self.choose_window(names[(names.index(current) + 1) % len(names)])

    def drag_window(self, right: float, down: float) -> None:
        self._navigation.drag_window(self._pane, right, down)

    def reset_window(self) -> None:
        self._navigation.choose_window(self._pane)
        self._navigation.change_look(self._pane, inverted=False, enhanced=False)

    def looks(self, name: str) -> bool:
        return bool(self._stage.active) and getattr(self._pane.look, name)

    def toggle_look(self, name: str) -> None:
        self._navigation.change_look(self._pane, **{name: not self.looks(name)})

    def cad_shown(self) -> bool:
        return not (self._viewer.cad.hidden or self._viewer.cad.held)

    def toggle_cad(self) -> None:
        if self._viewer.marks_held:
            self._viewer.reveal_marks()
        else:
            self._viewer.hide_cad(not self._viewer.cad.hidden)

    def in_mode(self, mode: MapMode) -> bool:
        return self._preferences.now.mode is mode

    def toggle_mode(self, mode: MapMode) -> None:
        """The heat map goes off and on; the binarised view goes back to the heat map."""
        other = MapMode.NONE if mode is MapMode.HEAT else MapMode.HEAT
        shown = self.in_mode(mode) and not self._viewer.cad.hidden
        self._viewer.hide_cad(False)
        self._preferences.set(mode=other if shown else mode)

    def toggle_palette(self) -> None:
        plain = self._preferences.now.palette is Palette.SPECTRUM
        self._preferences.set(palette=Palette.COLOUR_BLIND if plain else Palette.SPECTRUM)

    def move_threshold(self, by: float) -> None:
        cad, image = self._viewer.cad, self._pane.image
        cad.set_threshold(image, round(min(max(cad.threshold(image) + by, 0.01), 0.99), 2))
