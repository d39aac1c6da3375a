"""The Network page. It also runs the receiver and the send queue, shown or not."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from workstation.domain.study import Study
from workstation.pacs.outbox import FIRST_WAIT_S
from workstation.reading.network import Filed, Network
from workstation.ui.context import Context
from workstation.ui.labels import plain_label
from workstation.ui.network.receiving import ReceivingTab
from workstation.ui.network.search import SearchTab
from workstation.ui.network.sends import SendsTab
from workstation.ui.network.servers import ServersTab
from workstation.ui.tasks import Tasks


class NetworkPage(QWidget):
    summary_changed = Signal(str)
    # From the receiver's threads.
    _arrived = Signal()
    _warned = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._tasks = Tasks(self)
        self._summary = ""
        self.network = Network(context.database, self._arrived.emit, self._warned.emit)
        self.search = SearchTab(context, self.network)
        self.sends = SendsTab(context, self.network)
        self.servers = ServersTab(self.network)
        self.receiving = ReceivingTab(context, self.network)

        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.search, "Find and retrieve")
        self.tabs.addTab(self.sends, "Send results")
        self.tabs.addTab(self.servers, "Servers")
        self.tabs.addTab(self.receiving, "Receiver")
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("Network", "title"))
        layout.addWidget(self.tabs)

        self._arrived.connect(self._file_arrived)
        self._warned.connect(self._warn)
        self.search.filed.connect(self._announce)
        self.servers.listed.connect(self._offer_servers)
        self.sends.changed.connect(self._summarise)
        self.receiving.changed.connect(self._summarise)
        self._timer = QTimer(self, interval=FIRST_WAIT_S * 1000)
        self._timer.timeout.connect(self._catch_up)
        self._timer.start()
        self._catch_up()

    def show_study(self, study: Study | None) -> None:
        self.sends.show_study(study)

    def shut_down(self) -> None:
        self._timer.stop()
        self.network.close()

    def _catch_up(self) -> None:
        self._file_arrived()
        self.sends.send_waiting()

    def _file_arrived(self) -> None:
        self._tasks.run(self.network.file_arrived, self._announce, failed=self._filing_failed)

    def _filing_failed(self, message: str) -> None:
        self._context.say(f"Received files are kept, but not yet filed. {message}", "error")

    def _announce(self, filed: Filed) -> None:
        if count := len(filed.study_ids):
            self._context.worklist_changed.emit()
            for study_id in filed.study_ids:
                self._context.study_changed.emit(study_id)
            self._context.say(
                f"Filed {count} {'study' if count == 1 else 'studies'} from the network."
            )
        for problem in filed.problems:
            self._warn(problem)

    def _warn(self, text: str) -> None:
        self.receiving.note(text)
        self._context.say(text, "error")

    def _offer_servers(self, names: list[str]) -> None:
        self.search.server.offer(names)
        self.sends.server.offer(names)
        if not names and self.tabs.currentWidget() is self.search:
            self.tabs.setCurrentWidget(self.servers)

    def _summarise(self) -> None:
        receiver, waiting = self.network.receiver, self.sends.waiting
        parts = [f"Receiving on {receiver.address}"] if receiver else []
        if waiting:
            parts.append(f"{waiting} {'send' if waiting == 1 else 'sends'} waiting")
        if (summary := " · ".join(parts)) != self._summary:
            self._summary = summary
            self.summary_changed.emit(summary)
