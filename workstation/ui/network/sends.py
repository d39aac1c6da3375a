"""Sending results, and the queue of what has not gone yet."""

import time

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMessageBox, QVBoxLayout, QWidget

from workstation.domain.image import Patient
from workstation.domain.study import ReadingStatus, Study
from workstation.pacs.outbox import Send
from workstation.reading.network import Network
from workstation.ui import theme
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label
from workstation.ui.network.parts import ServerChoice
from workstation.ui.table import Status, Table, row
from workstation.ui.tasks import Tasks


class SendsTab(QWidget):
    changed = Signal()

    def __init__(self, context: Context, network: Network) -> None:
        super().__init__()
        self._context, self._network = context, network
        # Apart, so that a silent server never holds up queueing.
        self._disk, self._wire = Tasks(self), Tasks(self)
        self._study: Study | None = None
        self.study_label = plain_label(wrap=False)
        self.server = ServerChoice()
        self.send_button = button("Send results", self.send, "primary")
        self.status = Status()
        self.table = Table(
            "Send queue", ["Queued", "Patient", "Server", "State"], "Nothing sent yet."
        )
        self._retry = button("Retry now", lambda: self.send_waiting(at_once=True))
        self._remove = button("Remove…", self._confirm_removal, "danger")

        layout = QVBoxLayout(self)
        to = plain_label("to", "muted", wrap=False)
        layout.addLayout(row(self.study_label, to, self.server, self.send_button, None))
        layout.addWidget(self.status)
        layout.addWidget(self.table, 1)
        hint = "A waiting send is tried again by itself, also after a restart."
        layout.addLayout(row(self._retry, self._remove, plain_label(hint, "muted", False), None))
        self.server.currentIndexChanged.connect(self._enable)
        self.table.itemSelectionChanged.connect(self._enable)
        context.identity_changed.connect(self._redraw)
        context.worklist_changed.connect(self._refresh)  # a deleted patient's sends go too
        self._redraw()
        self._refresh()

    @property
    def waiting(self) -> int:
        return sum(bool(send.left) for send in self.table.values)

    def show_study(self, study: Study | None) -> None:
        self._study = study
        self._redraw()

    def send(self) -> None:
        if not self._study:
            return
        study_id, server = self._study.id, self.server.currentText()

        def queued(_: Send) -> None:
            self.status.say("")
            self._refresh()
            self._attempt(at_once=False)

        self.status.say("Writing the results…")
        self._disk.run(
            lambda: self._network.queue_results(study_id, server), queued, failed=self._not_queued
        )

    def _not_queued(self, message: str) -> None:
        self.status.fail(message)
        self._context.say(f"The results were not sent. {message}", "error")

    def send_waiting(self, at_once: bool = False) -> None:
        if at_once or not self._wire.busy:
            self._attempt(at_once)

    def _attempt(self, at_once: bool) -> None:
        def done(tried: list[Send]) -> None:
            for send in tried:
                if not send.left:
                    self._context.say(f"Results sent to {send.server}.")
                elif send.attempts == 1 or at_once:
                    self._context.say(f"{send.error} The results wait in the queue.", "warning")
            self._refresh()

        self._wire.run(lambda: self._network.send_waiting(at_once), done, failed=self.status.fail)

    def _confirm_removal(self) -> None:
        send = self.table.chosen()
        question = "The server has not received all of these results. Give up sending them?"
        yes = QMessageBox.StandardButton.Yes
        if send and (not send.left or QMessageBox.question(self, "Remove", question) == yes):
            self._disk.run(lambda: self._network.outbox.remove(send.id))
            self._refresh()

    def _refresh(self) -> None:
        self._disk.run(self._network.outbox.sends, self._list, failed=self.status.fail)

    def _list(self, sends: list[Send]) -> None:
        chosen = self.table.chosen()
        ordered = sorted(sends, key=lambda send: (not send.left, -send.queued))
        if ordered != self.table.values:
            self.table.fill(
                ordered, self._cells, lambda s: theme.WARNING if s.left else theme.MUTED
            )
            self.table.choose(lambda send: bool(chosen) and send.id == chosen.id)
        self._enable()
        self.changed.emit()

    def _cells(self, send: Send) -> list[str]:
        queued = time.strftime("%Y-%m-%d %H:%M", time.localtime(send.queued))
        patient = self._context.patient_text(Patient(send.patient_id, send.patient_name))
        return [queued, patient, send.server, send.state]

    def _redraw(self) -> None:
        text = "No study is open"
        if study := self._study:
            state = "signed" if study.status is ReadingStatus.SIGNED else "not signed: a draft"
            text = (
                f"{self._context.patient_text(study.patient)}, {study.date or 'undated'} ({state})"
            )
        self.study_label.setText(text)
        self.table.redraw()
        self._enable()

    def _enable(self) -> None:
        self.send_button.setEnabled(bool(self._study and self.server.currentText()))
        self._retry.setEnabled(bool(self.waiting))
        self._remove.setEnabled(bool(self.table.chosen()))
