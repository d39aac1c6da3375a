"""What stands between a draft and its signature, and the addenda that follow it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from workstation.domain.report import Problem, Report
from workstation.reports import checks, phrases
from workstation.ui.labels import button, plain_label
from workstation.ui.reporting.inputs import Prose

_CHANGED = (
    "The patient, images or findings have changed since signing. The report still shows what was "
    "signed; say what changed in an addendum."
)


class SigningBox(QWidget):
    sign_requested = Signal(bool)  # whether the warnings are acknowledged
    addendum_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._report: Report | None = None
        self._problems: list[Problem] = []
        self._reader, self._armed = "", False
        self.blocking, self.warnings = plain_label(role="danger"), plain_label(role="warning")
        self.acknowledge = QCheckBox("I have seen these warnings")
        self.sign = button("", self._press, "primary")
        self.addenda = plain_label()
        self.addendum = Prose("Addendum", "Addendum", lines=4)
        self.add = button("Sign the addendum", self._add, "primary")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 8, 0, 0)
        for part in (self.blocking, self.warnings, self.acknowledge, self.sign, self.addenda):
            column.addWidget(part)
        column.addWidget(self.addendum)
        column.addWidget(self.add)
        self.acknowledge.toggled.connect(self._show_button)

    def show_report(self, report: Report, reader: str, outdated: bool, unsigned: str) -> None:
        signed = report.signature is not None
        problems = [] if signed else checks.problems(report)
        same_study = self._report and self._report.study_id == report.study_id
        self.addendum.show_text(unsigned)
        if not same_study or _warnings(problems) != _warnings(self._problems):
            self.acknowledge.setChecked(False)
        self._armed &= report == self._report
        self._report, self._problems, self._reader = report, problems, reader
        self.blocking.setText("\n".join(f"• {each.text}" for each in problems if each.blocks))
        self.warnings.setText(_CHANGED if outdated else "\n".join(_warnings(problems)))
        self.addenda.setText(
            "\n\n".join(
                f"Addendum, {phrases.signed(a.signature)}\n{a.text}" for a in report.addenda
            )
        )
        for label in (self.blocking, self.warnings, self.addenda):
            label.setVisible(bool(label.text()))
        self.acknowledge.setVisible(bool(_warnings(problems)))
        self.sign.setVisible(not signed)
        self.addendum.setVisible(signed)
        self.add.setVisible(signed)
        self.add.setEnabled(True)
        self._show_button()

    def _show_button(self) -> None:
        seen = self.acknowledge.isChecked()
        self.sign.setEnabled(all(seen and not each.blocks for each in self._problems))
        reader = self._reader.replace("&", "&&")[:30]
        self.sign.setText("Confirm: this cannot be undone" if self._armed else f"Sign as {reader}")

    def _press(self) -> None:
        self._armed = not self._armed
        self._show_button()
        if not self._armed:
            self.sign_requested.emit(self.acknowledge.isChecked())

    def _add(self) -> None:
        self.add.setEnabled(False)  # a double click must not add it twice
        self.addendum.flush()
        self.addendum_requested.emit(self.addendum.toPlainText())


def _warnings(problems: list[Problem]) -> list[str]:
    return [f"• {each.text}" for each in problems if not each.blocks]
