"""The report's text, section by section, to read and to reword."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from workstation.domain.report import Edit, Passage, ReportForm, Section
from workstation.reports.wording import STALE
from workstation.ui.labels import button, plain_label
from workstation.ui.reporting.inputs import Prose


class PassageEditor(QWidget):
    changed = Signal(object)  # a function from the form to the changed form

    def __init__(self, section: Section) -> None:
        super().__init__()
        self._passage = Passage(section, "")
        self.text = Prose(f"Text of the {section}")
        self.warning = plain_label(role="warning")
        self.reset = button("Use the drafted text", lambda: self._store(None))
        self.keep = button("Keep mine", self._keep)
        top = QHBoxLayout()
        top.addWidget(plain_label(section.capitalize(), "heading"), 1)
        top.addWidget(self.keep)
        top.addWidget(self.reset)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(top)
        column.addWidget(self.text)
        column.addWidget(self.warning)
        self.text.edited.connect(self._reword)

    def show_passage(self, passage: Passage, signed: bool) -> None:
        # Words being typed answer the draft that was there when the typing began.
        if not self.text.unsaved:
            self._passage = passage
        self.text.show_text(passage.text)
        self.text.setReadOnly(signed)
        self.warning.setText(f"{STALE}\n{passage.draft}")
        self.reset.setVisible(passage.edit is not None and not signed)
        for part in (self.warning, self.keep):
            part.setVisible(passage.stale)

    def _reword(self, text: str) -> None:
        draft, edit = self._passage.draft, self._passage.edit
        self._store(None if text == draft else Edit(text, edit.drafted if edit else draft))

    def _keep(self) -> None:
        self._store(Edit(self.text.toPlainText(), self._passage.draft))

    def _store(self, edit: Edit | None) -> None:
        section = self._passage.section

        def change(form: ReportForm) -> ReportForm:
            merged = {**form.edits, section: edit}
            return replace(form, edits={key: value for key, value in merged.items() if value})

        self.changed.emit(change)
