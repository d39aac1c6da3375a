"""A report's structured fields."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from workstation.domain.image import Modality, Side
from workstation.domain.report import Category, Report, ReportForm
from workstation.reports import lexicon
from workstation.ui.labels import plain_label
from workstation.ui.reporting.inputs import Prose, choice, form_on

Change = Callable[[ReportForm], ReportForm]


class ReportFields(QWidget):
    changed = Signal(object)  # a Change

    def __init__(self) -> None:
        super().__init__()
        self.indication = Prose("Indication", "Why the study was made")
        self.composition = choice("Composition")
        self.composition.offer(
            [("–", ""), *((f"{k}: {words}", k) for k, words in lexicon.COMPOSITIONS.items())]
        )
        self.suggestion = plain_label(role="muted")
        self.categories = {side: choice(lexicon.BREASTS[side]) for side in Side}
        for field in self.categories.values():
            field.offer([("–", None), *((f"{c}: {lexicon.CATEGORIES[c][0]}", c) for c in Category)])
        self.pathology = {name: choice(name, terms) for name, terms in lexicon.PATHOLOGY.items()}
        self._form = form_on(self)
        self._form.addRow(self._common_indications(), self.indication)
        self._form.addRow("Composition", self.composition)
        self._form.addRow("", self.suggestion)
        for field in (*self.categories.values(), *self.pathology.values()):
            self._form.addRow(field.accessibleName().replace("Lymphovascular", "Vessel"), field)
        for field in (self.composition, *self.categories.values()):
            field.view().setMinimumWidth(field.view().sizeHintForColumn(0) + 24)

        self.indication.edited.connect(partial(self._set, "indication"))
        named = {side.name.lower(): field for side, field in self.categories.items()}
        for name, field in {"composition": self.composition, **named}.items():
            field.activated.connect(lambda _, n=name, f=field: self._set(n, f.value))
        for name, field in self.pathology.items():
            field.activated.connect(lambda _, n=name, f=field: self._set_pathology(n, f.value))

    def show_report(self, report: Report, suggested_density: str) -> None:
        form, mammography = report.form, Modality.MG in report.modalities
        self.setEnabled(report.signature is None)
        self.indication.show_text(form.indication)
        self.composition.choose(form.composition)
        self.suggestion.setText(f"The model suggests {suggested_density}.")
        self._form.setRowVisible(self.composition, mammography)
        self._form.setRowVisible(self.suggestion, mammography and bool(suggested_density))
        for side, field in self.categories.items():
            field.choose(form.categories.get(side))
            self._form.setRowVisible(field, bool(report.radiology or form.categories))
        for name, field in self.pathology.items():
            field.choose(form.pathology.get(name, ""))
            self._form.setRowVisible(field, Modality.HISTOLOGY in report.modalities)

    def _common_indications(self) -> QPushButton:
        opener, menu = QPushButton("Indication"), QMenu(self)
        for words in lexicon.INDICATIONS:
            menu.addAction(words, partial(self.indication.setPlainText, words))
        opener.setMenu(menu)
        return opener

    def _set(self, name: str, value: object) -> None:
        changes: dict[str, Any] = {name: value}
        self.changed.emit(lambda form: replace(form, **changes))

    def _set_pathology(self, name: str, term: str) -> None:
        def change(form: ReportForm) -> ReportForm:
            merged = {**form.pathology, name: term}
            return replace(form, pathology={key: value for key, value in merged.items() if value})

        self.changed.emit(change)
