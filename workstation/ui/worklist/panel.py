"""The worklist with its filters."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QLineEdit, QTableView, QVBoxLayout, QWidget

from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label
from workstation.ui.worklist.filters import Filters
from workstation.ui.worklist.model import WorklistModel
from workstation.ui.worklist.row import HOLD_MARKS, StudyRow

_BURST_MS = 200  # an import reports every file
_OUTSIDE_CHANGES_MS = 5000  # another window or a command may write to the same database


class StudyList(QTableView):
    """A table, because a list view would lay out every one of 100,000 rows."""

    chosen = Signal(int)  # row

    def __init__(self) -> None:
        super().__init__(showGrid=False)
        self.setAccessibleName("Worklist")
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        rows = self.verticalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(3 * self.fontMetrics().height() + 12)
        self.clicked.connect(lambda index: self.chosen.emit(index.row()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        ends = {Qt.Key.Key_Home: 0, Qt.Key.Key_End: self.model().rowCount() - 1}
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit(max(0, self.currentIndex().row()))
        elif event.key() in ends:
            self.setCurrentIndex(self.model().index(ends[Qt.Key(event.key())], 0))
        else:
            super().keyPressEvent(event)


class Worklist(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._follow = False
        self._once_loaded: Callable[[], None] | None = None
        self.model = WorklistModel(context.database)
        self.model.setParent(self)
        self.filters = Filters(context.settings)
        self.view = StudyList()
        self.view.setModel(self.model)
        self.row = StudyRow(context, self.model, self)
        self.view.setItemDelegate(self.row)
        self.count = plain_label(role="muted")
        self._clear = button("Show all", self.filters.clear)
        self._clear.setFocusPolicy(Qt.FocusPolicy.TabFocus)

        foot = QHBoxLayout()
        foot.addWidget(self.count, 1)
        foot.addWidget(self._clear)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 6, 2, 2)
        column.addWidget(self.filters)
        column.addWidget(self.view, 1)
        column.addLayout(foot)
        self._clear.hide()

        self._soon = QTimer(self, singleShot=True, interval=_BURST_MS)
        self._soon.timeout.connect(self._refresh_when_idle)
        regular = QTimer(self)
        regular.timeout.connect(self.refresh_soon)
        regular.start(_OUTSIDE_CHANGES_MS)
        self.model.loaded.connect(self._loaded)
        self.view.chosen.connect(self._open)
        self.filters.changed.connect(self._query_changed)
        self.filters.search.returnPressed.connect(self._enter_list)
        context.worklist_changed.connect(self.refresh_soon)
        context.study_changed.connect(self.refresh_soon)
        context.identity_changed.connect(self._restyle)
        context.settings.changed.connect(self._restyle)
        self._restyle()
        self.refresh()

    def mark_open(self, study_id: int | None) -> None:
        if study_id != self.row.open_study:
            self.row.open_study, self._follow = study_id, True
            self.view.viewport().update()
            self.refresh()

    def mark_revealed(self, study_id: int) -> None:
        self.row.revealed.add(study_id)
        self.view.viewport().update()

    def step(self, forward: bool) -> None:
        """Open the next or the previous study, once it is known which that is."""
        place = self.model.place
        if place.study_id != self.row.open_study or self._outdated:
            self._once_loaded = lambda: self.step(forward)
        elif (study_id := place.after if forward else place.before) is not None:
            self._context.study_requested.emit(study_id)
        else:
            self._context.say(f"There is no {'next' if forward else 'previous'} study in the list.")

    def refresh(self) -> None:
        self.model.load(self.filters.query, max(0, self.view.rowAt(0)), self.row.open_study)

    def refresh_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    @property
    def _outdated(self) -> bool:
        return self.model.query != self.filters.query

    def _refresh_when_idle(self) -> None:
        """A refresh supersedes the one before, so too many would never show anything."""
        if self.model.busy:
            self._soon.start()
        else:
            self.refresh()

    def _query_changed(self) -> None:
        self.view.scrollToTop()
        self.view.setCurrentIndex(QModelIndex())
        self.refresh()

    def _enter_list(self) -> None:
        self.view.setCurrentIndex(self.model.index(0))
        self.view.setFocus()

    def _open(self, row: int) -> None:
        if self._outdated:  # a search typed and entered faster than it ran
            self._once_loaded = lambda: self._open(row)
        elif 0 <= row < self.model.rowCount() and (entry := self.model.entry(row)):
            self._context.study_requested.emit(entry.study_id)

    def _loaded(self) -> None:
        number, narrowed = self.model.rowCount(), self.filters.narrowed
        studies = "1 study" if number == 1 else f"{number:,} studies" if number else "No studies"
        self.count.setText(f"{studies} found" if narrowed else studies)
        self._clear.setVisible(narrowed)
        if self._follow and self.model.place.row is not None:
            self.view.setCurrentIndex(self.model.index(self.model.place.row))
        self._follow = False
        self.view.viewport().update()
        waiting, self._once_loaded = self._once_loaded, None
        if waiting:
            waiting()

    def _restyle(self) -> None:
        echo = QLineEdit.EchoMode
        hidden = self._context.identity_hidden
        self.filters.search.setEchoMode(echo.Password if hidden else echo.Normal)
        self.filters.allow_suspicion(not self._context.settings.get(HOLD_MARKS, False))
        self.view.viewport().update()
