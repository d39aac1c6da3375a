"""The fields that the import form and the correction form share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality, Patient, Side
from workstation.records.patients import search_patients
from workstation.ui.context import Context
from workstation.ui.labels import plain_label, set_role
from workstation.ui.rows import joined
from workstation.ui.tasks import Tasks

MODALITIES = {"Unknown": None} | {each.display_name: each for each in Modality}
SIDES = {"Unknown": None, "Right": Side.RIGHT, "Left": Side.LEFT}
VIEWS = {"Unknown": ""} | {view: view for view in ("CC", "MLO", "ML", "LM", "XCCL", "XCCM", "CV")}


class Choice(QComboBox):
    """Keeps its values in Python, since Qt would turn an enum into its text."""

    def __init__(self, name: str, options: Mapping[str, object], value: object = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._values: list[object] = []
        self.offer(list(options.items()))
        if value and value not in self._values:
            self.offer([*options.items(), (str(value), value)])
        self.choose(value)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def choose(self, value: object) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    def offer(self, options: list[tuple[str, object]]) -> None:
        before = self.value if self._values else None
        self._values = [value for _, value in options]
        self.blockSignals(True)
        self.clear()
        self.addItems([text for text, _ in options])
        self.blockSignals(False)
        self.choose(before)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling down a list of files must not change a side on the way."""
        event.ignore()


class DateField(QLineEdit):
    def __init__(self, name: str, value: date | None = None) -> None:
        super().__init__(str(value or ""), placeholderText="YYYY-MM-DD")
        self.setAccessibleName(name)

    @property
    def value(self) -> date | None:
        try:
            return date.fromisoformat(self.text().strip()) if self.text().strip() else None
        except ValueError:
            self.setFocus()
            name = self.accessibleName().lower()
            raise WorkstationError(f"Give the {name} as year-month-day: 1962-03-27.") from None


@dataclass(frozen=True)
class Known:
    """A patient who is already in the database."""

    key: int
    patient: Patient

    def __str__(self) -> str:
        patient = self.patient
        born = patient.birth_date and f"born {patient.birth_date}"
        return joined(patient.display_name, patient.patient_id, born) or "Unnamed patient"


class PatientFields(QWidget):
    """Looks up known patients as the reader types."""

    matched = Signal(list)  # of Known

    def __init__(self, context: Context, start: Patient) -> None:
        super().__init__()
        self._context, self._start = context, start
        self._tasks = Tasks(self)
        family, _, given = start.name.split("=")[0].partition("^")
        self.patient_id = QLineEdit(start.patient_id)
        self.family, self.given = QLineEdit(family), QLineEdit(given.replace("^", " ").strip())
        self._first_names = self.family.text(), self.given.text()
        self.born = DateField("Birth date", start.birth_date)
        self.form = QFormLayout(self)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.addRow("Patient id", self.patient_id)
        self.form.addRow("Family name", self.family)
        self.form.addRow("Given name", self.given)
        self.form.addRow("Birth date", self.born)
        for field in (self.patient_id, self.family):
            field.textEdited.connect(self._look_up)

    @property
    def named(self) -> bool:
        return any(field.text().strip() for field in (self.patient_id, self.family, self.given))

    @property
    def value(self) -> Patient:
        names = self.family.text(), self.given.text()
        typed = "^".join(name.strip() for name in names).rstrip("^")
        return replace(
            self._start,
            patient_id=self.patient_id.text().strip(),
            name=self._start.name if names == self._first_names else typed,
            birth_date=self.born.value,
        )

    def _look_up(self, text: str) -> None:
        if text.strip() and not self._context.identity_hidden:
            database = self._context.database
            self._tasks.run(
                lambda: [Known(*each) for each in search_patients(database, text, limit=8)],
                self.matched.emit,
                key="search",
            )


class Form(QDialog):
    """Stays open, with the reason, for as long as `submit` raises."""

    def __init__(self, title: str, verb: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)
        self.problem = plain_label(role="danger")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        confirm = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        confirm.setDefault(True)
        set_role(confirm, "primary")
        self.buttons.accepted.connect(self.confirm)
        self.buttons.rejected.connect(self.reject)
        self.column = QVBoxLayout(self)
        self.column.setSpacing(8)

    def finish_layout(self) -> None:
        self.column.addWidget(self.problem)
        self.column.addWidget(self.buttons)

    def confirm(self) -> None:
        try:
            self.submit()
        except WorkstationError as error:
            self.problem.setText(str(error))

    def submit(self) -> None:
        raise NotImplementedError

    def done(self, result: int) -> None:
        for tasks in self.findChildren(Tasks):
            tasks.close()
        super().done(result)
