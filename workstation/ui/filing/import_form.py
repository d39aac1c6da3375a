"""Asks, once for an import, what its files do not say."""

import re
from pathlib import PurePath
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality, Patient, Side
from workstation.domain.study import Given
from workstation.ui.context import Context
from workstation.ui.filing.fields import (
    MODALITIES,
    SIDES,
    VIEWS,
    Choice,
    DateField,
    Form,
    Known,
    PatientFields,
)
from workstation.ui.filing.table import file_table
from workstation.ui.labels import plain_label
from workstation.ui.rows import counted

if TYPE_CHECKING:
    from workstation.reading.importing import Gaps

_MOST_LISTED = 60
_NEW = "New patient"
_PLACE = re.compile(r"(?<![a-z])(left|right|l|r)[ _-]?(cc|mlo)(?![a-z])", re.IGNORECASE)


def place_in(name: str) -> tuple[Side | None, str]:
    """The side and view that a name like `P_01_LEFT_CC.png` suggests, for the reader to confirm."""
    found = _PLACE.findall(PurePath(name).stem)
    return (Side(found[0][0][0].upper()), found[0][1].upper()) if len(found) == 1 else (None, "")


class ImportForm(Form):
    answered = Signal(object)  # Given

    def __init__(self, context: Context, gaps: "Gaps", parent: QWidget) -> None:
        super().__init__("About these files", "Import", parent)
        self._gaps = gaps
        self.patient = PatientFields(context, Patient())
        self.known = Choice("File under", {_NEW: None})
        self.together = QCheckBox("These images are all of one person")
        self.study_date = DateField("Study date")
        self.modality = Choice("Modality", MODALITIES, gaps.proposed)
        names = gaps.unplaced if len(gaps.unplaced) <= _MOST_LISTED else ("",)
        self.places = {
            name: (Choice("Side", SIDES, side), Choice("View", VIEWS, view))
            for name, (side, view) in zip(names, map(place_in, names), strict=True)
        }
        intro = (
            "Fill in what you know. It never overrides what a file says; Ctrl+E corrects it later."
        )
        self.column.addWidget(plain_label(intro, "muted"))
        if gaps.patient:
            self._ask_patient()
        if gaps.modality:
            self._ask_modality()
        if self.places:
            self._ask_places()
        self.finish_layout()

    def submit(self) -> None:
        if self._gaps.modality and self.modality.value is None:
            self.modality.setFocus()
            raise WorkstationError("Choose the modality: it decides which model reads the images.")
        known: Known | None = self.known.value
        placed = {name: (side.value, view.value) for name, (side, view) in self.places.items()}
        side, view = placed.pop("", (None, ""))
        given = Given(
            patient=Patient() if known else self.patient.value,
            patient_key=known.key if known else None,
            together=self.together.isChecked(),
            study_date=self.study_date.value,
            modality=self.modality.value,
            side=side,
            view=view,
            placed=placed,
        )
        self.answered.emit(given)
        self.accept()

    def _heading(self, missing: str, number: int) -> None:
        self.column.addWidget(plain_label(f"No {missing} in {counted(number, 'image')}", "heading"))

    def _ask_patient(self) -> None:
        self._heading("patient", self._gaps.patient)
        self.column.addWidget(self.patient)
        self.patient.form.addRow("File under", self.known)
        self.patient.form.addRow("Study date", self.study_date)
        self.patient.matched.connect(self._offer_known)
        self.patient.patient_id.setFocus()
        if self._gaps.patient > 1:
            self._grouping = plain_label(role="muted")
            self.column.addWidget(self.together)
            self.column.addWidget(self._grouping)
            for field in (self.patient.patient_id, self.patient.family, self.patient.given):
                field.textChanged.connect(self._explain_grouping)
            self.together.toggled.connect(self._explain_grouping)
            self._explain_grouping()

    def _offer_known(self, matches: list[Known]) -> None:
        self.known.offer([(_NEW, None), *((str(each), each) for each in matches)])
        self.known.setItemText(
            0, f"{_NEW} (or pick from {len(matches)} alike)" if matches else _NEW
        )

    def _explain_grouping(self) -> None:
        self.together.setVisible(not self.patient.named)
        self._grouping.setText(
            "These images become one study of one patient."
            if self.patient.named or self.together.isChecked()
            else "With no patient given, each image becomes a study of its own."
        )

    def _ask_modality(self) -> None:
        self._heading("modality", self._gaps.modality)
        form = QFormLayout()
        form.addRow(
            "Proposed from the pixels" if self._gaps.proposed else "Modality", self.modality
        )
        self.column.addLayout(form)
        self.modality.currentIndexChanged.connect(self._allow_views)
        self._allow_views()

    def _allow_views(self) -> None:
        for _, view in self.places.values():
            view.setEnabled(self.modality.value in (None, Modality.MG))

    def _ask_places(self) -> None:
        self._heading("side or view", len(self._gaps.unplaced))
        if any(side.value for side, _ in self.places.values()):
            self.column.addWidget(
                plain_label("Proposed from the file names. Check them.", "warning")
            )
        rows = [(name or "All of them", fields) for name, fields in self.places.items()]
        self.column.addWidget(file_table(["Side", "View"], rows), 1)
