"""Setting up the receiver."""

import time

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from workstation.pacs.settings import NetworkSettings, Receiving
from workstation.reading.network import Network
from workstation.ui.context import Context
from workstation.ui.labels import button, plain_label
from workstation.ui.network.parts import TlsFields
from workstation.ui.table import Status, row
from workstation.ui.tasks import Tasks


class ReceivingTab(QWidget):
    changed = Signal()

    def __init__(self, context: Context, network: Network) -> None:
        super().__init__()
        self._context, self._network = context, network
        self._tasks = Tasks(self)
        self.status = Status()
        self.notes = QPlainTextEdit(readOnly=True, placeholderText="None since the app started.")
        self.notes.setAccessibleName("Problems")
        self.notes.setMaximumBlockCount(500)

        left = QVBoxLayout()
        left.addLayout(self._form())
        left.addLayout(row(button("Apply", self.apply, "primary"), None))
        left.addWidget(self.status)
        left.addStretch()
        right = QVBoxLayout()
        right.addWidget(plain_label("Problems", "heading"))
        right.addWidget(self.notes)
        layout = QHBoxLayout(self)
        layout.setSpacing(12)
        layout.addLayout(left, 1)
        layout.addLayout(right, 1)
        self._tasks.run(network.spool.settings, self._start, failed=self._failed)

    def _form(self) -> QFormLayout:
        self.enabled = QCheckBox("Receive, file and analyse studies while the app is open")
        self.ae_title, self.bind = QLineEdit(maxLength=16), QLineEdit()
        self.port = QSpinBox(minimum=1, maximum=65535)
        self.callers = QPlainTextEdit(placeholderText="One a line: AE_TITLE, or AE_TITLE@IP")
        self.callers.setTabChangesFocus(True)
        self.callers.setMaximumHeight(110)
        form = QFormLayout()
        form.addRow("", self.enabled)
        form.addRow("Our AE title", self.ae_title)
        form.addRow("Listen on", self.bind)
        hint = "127.0.0.1 is this computer only. Give its network address to let others reach it."
        form.addRow("", plain_label(hint, "muted"))
        form.addRow("Port", self.port)
        form.addRow("Callers", self.callers)
        self.tls = TlsFields(form, "Empty: callers need no certificate", "Needed for TLS")
        return form

    def note(self, text: str) -> None:
        self.notes.appendPlainText(f"{time.strftime('%H:%M')}  {text}")

    def _start(self, settings: NetworkSettings) -> None:
        receiving = settings.receiving
        self.enabled.setChecked(receiving.enabled)
        self.ae_title.setText(settings.ae_title)
        self.bind.setText(receiving.bind)
        self.port.setValue(receiving.port)
        self.callers.setPlainText("\n".join(receiving.callers))
        self.tls.show(receiving.tls)
        on = receiving.enabled
        self._tasks.run(lambda: self._network.listen(on), self._show_state, failed=self._failed)

    def apply(self) -> None:
        on, title = self.enabled.isChecked(), self.ae_title.text().strip()
        callers = tuple(filter(None, map(str.strip, self.callers.toPlainText().splitlines())))
        values = on, self.bind.text().strip(), self.port.value(), callers, self.tls.value()

        def work() -> None:
            self._network.save_receiving(title, Receiving(*values))
            self._network.listen(on)

        self._tasks.run(work, self._show_state, failed=self._failed)

    def _show_state(self, _: None) -> None:
        if receiver := self._network.receiver:
            self.status.say(f"Receiving on {receiver.address}.", "good")
        else:
            self.status.say("The receiver is off.")
        self.changed.emit()

    def _failed(self, message: str) -> None:
        self.status.fail(message)
        self.changed.emit()
        if not self.isVisible():
            self._context.say(f"The receiver is not running. {message}", "error")
