"""Puts right whose study this is, and what each of its images shows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from workstation.domain.errors import WorkstationError
from workstation.domain.study import StudyImage
from workstation.ui.context import Context
from workstation.ui.filing.fields import (
    MODALITIES,
    SIDES,
    VIEWS,
    Choice,
    Form,
    Known,
    PatientFields,
)
from workstation.ui.filing.table import file_table
from workstation.ui.labels import plain_label
from workstation.ui.session import Case
from workstation.ui.tasks import Tasks

_CORRECT, _NEW, _MOVE, _MERGE = "correct", "new", "move", "merge"


class CorrectionForm(Form):
    def __init__(self, context: Context, case: Case, parent: QWidget) -> None:
        super().__init__("Correct the study", "Store", parent)
        self._context, self._study = context, case.study
        self._tasks = Tasks(self)
        self._namesakes = [Known(*each) for each in case.namesakes]
        self.patient = PatientFields(context, case.study.patient)
        self.action = Choice("Action", {"": None})
        self.patient.form.addRow("Action", self.action)
        self.patient.matched.connect(self._offer)
        self._offer([])
        self.images = {image.id: self._fields(image) for image in case.study.images}

        self.column.addWidget(plain_label("Patient", "heading"))
        if self._namesakes:
            others = "\n".join(map(str, self._namesakes[:4]))
            text = f"Kept apart from these, who share the name or the id:\n{others}"
            self.column.addWidget(plain_label(text, "warning"))
        self.column.addWidget(self.patient)
        hint = "To move the study to a known patient, type their name or id, then pick the action."
        self.column.addWidget(plain_label(hint, "muted"))
        self.column.addWidget(plain_label("Images", "heading"))
        rows = [(image.source_name, self.images[image.id]) for image in case.study.images]
        self.column.addWidget(file_table(["Modality", "Side", "View", ""], rows), 1)
        note = "A corrected image is analysed again. Decisions stay, and no file is changed."
        self.column.addWidget(plain_label(note, "muted"))
        self.finish_layout()

    def submit(self) -> None:
        if all(split.isChecked() for *_, split in self.images.values()):
            raise WorkstationError("Leave at least one image in this study.")
        steps = [self._patient_step()]
        for image in self._study.images:
            steps += self._image_steps(image)
        self.buttons.setEnabled(False)
        self._tasks.run(lambda: [step() for step in steps], self._stored, failed=self._refused)

    def _fields(self, image: StudyImage) -> tuple[Choice, Choice, Choice, QCheckBox]:
        split = QCheckBox("Split off")
        split.setEnabled(len(self._study.images) > 1)
        split.setToolTip("Move this image to a study of its own")
        return (
            Choice("Modality", MODALITIES, image.info.modality),
            Choice("Side", SIDES, image.info.side),
            Choice("View", VIEWS, image.info.view),
            split,
        )

    def _offer(self, matches: list[Known]) -> None:
        options: list[tuple[str, object]] = [
            ("Correct this patient, in all their studies", (_CORRECT, None)),
            ("Move this study to a new patient with these details", (_NEW, None)),
        ]
        for known in dict.fromkeys([*self._namesakes, *matches]):
            if known.key != self._study.patient_key:
                options.append((f"Move this study to {known}", (_MOVE, known.key)))
                options.append((f"Same person: merge with {known}", (_MERGE, known.key)))
        self.action.offer(options)

    def _patient_step(self) -> Callable[[], object]:
        workspace, study = self._context.workspace, self._study
        action, key = self.action.value
        if action == _CORRECT:
            return partial(workspace.correct_patient, study.patient_key, self.patient.value)
        if action == _MERGE:
            return partial(workspace.merge_patients, key, study.patient_key)
        return partial(
            workspace.move_study, study.id, key if action == _MOVE else self.patient.value
        )

    def _image_steps(self, image: StudyImage) -> list[Callable[[], object]]:
        workspace, info = self._context.workspace, image.info
        modality, side, view, split = self.images[image.id]
        steps: list[Callable[[], object]] = []
        if (modality.value, side.value, view.value) != (info.modality, info.side, info.view):
            facts = {"modality": modality.value, "side": side.value, "view": view.value}
            steps.append(partial(workspace.correct_image, image.id, **facts))
        if split.isChecked():
            steps.append(partial(workspace.move_image, image.id, None))
        return steps

    def _stored(self, _: object) -> None:
        self._context.worklist_changed.emit()
        self._context.say("The correction is stored.")
        self.accept()

    def _refused(self, reason: str) -> None:
        self._context.worklist_changed.emit()  # steps before the refused one were stored
        self.problem.setText(reason)
        self.buttons.setEnabled(True)
