"""The reader's way through the steps of a hanging."""

from PySide6.QtCore import QObject, Signal

from workstation.domain.study import Study
from workstation.ui.viewer.hanging import Layout, Step, hang
from workstation.ui.viewer.pane import Pane, panes_for
from workstation.ui.viewer.preferences import Preferences
from workstation.ui.viewer.stage import Stage


class Sequence(QObject):
    moved = Signal()

    def __init__(self, stage: Stage, preferences: Preferences) -> None:
        super().__init__(stage)
        self._stage, self._preferences = stage, preferences
        self.study: Study | None = None
        self.prior: Study | None = None
        self.steps: list[Step] = []
        self.at = 0
        self._before_single = 0

    @property
    def step(self) -> Step | None:
        return self.steps[self.at] if self.steps else None

    def open(self, study: Study | None, prior: Study | None) -> None:
        """A study that is open already keeps its step, zoom and windows."""
        same = bool(study and self.study and study.id == self.study.id)
        was = self.step if same else None
        self.study, self.prior = study, prior
        stage = self._stage
        stage.panes = panes_for(study, prior, stage.panes if same else {}) if study else {}
        self.steps = hang(study, prior if self._preferences.now.prior else None) if study else []
        names = [step.name for step in self.steps]
        if was is None:
            self._before_single = 0
            self.go_to(self._find(self._preferences.now.layout) or 0)
        elif was in self.steps:
            self.go_to(self.steps.index(was), keep_view=True)
        elif was.name in names:
            self.go_to(names.index(was.name))
        else:
            self.go_to(self._find(was.layout, stage.active_pane) or 0)

    def go_to(self, at: int, keep_view: bool = False) -> None:
        self.at = at % len(self.steps) if self.steps else 0
        self._stage.show_step(self.step, keep_view)
        self.moved.emit()

    def has(self, layout: Layout) -> bool:
        return self._find(layout) is not None

    def choose(self, layout: Layout) -> None:
        """Go to a layout, and open the next studies in it."""
        if (at := self._find(layout, self._stage.active_pane)) is not None:
            self._preferences.set(layout=layout)
            self.go_to(at)

    def toggle_single(self) -> None:
        if self.step and self.step.layout is Layout.SINGLE:
            self.go_to(self._before_single)
        elif (at := self._find(Layout.SINGLE, self._stage.active_pane)) is not None:
            self._before_single = self.at
            self.go_to(at)

    def bring(self, pane: Pane) -> None:
        """Put an image on screen, in a step like the present one if it has such."""
        if self._stage.canvas_of(pane) or self.step is None:
            return
        single = self.step.layout is Layout.SINGLE
        holding = [step for step in self.steps if pane.image.id in step.image_ids]
        if holding:
            size = len(self.step.image_ids)
            best = min(
                holding,
                key=lambda step: (
                    (step.layout is Layout.SINGLE) != single,
                    abs(len(step.image_ids) - size),
                ),
            )
            self.go_to(self.steps.index(best))

    def _find(self, layout: Layout, pane: Pane | None = None) -> int | None:
        """The first step of a layout, preferring one that shows this image."""
        found = [at for at, step in enumerate(self.steps) if step.layout is layout]
        holding = [at for at in found if pane and pane.image.id in self.steps[at].image_ids]
        return next(iter(holding or found), None)
