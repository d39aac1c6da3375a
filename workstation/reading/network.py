"""The network as the reader uses it: studies in, results out. Calls block; any thread."""

import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from workstation.domain.errors import CancelledError, WorkstationError
from workstation.pacs.client import connect
from workstation.pacs.outbox import Outbox, Send
from workstation.pacs.query import Client
from workstation.pacs.retrieve import retrieve
from workstation.pacs.settings import (
    AlreadyReceivingError,
    NetworkError,
    Protocol,
    Receiving,
    Server,
)
from workstation.pacs.spool import Spool, make_folder, move
from workstation.reading.imported import Imported
from workstation.records.database import Database
from workstation.records.studies import load_study

if TYPE_CHECKING:
    from workstation.pacs.receiver import Receiver


@dataclass
class Filed:
    study_ids: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Network:
    """`arrived` and `warn` are the receiver's callbacks, and run on its threads."""

    def __init__(
        self,
        db: Database,
        arrived: Callable[[], object] = lambda: None,
        warn: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._db, self._arrived, self._warn = db, arrived, warn
        self.spool = Spool(db.folder)
        self.outbox = Outbox(self.spool)
        self.receiver: Receiver | None = None
        self._clients: weakref.WeakSet[Client] = weakref.WeakSet()
        self._closed = False
        self._lock, self._filing = threading.RLock(), threading.Lock()

    def close(self) -> None:
        """Stop listening and break off transfers. What they had not finished stays queued."""
        with self._lock:
            self._closed = True
            for client in list(self._clients):
                client.abort()
            self.listen(False)

    def client(self, name: str) -> Client:
        settings = self.spool.settings()
        client = connect(settings.server(name), settings.ae_title)
        with self._lock:
            if self._closed:
                raise CancelledError
            self._clients.add(client)
        return client

    def save_server(self, server: Server, password: str = "", replacing: str = "") -> None:
        """Without a password, the one in the keyring is kept."""
        from workstation.pacs.passwords import keep_password, password_of

        if server.user:
            keep_password(server, password or password_of(server))
        self._replace_server(replacing or server.name, server)

    def remove_server(self, name: str) -> None:
        self.spool.settings().server(name)
        self._replace_server(name, None)

    def _replace_server(self, name: str, server: Server | None) -> None:
        from workstation.pacs.passwords import forget_password

        with self._lock:
            before = self.spool.settings()
            after = before.without(name)
            if server and any(other.name == server.name for other in after.servers):
                raise WorkstationError(f"Another server is named “{server.name}”.")
            gone = not server or server.name != name
            if gone and any(send.left and send.server == name for send in self.outbox.sends()):
                raise WorkstationError(f"Sends are waiting for {name}. Send or remove them first.")
            after = after.including(server) if server else after
            self.spool.save(after)
        in_use = {(one.user, one.address) for one in after.servers}
        for old in before.servers:
            if old.user and (old.user, old.address) not in in_use:
                forget_password(old)

    def save_receiving(self, ae_title: str, receiving: Receiving) -> None:
        with self._lock:
            self.spool.save(replace(self.spool.settings(), ae_title=ae_title, receiving=receiving))

    def listen(self, on: bool) -> None:
        """Start the receiver afresh with the stored settings, or stop it."""
        with self._lock:
            if self.receiver:
                self.receiver.stop()
                self.receiver = None
            if on and not self._closed:
                from workstation.pacs.receiver import Receiver

                settings = self.spool.settings()
                self.receiver = Receiver(settings, self.spool, self._arrived, self._warn)

    def retrieve(
        self, name: str, study_uid: str, progress: Callable[[int, int], object] = lambda *_: None
    ) -> Filed:
        """Fetch the whole study and file it. Part of a study is never filed."""
        with self._destination_for(self.spool.settings().server(name)):
            retrieve(self.client(name), name, study_uid, self.spool, progress)
        return self.file_arrived()

    @contextmanager
    def _destination_for(self, server: Server) -> Iterator[None]:
        """A C-MOVE needs the receiver. If it is off, it runs for this retrieve alone."""
        receiving = self.spool.settings().receiving
        if server.protocol is not Protocol.MOVE or self.receiver:
            yield
            return
        if not receiving.callers:
            raise NetworkError(f"For C-MOVE, list {server.ae_title} among the receiver's callers.")
        with suppress(AlreadyReceivingError):  # then the files reach us through that one
            self.listen(True)
        try:
            yield
        finally:
            if not self.spool.settings().receiving.enabled:
                self.listen(False)

    def file_arrived(self) -> Filed:
        """Import what waits in the spool. A file leaves it only once the database holds it."""
        filed = Filed()
        with self._filing:
            if paths := self.spool.arrived():
                from workstation.reading.importing import import_files

                for result in import_files(self._db, paths):
                    with suppress(FileNotFoundError):  # another instance filed it first
                        self._settle(result, filed)
                    if self._closed:
                        break
        return filed

    def _settle(self, result: Imported, filed: Filed) -> None:
        path = Path(result.name)
        if result.study_id is None:
            move(path, self.spool.unfiled / path.name)
            filed.problems.append(
                f"A received file is missing from its study. {result.message.rstrip('.')}. "
                f"It is kept in {self.spool.unfiled}."
            )
        else:
            path.unlink()
            if result.study_id not in filed.study_ids:
                filed.study_ids.append(result.study_id)
        if path.parent != self.spool.incoming:
            with suppress(OSError):  # not empty yet
                path.parent.rmdir()

    def queue_results(self, study_id: int, name: str) -> Send:
        """Write the study's DICOM results as they stand now, and put them in the send queue."""
        from workstation.reading.reporting_export import export

        self.spool.settings().server(name)
        study = load_study(self._db, study_id, evidence=False)
        with tempfile.TemporaryDirectory(dir=make_folder(self.spool.folder)) as scratch:
            files = export(self._db, study_id, "dicom", Path(scratch))
            if not files:
                raise WorkstationError("This study has no results to send.")
            return self.outbox.add(name, study.uid, study.patient, files)

    def send_waiting(self, at_once: bool = False) -> list[Send]:
        """Try each send whose time has come, or all of them. Returns those tried."""
        waiting = [send for send in self.outbox.sends() if send.left]
        due = [send for send in waiting if at_once or send.due <= time.time()]
        return [self.outbox.attempt(send, self.client) for send in due]
