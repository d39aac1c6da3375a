"""A PACS over DICOMweb: QIDO-RS, WADO-RS and STOW-RS."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from typing import Any

import requests
from dicomweb_client import DICOMwebClient
from pydicom import Dataset, dcmread
from pydicom.errors import InvalidDicomError

from workstation.pacs import association, spool
from workstation.pacs.passwords import password_of
from workstation.pacs.query import MOST_STUDIES, STUDY_FIELDS, Instance, Query, RemoteStudy, text_of
from workstation.pacs.settings import CONNECT_TIMEOUT_S, TIMEOUT_S, NetworkError, Server
from workstation.pacs.tls import client_context, explain_failure

logging.getLogger("dicomweb_client").propagate = False  # it logs URLs, which name patients
logging.getLogger("dicomweb_client").addHandler(logging.NullHandler())
logging.getLogger("urllib3").setLevel(logging.ERROR)

_FILE_REFUSED = (HTTPStatus.CONFLICT, HTTPStatus.UNSUPPORTED_MEDIA_TYPE, HTTPStatus.BAD_REQUEST)


class WebClient:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._session = session = requests.Session()
        session.trust_env = False  # no proxy, .netrc or authority that the user did not set here
        session.hooks["response"].append(self._check_response)
        if server.encrypted:
            client_context(server.tls)  # says what is wrong with the files
            session.verify = server.tls.authority or True
            if server.tls.certificate:
                session.cert = (server.tls.certificate, server.tls.key or server.tls.certificate)
        if server.user:
            login = server.user.encode(), password_of(server).encode()
            session.auth = requests.auth.HTTPBasicAuth(*login)
        self._web = DICOMwebClient(
            server.address.rstrip("/"), session, timeout=(CONNECT_TIMEOUT_S, TIMEOUT_S)
        )
        self._web.set_http_retry_params(max_attempts=1, retriable_error_codes=())

    def abort(self) -> None:
        self._session.close()

    def echo(self) -> None:
        with self._talking():
            self._web.search_for_studies(limit=1)

    def find(self, query: Query) -> list[RemoteStudy]:
        with self._talking():
            matches = self._web.search_for_studies(
                limit=MOST_STUDIES + 1, fields=STUDY_FIELDS, search_filters=query.filters()
            )
            return [RemoteStudy.of(Dataset.from_json(match)) for match in matches]

    def instances(self, study_uid: str) -> list[Instance]:
        keywords = ("SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
        found: dict[Instance, None] = {}
        with self._talking():
            while True:  # servers answer in pages, and some ignore the offset
                known = len(found)
                for match in self._web.search_for_instances(study_uid, offset=known or None):
                    dataset = Dataset.from_json(match)
                    found[Instance(*(text_of(dataset, keyword) for keyword in keywords))] = None
                if len(found) == known:
                    return list(found)

    def fetch(
        self, study_uid: str, wanted: Sequence[Instance], folder: Path, tick: Callable[[], None]
    ) -> None:
        for instance in wanted:
            with self._talking():
                dataset = self._web.retrieve_instance(study_uid, instance.series_uid, instance.uid)
            if association.identity(dataset) != (study_uid, instance.uid):
                raise NetworkError(f"{self._server.name} sent another file than was asked for.")
            dataset.save_as(encoded := BytesIO())
            spool.write(spool.instance_file(folder, instance.uid), encoded.getvalue())
            tick()

    def store(self, files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
        for file in files:
            dataset = dcmread(file)
            with self._talking():
                refusal = self._stow(dataset)
            yield file, refusal

    def _stow(self, dataset: Dataset) -> str:
        try:
            receipt = self._web.store_instances([dataset])
        except requests.HTTPError as error:
            if error.response is None or error.response.status_code not in _FILE_REFUSED:
                raise
            return f"HTTP {error.response.status_code}"
        # "200 OK" alone may come from a login page. Only the receipt counts.
        stored = receipt.get("ReferencedSOPSequence") or []
        confirmed = dataset.SOPInstanceUID in [
            one.get("ReferencedSOPInstanceUID") for one in stored
        ]
        return "" if confirmed else "it did not confirm the storage"

    def _check_response(self, response: requests.Response, **_: Any) -> None:
        name = self._server.name
        if response.is_redirect:
            raise NetworkError(f"{name} redirects elsewhere. Set it up with its final address.")
        # dicomweb-client would hand over the start of a file as a file.
        multipart = response.headers.get("Content-Type", "").lower().startswith("multipart/")
        if multipart and not response.content[-16:].rstrip().endswith(b"--"):
            raise NetworkError(f"The connection to {name} was lost.")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """Errors in our own words: those of `requests` quote the URL."""
        name = self._server.name
        try:
            yield
        except requests.HTTPError as error:
            code = error.response.status_code if error.response is not None else 0
            denied = code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
            what = "refused the user or the password" if denied else "answered with an error"
            raise NetworkError(f"{name} {what} (HTTP {code}).") from None
        except (ValueError, LookupError, TypeError, InvalidDicomError):
            raise NetworkError(f"{name} gave an answer that is not DICOMweb.") from None
        except requests.RequestException:
            raise explain_failure(self._server) from None
