"""A PACS over DICOMweb: QIDO-RS, WADO-RS and STOW-RS."""

import logging
import queue
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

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

_ESCAPED = re.compile(r"[^-\w.~*?/':@]+", re.ASCII)
Answer = TypeVar("Answer")
_FILE_REFUSED = (HTTPStatus.CONFLICT, HTTPStatus.UNSUPPORTED_MEDIA_TYPE, HTTPStatus.BAD_REQUEST)


def _fits(text: str, pattern: str) -> bool:
    return fnmatchcase(text.casefold(), pattern.casefold().replace("[", "[[]"))


class _Session(requests.Session):
    """Escapes only what a URL requires: some servers take `%2A` for text, not a wildcard."""

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        path, mark, query = str(request.url).partition("?")
        request.url = path + mark + re.sub("%(2A|3F|2F|27|3A|40)", lambda m: unquote(m[0]), query)
        return super().prepare_request(request)


class WebClient:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._aborted = False
        session = _Session()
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
        self._aborted = True
        self._answers.put(self._server.lost())

    def echo(self) -> None:
        self._search(self._web.search_for_studies, limit=1)

    def find(self, query: Query) -> list[RemoteStudy]:
        filters = query.filters()
        matches = self._studies(filters)
        escaped = {key: value for key, value in filters.items() if _ESCAPED.search(value)}
        if escaped and not matches:
            # Debian's Orthanc 1.10 decodes no escape and would have us believe that "Müller" is
            # not there. Ask with wildcards in their place, and match here.
            rough = {key: _ESCAPED.sub("*", value) for key, value in escaped.items()}
            matches = [
                match
                for match in self._studies(filters | rough)
                if all(_fits(text_of(match, key), value) for key, value in escaped.items())
            ]
        return [RemoteStudy.of(match) for match in matches]

    def _studies(self, filters: dict[str, str]) -> list[Dataset]:
        search = self._web.search_for_studies
        return self._search(
            search, limit=MOST_STUDIES + 1, fields=STUDY_FIELDS, search_filters=filters
        )

    def instances(self, study_uid: str) -> list[Instance]:
        keywords = ("SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
        found: dict[Instance, None] = {}
        while True:  # servers answer in pages, and some ignore the offset
            known = len(found)
            page = self._search(self._web.search_for_instances, study_uid, offset=known or None)
            found |= {Instance(*(text_of(match, key) for key in keywords)): None for match in page}
            if len(found) == known:
                return list(found)

    def fetch(
        self, study_uid: str, wanted: Sequence[Instance], folder: Path, tick: Callable[[], None]
    ) -> None:
        for one in wanted:
            dataset = self._ask(self._web.retrieve_instance, study_uid, one.series_uid, one.uid)
            if association.identity(dataset) != (study_uid, one.uid):
                raise NetworkError(f"{self._server.name} sent another file than was asked for.")
            dataset.save_as(encoded := BytesIO())
            spool.write(spool.instance_file(folder, one.uid), encoded.getvalue())
            tick()

    def store(self, files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
        for file in files:
            yield file, self._ask(self._stow, dcmread(file))

    def _stow(self, dataset: Dataset) -> str:
        try:
            receipt = self._web.store_instances([dataset])
        except requests.HTTPError as error:
            if error.response is None or error.response.status_code not in _FILE_REFUSED:
                raise
            return f"HTTP {error.response.status_code}"
        # "200 OK" alone may come from a login page. Only the receipt counts.
        items = receipt.get("ReferencedSOPSequence") or []
        stored = [item.get("ReferencedSOPInstanceUID") for item in items]
        return "" if dataset.SOPInstanceUID in stored else "it did not confirm the storage"

    def _search(self, search: Callable[..., Any], *args: Any, **keys: Any) -> list[Dataset]:
        return self._ask(lambda: [Dataset.from_json(match) for match in search(*args, **keys)])

    def _ask(self, request: Callable[..., Answer], *args: Any) -> Answer:
        """On a thread that `abort` can abandon, since `requests` cannot be interrupted."""

        def work() -> None:
            try:
                with self._own_words():
                    self._answers.put(request(*args))
            except Exception as error:
                self._answers.put(error)

        if self._aborted:
            raise self._server.lost()
        threading.Thread(target=work, name="dicomweb", daemon=True).start()
        answer = self._answers.get()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _check_response(self, response: requests.Response, **_: Any) -> None:
        name = self._server.name
        if response.is_redirect:
            raise NetworkError(f"{name} redirects elsewhere. Set it up with its final address.")
        # dicomweb-client would hand over the start of a file as a file.
        multipart = response.headers.get("Content-Type", "").lower().startswith("multipart/")
        if multipart and not response.content[-16:].rstrip().endswith(b"--"):
            raise self._server.lost()

    @contextmanager
    def _own_words(self) -> Iterator[None]:
        """The errors of `requests` quote the URL, which names patients."""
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
