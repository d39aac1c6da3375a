"""Setting up servers."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from workstation.domain.errors import WorkstationError
from workstation.pacs.settings import NetworkSettings, Protocol, Server, Tls
from workstation.reading.network import Network
from workstation.ui.labels import button
from workstation.ui.network.parts import TlsFields
from workstation.ui.table import Status, Table, row
from workstation.ui.tasks import Tasks


class ServersTab(QWidget):
    listed = Signal(list)  # the servers' names

    def __init__(self, network: Network) -> None:
        super().__init__()
        self._network = network
        self._tasks = Tasks(self)
        self._editing = ""
        self.table = Table("Servers", ["Name", "Protocol", "Address"], "No server yet. Add one.")
        self.table.itemSelectionChanged.connect(lambda: self._edit(self.table.chosen()))
        self.status = Status()
        self._remove = button("Remove", self.remove, "danger")

        left = QVBoxLayout()
        left.addWidget(self.table)
        left.addLayout(row(button("New server", self._new), self._remove, None))
        right = QVBoxLayout()
        right.addLayout(self._form())
        right.addLayout(row(button("Save and test", self.save, "primary"), None))
        right.addWidget(self.status)
        right.addStretch()
        layout = QHBoxLayout(self)
        layout.setSpacing(12)
        layout.addLayout(left, 1)
        layout.addLayout(right, 1)
        self._edit(None)
        self._change(lambda: None)

    def _form(self) -> QFormLayout:
        self.name, self.address = QLineEdit(), QLineEdit()
        self.protocol = QComboBox()
        self.protocol.addItems([protocol.display_name for protocol in Protocol])
        self.ae_title = QLineEdit(maxLength=16)
        self.user = QLineEdit(placeholderText="Empty: no login")
        self.password = QLineEdit(placeholderText="Kept in the system keyring")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Protocol", self.protocol)
        form.addRow("Address", self.address)
        form.addRow("Its AE title", self.ae_title)
        form.addRow("User", self.user)
        form.addRow("Password", self.password)
        self.tls = TlsFields(form, "Empty: the usual public authorities", "If the server wants one")
        self.protocol.currentIndexChanged.connect(self._fit_protocol)
        self._fit_protocol()
        return form

    def _protocol(self) -> Protocol:
        return list(Protocol)[self.protocol.currentIndex()]

    def _fit_protocol(self) -> None:
        web = self._protocol() is Protocol.WEB
        self.ae_title.setEnabled(not web)
        self.address.setPlaceholderText("https://host/dicom-web" if web else "host:port")

    def _new(self) -> None:
        self.table.clearSelection()
        self._edit(None)
        self.name.setFocus()

    def _edit(self, server: Server | None) -> None:
        self._editing = server.name if server else ""
        for field in ("name", "address", "ae_title", "user"):
            getattr(self, field).setText(getattr(server, field, ""))
        self.protocol.setCurrentIndex(list(Protocol).index(server.protocol) if server else 0)
        self.password.clear()
        self.tls.show(server.tls if server else Tls())
        self._remove.setEnabled(bool(server))

    def save(self) -> None:
        name, address, title, user = (
            field.text().strip() for field in (self.name, self.address, self.ae_title, self.user)
        )
        try:
            server = Server(name, address, self._protocol(), title, user, self.tls.value())
            if not self._editing and name in [one.name for one in self.table.values]:
                raise WorkstationError(f"Another server is named “{name}”.")
        except WorkstationError as error:
            self.status.fail(str(error))
            return
        password, editing = self.password.text(), self._editing
        self._change(lambda: self._network.save_server(server, password, editing), name)

    def remove(self) -> None:
        name = self._editing
        self._change(lambda: self._network.remove_server(name))

    def _change(self, change: Callable[[], None], then_test: str = "") -> None:
        def work() -> NetworkSettings:
            change()
            return self._network.spool.settings()

        def done(settings: NetworkSettings) -> None:
            servers = settings.servers
            self.table.fill(servers, lambda s: [s.name, s.protocol.display_name, s.address])
            self.table.choose(lambda server: server.name == then_test)
            self._edit(self.table.chosen())
            self.listed.emit([server.name for server in servers])
            if then_test:
                self._test(then_test)

        self.status.say("")
        self._tasks.run(work, done, failed=self.status.fail)

    def _test(self, name: str) -> None:
        self.status.say(f"Saved. Calling {name}…")
        self._tasks.run(
            lambda: self._network.client(name).echo(),
            lambda _: self.status.say(f"Saved. {name} answers.", "good"),
            key="echo",
            failed=lambda message: self.status.fail(f"Saved. {message}"),
        )
