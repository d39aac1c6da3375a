import keyring.core
import pytest

from tests.pacs.servers import Dcmqrscp, FakeKeyring, Orthanc
from workstation.pacs.spool import Spool


@pytest.fixture(autouse=True)
def passwords(monkeypatch):
    """No test touches the user's own keyring."""
    fake = FakeKeyring()
    monkeypatch.setattr(keyring.core, "_keyring_backend", fake)
    return fake.passwords


@pytest.fixture
def spool(home):
    return Spool(home)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """archive("orthanc") or archive("dcmtk"): started at first use, and again after a kill."""
    started = {}

    def get(kind):
        if kind not in started:
            make = {"orthanc": Orthanc, "dcmtk": Dcmqrscp}[kind]
            started[kind] = make(tmp_path_factory.mktemp(kind))
        return started[kind].start()

    yield get
    for server in started.values():
        server.kill()
