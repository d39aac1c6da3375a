"""Every action of the viewer, with its key, in three menus and a toolbar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QComboBox,
    QMenu,
    QToolBar,
    QToolButton,
)

from workstation.imaging.heat import Palette
from workstation.ui.viewer.gestures import Tool
from workstation.ui.viewer.hanging import Layout
from workstation.ui.viewer.icons import icon
from workstation.ui.viewer.operations import Operations
from workstation.ui.viewer.preferences import MapMode

if TYPE_CHECKING:
    from workstation.ui.viewer.viewer import Viewer

Test = Callable[[], object]

_LAYOUTS = {
    Layout.OVERVIEW: "Overview",
    Layout.CC: "CC pair",
    Layout.MLO: "MLO pair",
    Layout.SINGLE: "Single view",
}
_TOOLS = {
    Tool.POINTER: ("Pointer", "V"),
    Tool.MAGNIFIER: ("Magnifying glass", "G"),
    Tool.RULER: ("Ruler", "M"),
    Tool.ELLIPSE: ("Ellipse statistics", "O"),
    Tool.DRAW: ("Draw a finding", "D"),
    Tool.SEGMENTS: ("Add or remove segments", "S"),
}
_TOOLBAR = (
    "next prior | pointer magnifier ruler ellipse draw segments | fit pixels quadrant link | "
    "window invert enhance | cad play full"
)


class Commands(QObject):
    def __init__(self, viewer: "Viewer") -> None:
        super().__init__(viewer)
        self._viewer, self._do = viewer, Operations(viewer)
        self._states: list[tuple[QAction, Test | None, Test]] = []
        self._buttons: dict[str, QAction] = {}
        self.menus = [QMenu(title, viewer) for title in ("&View", "&Tools", "&Overlay")]
        self._windows = QMenu("Named window", viewer)
        self._windows.aboutToShow.connect(self._list_windows)
        self._add_hanging(self.menus[0])
        self._add_zoom(self.menus[0])
        self._add_tools(self.menus[1])
        self._add_windowing(self.menus[1])
        self._add_overlay(self.menus[2])
        self.steps = QComboBox(minimumContentsLength=14)
        self.steps.setAccessibleName("Hanging step")
        self.toolbar = self._make_toolbar()
        self.refresh()

    def refresh(self) -> None:
        for action, checked, enabled in self._states:
            action.setEnabled(bool(enabled()))
            if checked:
                action.setChecked(bool(checked()))
        self._buttons["play"].setVisible(self._do.has_frames())
        sequence = self._viewer.sequence
        names = [step.name for step in sequence.steps]
        if names != [self.steps.itemText(at) for at in range(self.steps.count())]:
            self.steps.clear()
            self.steps.addItems(names)
        self.steps.setCurrentIndex(sequence.at)
        self.steps.setEnabled(len(names) > 1)

    def _add(
        self,
        menu: QMenu,
        text: str,
        keys: str,
        run: Callable[[], object],
        button: str = "",
        checked: Test | None = None,
        enabled: Test | None = None,
    ) -> None:
        """Unless `enabled` says otherwise, an action needs an image."""
        action = QAction(text, self._viewer, checkable=checked is not None)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.setAutoRepeat(checked is None)
        action.setToolTip(f"{text} ({keys.split()[0]})" if keys else text)
        action.triggered.connect(lambda: run())
        action.triggered.connect(self.refresh)
        if button:
            action.setIcon(icon(button))
            action.setIconVisibleInMenu(False)
            self._buttons[button] = action
        menu.addAction(action)
        self._viewer.addAction(action)
        self._states.append((action, checked, enabled or (lambda: self._viewer.stage.active)))

    def _add_hanging(self, menu: QMenu) -> None:
        add, do, sequence = partial(self._add, menu), self._do, self._viewer.sequence
        add("Next hanging step", "Space", partial(do.step, 1), "next")
        add("Previous hanging step", "Shift+Space", partial(do.step, -1), "back")
        for key, (layout, text) in enumerate(_LAYOUTS.items(), 1):
            choose, has = partial(sequence.choose, layout), partial(sequence.has, layout)
            add(text, str(key), choose, enabled=has)
        add("Next viewport", "`", do.next_viewport)
        add(
            "Compare with the prior",
            "P",
            partial(do.toggle, "prior"),
            "prior",
            do.comparing,
            lambda: sequence.prior,
        )
        menu.addSeparator()

    def _add_zoom(self, menu: QMenu) -> None:
        add, do, viewer = partial(self._add, menu), self._do, self._viewer
        add("Fit", "F", viewer.navigation.fit, "fit")
        add("1:1 pixels", "Z", do.one_to_one, "pixels")
        add("True size", "Shift+Z", do.true_size)
        add("Calibrate true size…", "", do.calibrate, enabled=_always)
        add("Next quadrant", "Q", partial(do.quadrant, 1), "quadrant")
        add("Previous quadrant", "Shift+Q", partial(do.quadrant, -1))
        add("Zoom in", "+ =", partial(do.zoom, 1.25))
        add("Zoom out", "-", partial(do.zoom, 0.8))
        pan = menu.addMenu("Pan")
        for way, step in {"Left": (1, 0), "Right": (-1, 0), "Up": (0, 1), "Down": (0, -1)}.items():
            self._add(pan, f"Pan {way.lower()}", f"Alt+{way}", partial(do.pan, *step))
        add("Mirror this image", "Shift+M", do.mirror, checked=do.mirrored)
        add("Link viewports", "L", do.toggle_link, "link", do.linked)
        menu.addSeparator()
        add("Next frame", ".", partial(do.scroll, 1), enabled=do.has_frames)
        add("Previous frame", ",", partial(do.scroll, -1), enabled=do.has_frames)
        add("Play", "Y", do.toggle_play, "play", lambda: viewer.feed.playing, do.has_frames)
        menu.addSeparator()
        add("Full screen", "F11", do.toggle_full, "full", lambda: viewer.full_screen, _always)

    def _add_tools(self, menu: QMenu) -> None:
        add, do = partial(self._add, menu), self._do
        for tool, (text, key) in _TOOLS.items():
            add(text, key, partial(do.use, tool), tool.value, partial(do.uses, tool))
        add("Put the tool down, or deselect", "Esc", do.escape, enabled=_always)
        add("Remove the last measurement", "Backspace", do.remove_measurement)
        menu.addSeparator()

    def _add_windowing(self, menu: QMenu) -> None:
        add, do = partial(self._add, menu), self._do
        menu.addMenu(self._windows)
        add("Next named window", "W", do.next_window, "window")
        adjust = menu.addMenu("Adjust window")
        for text, key, step in (
            ("Brighter", "Up", (0, -15)),
            ("Darker", "Down", (0, 15)),
            ("More contrast", "Left", (-25, 0)),
            ("Less contrast", "Right", (25, 0)),
        ):
            self._add(adjust, text, f"Alt+Shift+{key}", partial(do.drag_window, *step))
        add("Reset window", "0", do.reset_window)
        for text, key, button, name in (
            ("Invert", "I", "invert", "inverted"),
            ("Local contrast", "Shift+W", "enhance", "enhanced"),
        ):
            add(text, key, partial(do.toggle_look, name), button, partial(do.looks, name))
        menu.addSeparator()
        add("Tags…", "T", self._viewer.show_tags)

    def _add_overlay(self, menu: QMenu) -> None:
        add, do, preferences = partial(self._add, menu), self._do, self._viewer.preferences
        add("Show CAD", "C", do.toggle_cad, "cad", do.cad_shown)
        menu.addSeparator()
        for text, key, mode in (
            ("Heat map", "H", MapMode.HEAT),
            ("Binarised", "B", MapMode.BINARISED),
        ):
            add(text, key, partial(do.toggle_mode, mode), checked=partial(do.in_mode, mode))
        add(
            "Segment borders",
            "Shift+B",
            partial(do.toggle, "borders"),
            "",
            lambda: preferences.now.borders,
        )
        add(
            "Colour-blind colours",
            "",
            do.toggle_palette,
            "",
            lambda: preferences.now.palette is Palette.COLOUR_BLIND,
            _always,
        )
        add("Lower the threshold", "[", partial(do.move_threshold, -0.05))
        add("Raise the threshold", "]", partial(do.move_threshold, 0.05))
        menu.addSeparator()
        add(
            "Hold CAD back until my first look",
            "",
            partial(do.toggle, "hold_marks"),
            "",
            lambda: preferences.now.hold_marks,
            _always,
        )

    def _list_windows(self) -> None:
        self._windows.clear()
        names, current = self._do.window_names()
        for name in names:
            action = self._windows.addAction(name.replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(name == current)
            action.triggered.connect(partial(lambda name, *_: self._do.choose_window(name), name))

    def _make_toolbar(self) -> QToolBar:
        toolbar = QToolBar("Viewer", iconSize=QSize(20, 20), movable=False)
        toolbar.setObjectName("viewer")
        toolbar.addAction(self._buttons["back"])
        self.steps.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.steps.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.steps.activated.connect(self._viewer.sequence.go_to)
        toolbar.addWidget(self.steps)
        for name in _TOOLBAR.split():
            if name == "|":
                toolbar.addSeparator()
            else:
                toolbar.addAction(self._buttons[name])
        for button in toolbar.findChildren(QToolButton):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # each has a key
            button.setStyleSheet("padding: 2px")
        return toolbar


def _always() -> bool:
    return True
