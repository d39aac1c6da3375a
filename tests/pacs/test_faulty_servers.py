"""Servers that fail in ways that real ones cannot be made to on demand."""

import json
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydicom import dcmread
from pynetdicom import AE, evt

from tests.builders import write_dicom
from tests.pacs.servers import LOOPBACK, certificate
from workstation.domain.image import Patient
from workstation.pacs.client import connect
from workstation.pacs.outbox import Outbox
from workstation.pacs.passwords import keep_password
from workstation.pacs.query import Instance, Query, RemoteStudy
from workstation.pacs.retrieve import discard, retrieve, unfinished
from workstation.pacs.settings import NetworkError, Protocol, Server, Tls
from workstation.pacs.spool import instance_file, write


@contextmanager
def web_server(body=b"[]", kind="application/dicom+json", status=200, keys=None, **headers):
    """Gives one answer to everything, and ends it by hanging up."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            for name, value in {"Content-Type": kind, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with HTTPServer((LOOPBACK, 0), Handler) as server:
        if keys:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*keys)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http{'s' if keys else ''}://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


def web(address, **more):
    return connect(Server("Web", address, Protocol.WEB, **more), "BREAST_WS")


def test_https_is_verified(tmp_path):
    keys = certificate(tmp_path, "server")
    with web_server(keys=keys) as address:
        web(address, tls=Tls(True, keys[0])).echo()
        with pytest.raises(NetworkError, match="not trusted"):
            web(address).echo()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"body": b"<html>Log in</html>", "kind": "text/html"}, "not DICOMweb"),
        ({"status": 302, "Location": "/elsewhere"}, "redirects"),
        ({"status": 503}, "HTTP 503"),
    ],
)
def test_odd_answers_are_errors(answer, message):
    with web_server(**answer) as address, pytest.raises(NetworkError, match=message):
        web(address).echo()


@pytest.mark.parametrize(
    "answer",
    [
        {"body": b"<html>Log in</html>", "kind": "text/html"},
        {"body": json.dumps({"00081198": {"vr": "SQ", "Value": [{}]}}).encode(), "status": 202},
        {"status": 409},
    ],
)
def test_a_send_without_a_receipt_stays_queued(answer, spool, tmp_path):
    outbox = Outbox(spool)
    send = outbox.add("Web", "1.2", Patient(), [write_dicom(tmp_path / "a.dcm")])
    with web_server(**answer) as address:
        outbox.attempt(send, lambda _: web(address))
    (waiting,) = Outbox(spool).sends()
    assert (waiting.left, waiting.attempts) == (1, 1)
    assert "refused a file" in waiting.state


@pytest.mark.parametrize("fault", ["cut short", "another file"])
def test_wado_keeps_only_the_whole_file_that_was_asked_for(fault, tmp_path):
    file = write_dicom(tmp_path / "a.dcm")
    header = dcmread(file)
    body = b"--b\r\nContent-Type: application/dicom\r\n\r\n" + file.read_bytes() + b"\r\n--b--\r\n"
    cut = fault == "cut short"
    wanted = Instance(header.SeriesInstanceUID, header.SOPInstanceUID if cut else "1.2.3")
    with (
        web_server(body[:-500] if cut else body, "multipart/related; boundary=b") as address,
        pytest.raises(NetworkError, match="lost" if cut else "another file"),
    ):
        web(address).fetch(header.StudyInstanceUID, [wanted], tmp_path / "got", lambda: None)
    assert not (tmp_path / "got").exists()


@pytest.mark.parametrize("scheme", ["", "http://"])
def test_abort_ends_the_wait_for_a_silent_server(scheme):
    with socket.create_server((LOOPBACK, 0)) as silent, ThreadPoolExecutor(1) as pool:
        address = f"{scheme}{LOOPBACK}:{silent.getsockname()[1]}"
        client = connect(
            Server("Mute", address, Protocol.WEB if scheme else Protocol.GET, "X"), "US"
        )
        call = pool.submit(client.echo)
        with silent.accept()[0]:
            client.abort()
            assert "lost" in str(call.exception(30))


class Stingy:
    """Reports success although it holds files back."""

    def __init__(self, counted, listed, sent):
        self.counted, self.listed, self.sent = counted, listed, sent

    def find(self, query):
        return [RemoteStudy(query.study_uid, Patient("P1"), files=self.counted)]

    def instances(self, study_uid):
        return [Instance("1.1", uid) for uid in self.listed]

    def fetch(self, study_uid, wanted, folder, tick):
        self.asked = [instance.uid for instance in wanted]
        for uid in self.sent:
            write(instance_file(folder, uid), b"")


@pytest.mark.parametrize("server", [(None, "abc", "ab"), (3, "ab", "ab"), (3, "abc", "abz")])
def test_a_success_that_lacks_files_is_not_complete(server, spool):
    with pytest.raises(NetworkError, match="did not send every file"):
        retrieve(Stingy(*server), "PACS", "../x", spool)
    assert not spool.arrived()
    assert [one.expected for one in unfinished(spool)] == [3]
    discard(spool, "../x")
    assert not list(spool.retrieving.iterdir())


def test_a_second_retrieve_asks_only_for_the_rest(spool):
    with pytest.raises(NetworkError, match="2 of 3"):
        retrieve(Stingy(3, "abc", "ab"), "PACS", "1.2", spool)
    retrieve(second := Stingy(3, "abc", "c"), "PACS", "1.2", spool)
    assert (second.asked, len(spool.arrived()), unfinished(spool)) == (["c"], 3, [])


def test_forgetting_a_study_leaves_nothing_of_it(spool, tmp_path):
    for study_uid in ("1.2", "1.3"):
        Outbox(spool).add("PACS", study_uid, Patient(study_uid), [write_dicom(tmp_path / "a.dcm")])
    with pytest.raises(NetworkError):
        retrieve(Stingy(3, "abc", "ab"), "PACS", "1.2", spool)
    spool.forget("1.2")
    assert [send.patient_id for send in Outbox(spool).sends()] == ["1.3"]
    assert len(list(spool.folder.rglob("*.dcm"))) == 1


def test_a_dimse_server_gets_the_login_and_may_refuse_a_service_or_a_class(tmp_path):
    def log_in(event):
        return (event.primary_field, event.secondary_field) == (b"me", b"right"), None

    entity = AE("STRICT")
    entity.add_supported_context("1.2.840.10008.1.1")
    handlers = [(evt.EVT_USER_ID, log_in)]
    port = entity.start_server((LOOPBACK, 0), False, evt_handlers=handlers).server_address[1]
    server = Server("Strict", f"{LOOPBACK}:{port}", ae_title="STRICT", user="me")
    try:
        keep_password(server, "wrong")
        with pytest.raises(NetworkError, match="refused US"):
            connect(server, "US").echo()
        keep_password(server, "right")
        with pytest.raises(NetworkError, match="does not offer"):
            connect(server, "US").find(Query())
        ((_, refusal),) = connect(server, "US").store([write_dicom(tmp_path / "a.dcm")])
        assert "does not take Digital Mammography" in refusal
    finally:
        entity.shutdown()
