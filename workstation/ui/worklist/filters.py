"""The search box, the sort order and the filters."""

from datetime import date, timedelta
from typing import cast

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox, QDateEdit, QGridLayout, QLineEdit, QToolButton, QWidget

from workstation.domain.image import Modality
from workstation.domain.study import AnalysisState, ReadingStatus
from workstation.records.worklist import Query, Sort
from workstation.ui.settings import Settings

_BY_SUSPICION = "Most suspicious first"
_BETWEEN = "Between…"
_DAYS_BACK = {"Today": 0, "Last 7 days": 6, "Last 30 days": 29, "Last year": 365}
_UNFINISHED = (AnalysisState.FAILED, AnalysisState.NOT_ANALYSED, AnalysisState.NO_MODEL)

# For each box, its choices and what each one sets in the query. The first is the default.
_CHOICES: dict[str, dict[str, dict[str, object]]] = {
    "Sort": {
        "Latest arrival first": {},
        _BY_SUSPICION: {"sort": Sort.SUSPICION},
        "Newest study first": {"sort": Sort.DATE},
        "Oldest study first": {"sort": Sort.DATE, "descending": False},
        "By name": {"sort": Sort.PATIENT, "descending": False},
    },
    "Status": {
        "Any status": {},
        **{status.display_name: {"status": status} for status in ReadingStatus},
        **{state.display_name: {"state": state} for state in _UNFINISHED},
    },
    "Modality": {"Any modality": {}} | {each.display_name: {"modality": each} for each in Modality},
    "Date": {name: {} for name in ("Any date", *_DAYS_BACK, _BETWEEN)},
    "BI-RADS": {"Any BI-RADS": {}} | {f"BI-RADS {n}": {"birads": str(n)} for n in range(7)},
}
_FILTERS = ("Status", "Modality", "Date", "BI-RADS")


class Filters(QWidget):
    changed = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.search = QLineEdit(placeholderText="Find a patient (Ctrl+F)", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a patient")
        self.search.setToolTip("Name, id, birth date, accession number or description")
        self.search.textChanged.connect(self.changed)
        self.boxes = {name: self._box(name) for name in _CHOICES}
        today = QDate.currentDate()
        self._since, self._until = self._day("From", today.addMonths(-1)), self._day("To", today)
        self._unfold = QToolButton()
        self._unfold.setCheckable(True)
        self._unfold.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._unfold.setChecked(settings.get("worklist/filters_open", False))
        self._unfold.toggled.connect(self._arrange)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        grid.addWidget(self.search, 0, 0, 1, 6)
        grid.addWidget(self.boxes["Sort"], 1, 0, 1, 4)
        grid.addWidget(self._unfold, 1, 4, 1, 2)
        folded = [*(self.boxes[name] for name in _FILTERS), self._since, self._until]
        for number, widget in enumerate(folded):
            grid.addWidget(widget, 2 + number // 2, 3 * (number % 2), 1, 3)
        for column in range(6):
            grid.setColumnStretch(column, 1)
        self._arrange()

    @property
    def query(self) -> Query:
        fields: dict[str, object] = {"text": self.search.text()}
        for name, box in self.boxes.items():
            fields |= _CHOICES[name][box.currentText()]
        period = self.boxes["Date"].currentText()
        if period in _DAYS_BACK:
            fields["since"] = date.today() - timedelta(_DAYS_BACK[period])
        elif period == _BETWEEN:
            days = sorted([self._since.date(), self._until.date()])
            fields["since"], fields["until"] = (day.toPython() for day in days)
        return Query(**fields)  # type: ignore[arg-type]

    @property
    def narrowed(self) -> bool:
        return bool(self.search.text() or self._active())

    def clear(self) -> None:
        self.search.clear()
        for name in _FILTERS:
            self.boxes[name].setCurrentIndex(0)

    def allow_suspicion(self, allowed: bool) -> None:
        """The order alone would give away marks that are held back."""
        box = self.boxes["Sort"]
        cast(QStandardItemModel, box.model()).item(box.findText(_BY_SUSPICION)).setEnabled(allowed)
        if not allowed and box.currentText() == _BY_SUSPICION:
            box.setCurrentIndex(0)

    def _box(self, name: str) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(name)
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.addItems(list(_CHOICES[name]))
        box.setCurrentText(self._settings.get(f"worklist/{name}", ""))
        box.currentTextChanged.connect(self._chosen)
        return box

    def _day(self, name: str, default: QDate) -> QDateEdit:
        day = QDateEdit()
        day.setAccessibleName(name)
        day.setDisplayFormat("yyyy-MM-dd")
        day.setCalendarPopup(True)
        day.setDate(
            QDate.fromJulianDay(self._settings.get(f"worklist/{name}", default.toJulianDay()))
        )
        day.dateChanged.connect(self._chosen)
        return day

    def _chosen(self) -> None:
        for name, box in self.boxes.items():
            self._settings.set(f"worklist/{name}", box.currentText())
        for day in (self._since, self._until):
            self._settings.set(f"worklist/{day.accessibleName()}", day.date().toJulianDay())
        self._arrange()
        self.changed.emit()

    def _active(self) -> int:
        return sum(self.boxes[name].currentIndex() > 0 for name in _FILTERS)

    def _arrange(self) -> None:
        unfolded = self._unfold.isChecked()
        self._settings.set("worklist/filters_open", unfolded)
        self._unfold.setText(f"Filters ({self._active()})" if self._active() else "Filters")
        for name in _FILTERS:
            self.boxes[name].setVisible(unfolded)
        for day in (self._since, self._until):
            day.setVisible(unfolded and self.boxes["Date"].currentText() == _BETWEEN)
