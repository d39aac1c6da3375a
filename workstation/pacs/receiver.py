"""The storage SCP."""

import uuid
from collections.abc import Callable
from pathlib import Path

from pydicom import uid
from pynetdicom import AllStoragePresentationContexts, evt
from pynetdicom.events import Event
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from workstation.pacs import association
from workstation.pacs.settings import AlreadyReceivingError, NetworkError, NetworkSettings
from workstation.pacs.spool import Spool, instance_file, name_for
from workstation.pacs.tls import server_context

_SYNTAXES = [
    *association.UNCOMPRESSED,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    *association.COMPRESSED,
]
_PERMANENT, _BY_USER, _UNKNOWN_CALLER = 1, 1, 3


class Receiver:
    """Listens from construction to `stop`. The callbacks run on the connections' threads.

    `arrived` is called when a caller that delivered files has hung up.
    """

    def __init__(
        self,
        settings: NetworkSettings,
        spool: Spool,
        arrived: Callable[[], object] = lambda: None,
        warn: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._receiving = receiving = settings.receiving
        self._pacs_titles = {server.ae_title for server in settings.servers}
        self._spool, self._arrived, self._warn = spool, arrived, warn
        self._delivered: set[object] = set()
        self.address = f"{receiving.bind}:{receiving.port}"
        if not receiving.callers:  # to pynetdicom an empty list means everyone
            raise NetworkError("List at least one caller: the receiver accepts no others.")
        self._entity = entity = association.application_entity(settings.ae_title)
        entity.require_called_aet = True
        entity.require_calling_aet = [title for title, _ in receiving.allowed]
        entity.add_supported_context(Verification)
        for context in AllStoragePresentationContexts:
            entity.add_supported_context(str(context.abstract_syntax), list(_SYNTAXES))
        tls = server_context(receiving.tls) if receiving.tls.enabled else None
        self._lock = spool.receiver_lock()
        try:
            self._lock.acquire()
            self._server = entity.start_server(
                (receiving.bind, receiving.port),
                block=False,
                ssl_context=tls,
                evt_handlers=[
                    *association.GUARDS,
                    (evt.EVT_REQUESTED, self._check_caller),
                    (evt.EVT_C_STORE, self._store),
                    (evt.EVT_RELEASED, self._ended),
                    (evt.EVT_ABORTED, self._ended),
                ],
            )
        except TimeoutError:
            raise AlreadyReceivingError(
                "Another instance of the workstation is receiving."
            ) from None
        except OSError as error:
            self._lock.release()
            raise NetworkError(f"Cannot listen on {self.address}: {error.strerror}.") from error

    def stop(self) -> None:
        if self._server:
            self._server.shutdown()
        for link in self._entity.active_associations:
            association.hang_up(link)
        self._lock.release()

    def _check_caller(self, event: Event) -> None:
        caller = event.assoc.requestor
        title = str(getattr(caller.primitive, "calling_ae_title", "")).strip()
        if not self._receiving.accepts(title, caller.address):
            self._warn(f"Refused {title} at {caller.address}: it is not a listed caller.")
            event.assoc.acse.send_reject(_PERMANENT, _BY_USER, _UNKNOWN_CALLER)
            event.assoc.kill()

    def _store(self, event: Event) -> int:
        caller = event.assoc.requestor.ae_title
        moved = getattr(event.request, "MoveOriginatorApplicationEntityTitle", None)

        def place(study_uid: str, instance_uid: str) -> Path:
            # The answer to our own C-MOVE waits with the rest of its study, in whichever process.
            held = self._spool.retrieving / name_for(study_uid)
            if held.is_dir() and (moved or caller in self._pacs_titles):
                return instance_file(held, instance_uid)
            self._delivered.add(event.assoc)
            return self._spool.incoming / f"{uuid.uuid4().hex}.dcm"

        status = association.keep(event, place)
        if status == association.OUT_OF_RESOURCES:
            self._warn(f"Refused a file from {caller}: it could not be written to the disk.")
        return status

    def _ended(self, event: Event) -> None:
        if event.assoc not in self._delivered:
            return
        self._delivered.discard(event.assoc)
        if event.event is evt.EVT_ABORTED:
            caller = event.assoc.requestor.ae_title
            self._warn(f"{caller} broke off while sending. Its study may lack images.")
        self._arrived()
