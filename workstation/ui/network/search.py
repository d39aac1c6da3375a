"""Finding studies on a server and retrieving them."""

from datetime import date, timedelta

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QProgressBar, QVBoxLayout, QWidget

from workstation.domain.image import Patient
from workstation.pacs.query import MOST_STUDIES, Query, RemoteStudy
from workstation.pacs.retrieve import Unfinished, discard, unfinished
from workstation.reading.network import Filed, Network
from workstation.ui import theme
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label
from workstation.ui.network.parts import ServerChoice
from workstation.ui.table import Status, Table, row
from workstation.ui.tasks import Report, Tasks

_MODALITIES = {"Any modality": "", "Mammography": "MG", "Ultrasound": "US", "Microscopy": "GM"}
_DAYS_BACK = {"Any date": None, "Today": 0, "Last 7 days": 6, "Last 30 days": 29, "Last year": 365}
_COLUMNS = ["Patient", "Born", "Study date", "Modality", "Files", "Accession", "Description"]


class SearchTab(QWidget):
    filed = Signal(Filed)

    def __init__(self, context: Context, network: Network) -> None:
        super().__init__()
        self._context, self._network = context, network
        self._queries, self._retrieves, self._disk = Tasks(self), Tasks(self), Tasks(self)
        self._answered_by = ""
        self._fetching: set[str] = set()
        self.table = Table(
            "Studies on the server", _COLUMNS, "Search a server to list its studies."
        )
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.status = Status()
        self.retrieve_button = button("Retrieve", self.retrieve, "primary")
        self._progress = QProgressBar(format="%v of %m files")
        self._progress.setFixedWidth(220)
        self._cancel = button("Cancel", self.cancel)

        layout = QVBoxLayout(self)
        layout.addLayout(row(*self._query_fields(), button("Search", self.search, "primary")))
        layout.addWidget(self.table, 1)
        actions = row(self.retrieve_button, self._progress, self._cancel)
        actions.addWidget(self.status, 1)
        layout.addLayout(actions)
        layout.addWidget(self._unfinished_panel())
        self.table.itemActivated.connect(self.retrieve)
        self.table.itemSelectionChanged.connect(self._enable)
        context.identity_changed.connect(self._redraw)
        self._redraw()
        self._refresh()

    def _query_fields(self) -> list[QWidget]:
        self.server, self.modality, self.period = ServerChoice(), QComboBox(), QComboBox()
        self.modality.addItems(list(_MODALITIES))
        self.modality.setAccessibleName("Modality")
        self.period.addItems(list(_DAYS_BACK))
        self.period.setAccessibleName("Study date")
        self.name = QLineEdit(placeholderText="Family name, given name")
        self.patient_id = QLineEdit(placeholderText="Patient ID")
        self.accession = QLineEdit(placeholderText="Accession number")
        self._typed = (self.name, self.patient_id, self.accession)
        for field in self._typed:
            field.setAccessibleName(field.placeholderText())
            field.returnPressed.connect(self.search)
        return [self.server, *self._typed, self.modality, self.period]

    def _unfinished_panel(self) -> QWidget:
        self.unfinished = Table("Incomplete retrieves", ["Patient", "Server", "State"])
        self.unfinished.setMaximumHeight(110)
        self.unfinished.itemActivated.connect(self.resume)
        self._panel = QWidget()
        layout = QVBoxLayout(self._panel)
        layout.setContentsMargins(0, 0, 0, 0)
        heading = plain_label("Incomplete retrieves, kept out of the worklist", "heading", False)
        give_up = button("Discard", self._discard, "danger")
        layout.addLayout(row(heading, None, button("Resume", self.resume), give_up))
        layout.addWidget(self.unfinished)
        self._panel.hide()
        return self._panel

    def search(self) -> None:
        server, days = self.server.currentText(), _DAYS_BACK[self.period.currentText()]
        if not server:
            self.status.fail("Set up a server first, under Servers.")
            return
        since = None if days is None else date.today() - timedelta(days)
        modality = _MODALITIES[self.modality.currentText()]
        query = Query(
            self.name.text(), self.patient_id.text(), self.accession.text(), modality, since
        )

        def done(found: list[RemoteStudy]) -> None:
            self._answered_by = server
            newest = sorted(
                found[:MOST_STUDIES], key=lambda one: one.date or date.min, reverse=True
            )
            self.table.fill(newest, self._cells)
            if len(found) > MOST_STUDIES:
                self.status.say(f"Only {MOST_STUDIES} are shown. Narrow the search.", "warning")
            else:
                self.status.say(f"{len(found) or 'None'} found on {server}.")

        self.table.fill([], self._cells)
        self.status.say(f"Searching {server}…")
        self._queries.run(
            lambda: self._network.client(server).find(query),
            done,
            key="search",
            failed=self.status.fail,
        )

    def retrieve(self) -> None:
        for study in self.table.all_chosen():
            self._fetch(self._answered_by, study.uid)

    def resume(self) -> None:
        if one := self.unfinished.chosen():
            self._fetch(one.server, one.study_uid)

    def cancel(self) -> None:
        for study_uid in self._fetching:
            self._retrieves.cancel(study_uid)
        self._fetching.clear()
        self.status.say("Cancelled.")
        self._retrieves.run(lambda: None, lambda _: self._refresh())  # once it has stopped
        self._enable()

    def _fetch(self, server: str, study_uid: str) -> None:
        if study_uid in self._fetching:
            return

        def work(report: Report) -> None:
            filed = self._network.retrieve(server, study_uid, lambda *counts: report(counts))
            self.filed.emit(filed)  # not as the result, which a late Cancel would drop

        def ended(message: str | None) -> None:
            self._fetching.discard(study_uid)
            if message:
                self.status.fail(message)
                self._context.say(message, "error")
            elif not self._fetching:
                self.status.say("Retrieved.", "good")
            self._refresh()

        self._fetching.add(study_uid)
        self._progress.setRange(0, 0)
        self.status.say(f"Retrieving from {server}…")
        self._retrieves.run_with_progress(
            work, ended, key=study_uid, failed=ended, progress=self._show_progress
        )
        self._refresh()

    def _show_progress(self, counts: tuple[int, int]) -> None:
        self._progress.setRange(0, counts[1])
        self._progress.setValue(counts[0])

    def _discard(self) -> None:
        if one := self.unfinished.chosen():
            self._disk.run(lambda: discard(self._network.spool, one.study_uid))
            self._refresh()

    def _refresh(self) -> None:
        def done(found: list[Unfinished]) -> None:
            idle = [one for one in found if one.study_uid not in self._fetching]
            self.unfinished.fill(idle, self._unfinished_cells, lambda _: theme.WARNING)
            self.unfinished.choose(lambda _: True)
            self._panel.setVisible(bool(idle))

        self._enable()
        self._disk.run(lambda: unfinished(self._network.spool), done, failed=self.status.fail)

    def _cells(self, study: RemoteStudy) -> list[object]:
        hidden = self._context.identity_hidden
        return [
            self._context.patient_text(study.patient),
            "" if hidden else study.patient.birth_date,
            study.date,
            study.modalities,
            study.files,
            "" if hidden else study.accession,
            study.description,
        ]

    def _unfinished_cells(self, one: Unfinished) -> list[str]:
        patient = self._context.patient_text(Patient(one.patient_id, one.patient_name))
        return [patient, one.server, one.state]

    def _redraw(self) -> None:
        modes = QLineEdit.EchoMode
        for field in self._typed:
            field.setEchoMode(modes.Password if self._context.identity_hidden else modes.Normal)
        self.table.redraw()
        self.unfinished.redraw()

    def _enable(self) -> None:
        self.retrieve_button.setEnabled(bool(self.table.chosen()))
        self._progress.setVisible(bool(self._fetching))
        self._cancel.setVisible(bool(self._fetching))
