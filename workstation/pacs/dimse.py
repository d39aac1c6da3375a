"""A PACS over DIMSE: C-ECHO, C-FIND, C-GET, C-MOVE and C-STORE."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from pydicom import DataElement, Dataset, config, uid
from pydicom.datadict import dictionary_VR
from pydicom.filereader import read_file_meta_info
from pynetdicom import Association, build_context, build_role, evt
from pynetdicom.pdu_primitives import UserIdentityNegotiation
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import STATUS_PENDING, STATUS_SUCCESS, STATUS_WARNING, code_to_category

from workstation.pacs import association
from workstation.pacs.association import COMPRESSED, UNCOMPRESSED
from workstation.pacs.passwords import password_of
from workstation.pacs.query import MOST_STUDIES, STUDY_FIELDS, Instance, Query, RemoteStudy, text_of
from workstation.pacs.settings import NetworkError, Protocol, Server
from workstation.pacs.spool import instance_file
from workstation.pacs.tls import client_context, explain_failure

_VERIFICATION = "1.2.840.10008.1.1"
_FIND, _MOVE, _GET = (f"1.2.840.10008.5.1.4.1.2.2.{last}" for last in (1, 2, 3))  # study root
_MOST_CONTEXTS = 128
_NAME_AND_PASSWORD = 2
_UNKNOWN_DESTINATION = 0xA801
# Proposed for a C-GET when the server does not tell what it holds.
_USUAL_IMAGES = (
    uid.DigitalMammographyXRayImageStorageForPresentation,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.BreastTomosynthesisImageStorage,
    uid.UltrasoundImageStorage,
    uid.UltrasoundMultiFrameImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.VLMicroscopicImageStorage,
    uid.ComputedRadiographyImageStorage,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
    uid.DigitalXRayImageStorageForPresentation,
)
_USUAL_OTHERS = (
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.SegmentationStorage,
    uid.GrayscaleSoftcopyPresentationStateStorage,
    uid.ColorSoftcopyPresentationStateStorage,
    uid.EncapsulatedPDFStorage,
    uid.BasicTextSRStorage,
    uid.EnhancedSRStorage,
    uid.ComprehensiveSRStorage,
    uid.Comprehensive3DSRStorage,
    uid.MammographyCADSRStorage,
    uid.XRayRadiationDoseSRStorage,
    uid.KeyObjectSelectionDocumentStorage,
)


def _identifier(level: str, **keys: str) -> Dataset:
    identifier = Dataset()
    if not all(value.isascii() for value in keys.values()):
        identifier.SpecificCharacterSet = "ISO_IR 192"
    identifier.QueryRetrieveLevel = level
    for keyword, value in keys.items():
        kind = dictionary_VR(keyword)
        identifier.add(DataElement(keyword, kind, value, validation_mode=config.IGNORE))
    return identifier


def _storage_contexts(wanted: Sequence[Instance]) -> list[PresentationContext]:
    """A context for each compression, so that a server can send each file as it holds it."""
    classes = sorted({instance.sop_class for instance in wanted})
    if "" in classes:
        classes = list(dict.fromkeys([*classes[1:], *_USUAL_IMAGES, *_USUAL_OTHERS]))
    plain = [build_context(name, list(UNCOMPRESSED)) for name in classes]
    packed = [build_context(name, syntax) for name in classes for syntax in COMPRESSED]
    return [*plain, *packed][: _MOST_CONTEXTS - 1]


class DimseClient:
    def __init__(self, server: Server, ae_title: str) -> None:
        self._server = server
        self._entity = association.application_entity(ae_title)
        self._link: Association | None = None
        self._aborted = False

    def abort(self) -> None:
        self._aborted = True
        if self._link:
            association.hang_up(self._link)

    def echo(self) -> None:
        with self._associate([build_context(_VERIFICATION)]) as link:
            self._check(link.send_c_echo(), "the echo")

    def find(self, query: Query) -> list[RemoteStudy]:
        identifier = _identifier("STUDY", **dict.fromkeys(STUDY_FIELDS, "") | query.filters())
        with self._associate([build_context(_FIND)]) as link:
            matches = list(islice(self._matches(link, identifier), MOST_STUDIES + 1))
            if len(matches) > MOST_STUDIES:
                link.abort()
        return [RemoteStudy.of(match) for match in matches]

    def instances(self, study_uid: str) -> list[Instance]:
        found: list[Instance] = []
        with self._associate([build_context(_FIND)]) as link:
            asked = _identifier("SERIES", StudyInstanceUID=study_uid, SeriesInstanceUID="")
            for series in [text_of(one, "SeriesInstanceUID") for one in self._matches(link, asked)]:
                keys = {"StudyInstanceUID": study_uid, "SeriesInstanceUID": series}
                asked = _identifier("IMAGE", **keys, SOPInstanceUID="", SOPClassUID="")
                found += [
                    Instance(series, text_of(one, "SOPInstanceUID"), text_of(one, "SOPClassUID"))
                    for one in self._matches(link, asked)
                ]
        return found

    def fetch(
        self, study_uid: str, wanted: Sequence[Instance], folder: Path, tick: Callable[[], None]
    ) -> None:
        """After a C-MOVE the files reach the folder through the receiver."""

        def place(its_study: str, instance_uid: str) -> Path | None:
            asked_for = its_study == study_uid
            return instance_file(folder, instance_uid) if asked_for else None

        moving = self._server.protocol is Protocol.MOVE
        storage = [] if moving else _storage_contexts(wanted)
        classes = sorted({str(context.abstract_syntax) for context in storage})
        with self._associate(
            [build_context(_MOVE if moving else _GET), *storage],
            [build_role(name, scp_role=True) for name in classes],
            [(evt.EVT_C_STORE, association.keep, [place])],
        ) as link:
            for series in dict.fromkeys(instance.series_uid for instance in wanted):
                asked = _identifier("SERIES", StudyInstanceUID=study_uid, SeriesInstanceUID=series)
                for status, _ in (
                    link.send_c_move(asked, self._entity.ae_title, _MOVE)
                    if moving
                    else link.send_c_get(asked, _GET)
                ):
                    self._check(status, "the retrieve")
                    tick()

    def store(self, files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
        metas = [read_file_meta_info(file) for file in files]
        kinds = sorted({(meta.MediaStorageSOPClassUID, meta.TransferSyntaxUID) for meta in metas})
        contexts = [
            build_context(name, list(UNCOMPRESSED) if syntax in UNCOMPRESSED else syntax)
            for name, syntax in kinds
        ]
        # Any server accepts verification, so a refused class gets its own answer below.
        with self._associate([*contexts, build_context(_VERIFICATION)]) as link:
            for file, meta in zip(files, metas, strict=True):
                try:
                    status = link.send_c_store(file)
                except ValueError:
                    yield file, f"it does not take {meta.MediaStorageSOPClassUID.name}"
                    continue
                stored = self._category(status) in (STATUS_SUCCESS, STATUS_WARNING)
                yield file, "" if stored else f"status {status.Status:04X}"

    def _matches(self, link: Association, identifier: Dataset) -> Iterator[Dataset]:
        for status, match in link.send_c_find(identifier, _FIND):
            if self._check(status, "the query") == STATUS_PENDING:
                if match is None:
                    raise NetworkError(f"{self._server.name} sent an unreadable answer.")
                yield match

    def _category(self, status: Dataset) -> str:
        if "Status" not in status:
            raise self._server.lost()
        return code_to_category(status.Status)

    def _check(self, status: Dataset, what: str) -> str:
        category, name = self._category(status), self._server.name
        if status.Status == _UNKNOWN_DESTINATION:
            raise NetworkError(f"{name} does not know {self._entity.ae_title} as a destination.")
        if category not in (STATUS_SUCCESS, STATUS_PENDING):
            raise NetworkError(f"{name} did not complete {what} (status {status.Status:04X}).")
        return category

    def _opened(self, event: evt.Event) -> None:
        self._link = event.assoc
        if self._aborted:
            self.abort()

    @contextmanager
    def _associate(
        self,
        contexts: list[PresentationContext],
        roles: Iterable[Any] = (),
        handlers: Iterable[evt.EventHandlerType] = (),
    ) -> Iterator[Association]:
        link = self._connect(contexts, list(roles), list(handlers))
        try:
            yield link
        except BaseException as error:
            was_up = link.is_established
            link.abort()
            if isinstance(error, RuntimeError) and not was_up:  # pynetdicom's way to say so
                raise self._server.lost() from error
            raise
        link.release()

    def _connect(
        self,
        contexts: list[PresentationContext],
        negotiation: list[Any],
        handlers: list[evt.EventHandlerType],
    ) -> Association:
        server = self._server
        host, port = server.endpoint
        if server.user:
            login = UserIdentityNegotiation()
            login.user_identity_type = _NAME_AND_PASSWORD
            login.primary_field = server.user.encode()
            login.secondary_field = password_of(server).encode()
            negotiation = [*negotiation, login]
        try:
            link = self._entity.associate(
                host,
                port,
                contexts,
                server.ae_title,
                max_pdu=self._entity.maximum_pdu_size,
                ext_neg=negotiation,
                tls_args=(client_context(server.tls), host) if server.encrypted else None,
                evt_handlers=[*association.GUARDS, (evt.EVT_CONN_OPEN, self._opened), *handlers],
            )
        except OSError as error:
            raise explain_failure(server) from error
        if link.is_rejected:
            reason = getattr(link.acceptor.primitive, "reason_str", "")
            raise NetworkError(f"{server.name} refused {self._entity.ae_title}: {reason}.")
        service = contexts[0].abstract_syntax
        if service in (_FIND, _MOVE, _GET) and any(
            context.abstract_syntax == service for context in link.rejected_contexts
        ):
            link.release()
            raise NetworkError(f"{server.name} does not offer the {uid.UID(service).name}.")
        if not link.is_established:
            raise server.lost() if self._aborted else explain_failure(server)
        return link
