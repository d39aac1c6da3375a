"""Real servers on loopback, each with a configuration of its own, and what tests put in them."""

import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import keyring.backend
import keyring.errors
import pytest
import requests
from pydicom import dcmread
from pydicom.uid import generate_uid

from tests.builders import write_mammogram
from workstation.pacs.settings import Protocol, Server

LOOPBACK = "127.0.0.1"
VIEWS = [("R", "CC"), ("L", "CC"), ("R", "MLO"), ("L", "MLO")]


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def tool(name):
    """From the system's folders: pynetdicom installs scripts that have dcmtk's names."""
    folders = os.pathsep.join(["/usr/bin", "/usr/sbin", "/opt/homebrew/bin"])
    return shutil.which(name, path=folders) or pytest.skip(f"needs {name}")


def write_study(folder, pixels=None, views=VIEWS, **tags):
    """A new study, a series a view. Returns its UID and its files."""
    folder.mkdir(parents=True, exist_ok=True)
    uid = generate_uid()
    tags = {"StudyInstanceUID": uid, "PatientID": f"ID{uid[-8:]}", **tags}
    return uid, [
        write_mammogram(
            folder / f"{side}{view}.dcm",
            side,
            view,
            pixels,
            SeriesInstanceUID=generate_uid(),
            **tags,
        )
        for side, view in views
    ]


class Process:
    def __init__(self, folder, command, ports):
        self.folder, self._command, self._ports = folder, command, ports
        self._process = None

    def start(self):
        if self._process and self._process.poll() is None:
            return self
        environment = os.environ | {"TCP_NODELAY": "1"}
        with (self.folder / "log.txt").open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                env=environment,
                process_group=0,
            )
        wait_until(self._listening)
        return self

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)  # with the children that it forked
        self._process.wait()

    def _listening(self):
        assert self._process.poll() is None, (self.folder / "log.txt").read_text()
        with suppress(OSError):
            for port in self._ports:
                socket.create_connection((LOOPBACK, port), 5).close()
            return True


class Orthanc(Process):
    """Refuses other computers: HTTP by address, and DICOM from all but our title on loopback."""

    user, password = "reader", "s3cret"

    def __init__(self, folder):
        plugin = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
        if not plugin.exists():
            pytest.skip("needs orthanc and orthanc-dicomweb")
        self.dicom_port, self.http_port, self.receiver_port = (free_port() for _ in range(3))
        configuration = {
            "StorageDirectory": str(folder / "storage"),
            "Plugins": [str(plugin)],
            "HttpPort": self.http_port,
            "RemoteAccessAllowed": False,
            "AuthenticationEnabled": True,
            "RegisteredUsers": {self.user: self.password},
            "DicomAet": "ORTHANC",
            "DicomPort": self.dicom_port,
            "DicomCheckCalledAet": True,
            "DicomCheckModalityHost": True,
            "DicomAlwaysAllowEcho": False,
            "DicomAlwaysAllowStore": False,
            "DicomModalities": {"workstation": ["BREAST_WS", LOOPBACK, self.receiver_port]},
            "DefaultEncoding": "Utf8",
            "SaveJobs": False,
            "DicomWeb": {"Enable": True, "Root": "/dicom-web/"},
        }
        (folder / "orthanc.json").write_text(json.dumps(configuration))
        ports = [self.dicom_port, self.http_port]
        super().__init__(folder, [tool("Orthanc"), "orthanc.json"], ports)

    def port(self, protocol):
        return self.http_port if protocol is Protocol.WEB else self.dicom_port

    def server(self, protocol, port=None):
        address = f"{LOOPBACK}:{port or self.port(protocol)}"
        if protocol is Protocol.WEB:
            return Server("PACS", f"http://{address}/dicom-web", protocol, user=self.user)
        return Server("PACS", address, protocol, "ORTHANC")

    def _post(self, path, **body):
        with requests.Session() as session:
            session.trust_env = False
            url = f"http://{LOOPBACK}:{self.http_port}{path}"
            response = session.post(url, auth=(self.user, self.password), timeout=60, **body)
        response.raise_for_status()
        return response.json()

    def put(self, files):
        for file in files:
            self._post("/instances", data=file.read_bytes())

    def holds(self, study_uid):
        """The study's SOP Instance UIDs, by Orthanc's own interface."""
        query = {"Level": "Instance", "Expand": True, "Query": {"StudyInstanceUID": study_uid}}
        found = self._post("/tools/find", json=query)
        return {instance["MainDicomTags"]["SOPInstanceUID"] for instance in found}


