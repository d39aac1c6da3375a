"""Learn from my decisions, switch, switch back, and export a training set."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QProgressBar, QVBoxLayout, QWidget

from workstation.domain.image import Modality
from workstation.training.learning import versions
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label
from workstation.ui.table import Status
from workstation.ui.tasks import Report, Tasks

if TYPE_CHECKING:
    from workstation.training.learning.lesson import Lesson

_ABOUT = (
    "Accepted, rejected and drawn findings teach the model what a lesion is; biopsy results teach "
    "it what is malignant. Nothing changes until you switch, and old findings keep their scores."
)
_ABOUT_EXPORT = "For full retraining: images, outlines and labels. Burnt-in text stays in."


class LearningPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._catalogue = context.workspace.catalogue
        self._tasks, self._exports = Tasks(self), Tasks(self)
        self._modality: Modality | None = None
        self._lesson: Lesson | None = None
        self.model, self.verdict, self.exported = Status(), Status(), Status()
        self.comparison = plain_label()
        self.learn_button = button("Learn from my decisions", self.learn, "primary")
        self.switch_button = button("Switch to the candidate", self.switch, "primary")
        self.back_button = button("Switch back", self.switch_back)
        self._export_button = button("Export a training set…", self._ask_where)
        self._progress = QProgressBar(maximum=100)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (
            plain_label("Learning", "title"),
            self.model,
            self.back_button,
            plain_label(_ABOUT, "muted"),
            self.learn_button,
            self.verdict,
            self.comparison,
            self.switch_button,
        ):
            layout.addWidget(widget)
        layout.addStretch()
        about = plain_label(_ABOUT_EXPORT, "muted")
        for lower in (self.exported, self._progress, about, self._export_button):
            layout.addWidget(lower)
        self._progress.hide()
        self.back_button.hide()
        self._show_lesson(None)

    def show_modality(self, modality: Modality) -> None:
        if modality is not self._modality:
            self._modality = modality
            self._tasks.cancel("learn")
            self._show_lesson(None)

        def look() -> tuple[str, str]:
            title = self._catalogue.for_modality(modality).card.title
            return title, versions.previous(self._catalogue, modality)

        self.back_button.hide()
        self._tasks.run(look, self._show_model, key="model", failed=self.model.fail)

    def _show_model(self, titles: tuple[str, str]) -> None:
        current, previous = titles
        self.model.say(f"Reading with {current}", "heading")
        self.back_button.setText(f"Switch back to {previous}".replace("&", "&&"))
        self.back_button.setVisible(bool(previous))

    def learn(self) -> None:
        if not (modality := self._modality):
            return

        def refused(message: str) -> None:
            self._show_lesson(None)
            self.verdict.say(message, "warning")

        self._show_lesson(None)
        self.learn_button.setEnabled(False)
        self.verdict.say("Learning…")
        self._tasks.run(
            lambda: versions.learn(self._context.database, self._catalogue, modality),
            self._show_lesson,
            key="learn",
            failed=refused,
        )

    def _show_lesson(self, lesson: "Lesson | None") -> None:
        self._lesson = lesson
        offered = bool(lesson and lesson.offered)
        verdict, *details = str(lesson or "").split("\n")
        self.verdict.say(verdict, "good" if offered else "warning")
        self.comparison.setText("\n\n".join(details))
        self.switch_button.setVisible(offered)
        self.learn_button.setEnabled(True)

    def switch(self) -> None:
        if lesson := self._lesson:
            self._change(lambda: versions.switch(self._catalogue, lesson))

    def switch_back(self) -> None:
        if modality := self._modality:
            self._change(lambda: versions.switch_back(self._catalogue, modality))

    def _change(self, change: Callable[[], str]) -> None:
        def done(title: str) -> None:
            self._context.models_changed.emit()
            self.verdict.say(f"New analyses use {title}.", "good")
            if self._modality:
                self.show_modality(self._modality)

        self._tasks.cancel("learn")
        self._show_lesson(None)
        self.back_button.hide()
        self._tasks.run(change, done, failed=self.verdict.fail)

    def _ask_where(self) -> None:
        name = f"{self._modality}-training-set"
        if chosen := QFileDialog.getSaveFileName(self, "New folder for the training set", name)[0]:
            self.export_to(Path(chosen))

    def export_to(self, folder: Path) -> None:
        if not (modality := self._modality):
            return

        def work(report: Report) -> str:
            from workstation.training.learning.export import export_set

            return str(export_set(self._context.database, modality, folder, report))

        def ended(text: str, role: str) -> None:
            self.exported.say(text, role)
            self._progress.hide()
            self._export_button.setEnabled(True)

        self.exported.say("")
        self._progress.setValue(0)
        self._progress.show()
        self._export_button.setEnabled(False)
        self._exports.run_with_progress(
            work,
            lambda text: ended(text, "good"),
            key="export",
            failed=lambda message: ended(message, "danger"),
            progress=lambda done: self._progress.setValue(int(100 * done)),
        )
