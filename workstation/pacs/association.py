"""What the DIMSE client and the receiver share."""

import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydicom import Dataset, uid
from pynetdicom import AE, Association, _config, evt
from pynetdicom.events import Event

from workstation.pacs import spool
from workstation.pacs.query import text_of
from workstation.pacs.settings import CONNECT_TIMEOUT_S, TIMEOUT_S

LARGEST_OBJECT = 4 << 30
SUCCESS, OUT_OF_RESOURCES, CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xC000
UNCOMPRESSED = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
# Lossless first: offered a choice, we never make a sender compress lossily.
COMPRESSED = [
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEG2000Lossless,
    uid.JPEGLSLossless,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.RLELossless,
    uid.JPEG2000,
    uid.HTJ2K,
    uid.JPEGLSNearLossless,
    uid.JPEGExtended12Bit,
    uid.JPEGBaseline8Bit,
]

# pynetdicom logs queries and their answers, which name patients.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False
logging.getLogger("pynetdicom").propagate = False


def application_entity(title: str) -> AE:
    entity = AE(title)
    entity.connection_timeout = CONNECT_TIMEOUT_S
    entity.acse_timeout = entity.dimse_timeout = entity.network_timeout = TIMEOUT_S
    entity.maximum_pdu_size = 1 << 20  # each PDU costs a trip through Python
    return entity


def hang_up(link: Association) -> None:
    """Unlike an A-ABORT, this does not wait for a peer that has stopped answering."""
    if (transport := link.dul.socket) and (connection := transport.socket):
        with suppress(OSError):
            socket.socket.shutdown(connection, socket.SHUT_RDWR)  # beneath TLS


def _time_out_reads(event: Event) -> None:
    # pynetdicom's own timers never fire while it waits for the rest of a PDU.
    if (transport := event.assoc.dul.socket) and transport.socket:
        transport.socket.settimeout(TIMEOUT_S)


def _refuse_huge_objects(event: Event) -> None:
    message = event.assoc.dimse.message
    if message and message.data_set and message.data_set.tell() > LARGEST_OBJECT:
        event.assoc.abort()


GUARDS: list[evt.EventHandlerType] = [
    (evt.EVT_CONN_OPEN, _time_out_reads),
    (evt.EVT_PDU_RECV, _refuse_huge_objects),
]


def identity(dataset: Dataset) -> tuple[str, str]:
    """The UIDs of its study and of itself."""
    return text_of(dataset, "StudyInstanceUID"), text_of(dataset, "SOPInstanceUID")


def keep(event: Event, place: Callable[[str, str], Path | None]) -> int:
    """Answer a C-STORE: success only once its bytes are on the disk at `place(study, instance)`."""
    study_uid, instance_uid = identity(event.dataset)
    path = place(study_uid, instance_uid) if instance_uid else None
    if path is None:
        return CANNOT_UNDERSTAND
    try:
        spool.write(path, event.encoded_dataset())
    except OSError:
        return OUT_OF_RESOURCES
    return SUCCESS
