"""A lesion's biopsy results, and the fields for a new one."""

from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from workstation.domain.errors import WorkstationError
from workstation.domain.report import Biopsy, Outcome
from workstation.reports import phrases
from workstation.reports.lexicon import BIOPSY_METHODS
from workstation.ui.filing.fields import DateField
from workstation.ui.labels import button, plain_label
from workstation.ui.reporting.inputs import choice, form_on


class BiopsyBox(QWidget):
    recorded = Signal(object)  # a Biopsy, whose finding and reader are still to be filled in

    def __init__(self) -> None:
        super().__init__()
        self.results, self.problem = plain_label(), plain_label(role="danger")
        self.opener = button("Add a biopsy result", lambda: self.set_open(True))
        self.date = DateField("Biopsy date")
        self.method, self.outcome = choice("Method", BIOPSY_METHODS), choice("Result", Outcome)
        self.diagnosis = QLineEdit()
        self.record = button("Record", self._record, "primary")
        self._fields = QWidget()
        form = form_on(self._fields)
        for name, field in (("Date", self.date), ("Method", self.method), ("Result", self.outcome)):
            form.addRow(name, field)
        form.addRow("Diagnosis", self.diagnosis)
        form.addRow(self.problem)
        form.addRow(button("Cancel", lambda: self.set_open(False)), self.record)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for part in (self.results, self.opener, self._fields):
            column.addWidget(part)
        self.set_open(False)

    def show_results(self, biopsies: tuple[Biopsy, ...]) -> None:
        self.results.setText("\n".join(phrases.sentence(phrases.biopsy(b)) for b in biopsies))
        self.results.setVisible(bool(biopsies))

    def set_open(self, opened: bool) -> None:
        """Either way the fields start afresh, so nothing is carried to another finding."""
        self.date.setText(date.today().isoformat())
        for emptied in (self.diagnosis, self.problem):
            emptied.clear()
        self.method.choose("")
        self.outcome.choose("")
        self._fields.setVisible(opened)
        self.opener.setVisible(not opened)
        if opened:
            self.date.setFocus()

    def _record(self) -> None:
        try:
            day = self.date.value
            if not (day and self.outcome.value):
                raise WorkstationError("Give the date and the result.")
        except WorkstationError as error:
            self.problem.setText(str(error))
            return
        diagnosis = self.diagnosis.text().strip()
        self.recorded.emit(Biopsy(0, day, self.outcome.value, self.method.value, diagnosis))