class Dcmqrscp(Process):
    """dcmtk's archive. It accepts only our title on loopback."""

    def __init__(self, folder):
        self.dicom_port, self.receiver_port = free_port(), free_port()
        self.storage = folder / "storage"
        self.storage.mkdir()
        (folder / "dcmqrscp.cfg").write_text(
            f"NetworkTCPPort = {self.dicom_port}\nMaxPDUSize = 16384\nMaxAssociations = 8\n"
            f"HostTable BEGIN\nus = (BREAST_WS, localhost, {self.receiver_port})\nHostTable END\n"
            "VendorTable BEGIN\nVendorTable END\n"
            "AETable BEGIN\nDCMTK storage RW (100, 512mb) us\nAETable END\n"
        )
        command = [tool("dcmqrscp"), "-c", "dcmqrscp.cfg"]
        super().__init__(folder, command, [self.dicom_port])

    def port(self, protocol):
        return self.dicom_port

    def server(self, protocol, port=None):
        return Server("PACS", f"{LOOPBACK}:{port or self.dicom_port}", protocol, "DCMTK")

    def put(self, files):
        assert storescu(self.dicom_port, files, "-aet", "BREAST_WS", "-aec", "DCMTK") == 0

    def holds(self, study_uid):
        held = (dcmread(file) for file in self.storage.glob("*.dcm"))
        return {one.SOPInstanceUID for one in held if one.StudyInstanceUID == study_uid}


def storescu(port, files, *options):
    command = [tool("storescu"), "-R", *map(str, [*options, LOOPBACK, port, *files])]
    return subprocess.run(command, capture_output=True, timeout=120).returncode


@contextmanager
def tripwire(target_port, after_bytes, trip, port=0):
    """A relay to a port that calls `trip` in the middle of the stream. Yields the relay's port."""
    listener = socket.create_server((LOOPBACK, port))
    passed = 0

    def pump(source, sink):
        nonlocal passed
        with suppress(OSError):
            while data := source.recv(4096):
                before, passed = passed, passed + len(data)
                if before < after_bytes <= passed:
                    trip()
                    break  # what the dead server's socket still buffered is lost with it
                sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def relay(near):
        with near, suppress(OSError), socket.create_connection((LOOPBACK, target_port)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=pump, args=(far, near), daemon=True)
            back.start()
            pump(near, far)
            back.join()

    def serve():
        with suppress(OSError):
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=serve, daemon=True).start()
    try:
        yield listener.getsockname()[1]
    finally:
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)
        listener.close()


def certificate(folder, name, names=f"IP:{LOOPBACK}"):
    """A self-signed certificate, and so its own authority. Returns its path and its key's."""
    paths = [str(folder / f"{name}.{kind}") for kind in ("pem", "key")]
    options = [
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:prime256v1",
        "-nodes",
        "-days",
        "2",
    ]
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={names}"]
    command = [tool("openssl"), *options, *subject, "-out", paths[0], "-keyout", paths[1]]
    subprocess.run(command, check=True, capture_output=True)
    return paths


class FakeKeyring(keyring.backend.KeyringBackend):
    priority = -1  # never chosen by itself

    def __init__(self):
        super().__init__()
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        if self.passwords.pop((service, username), None) is None:
            raise keyring.errors.PasswordDeleteError
