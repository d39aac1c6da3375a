"""The receiver, called by dcmtk and by our own client."""

import errno
import os
import socket
from contextlib import ExitStack

import pytest
from pydicom import dcmread

from tests.builders import write_dicom
from tests.pacs.servers import LOOPBACK, certificate, free_port, storescu, wait_until
from workstation.pacs import association
from workstation.pacs.client import connect
from workstation.pacs.receiver import Receiver
from workstation.pacs.settings import NetworkError, NetworkSettings, Receiving, Server, Tls

TITLES = ("-aet", "SCANNER", "-aec", "BREAST_WS")


@pytest.fixture
def events():
    return []


@pytest.fixture
def listen(spool, events):
    with ExitStack() as stack:

        def start(callers=("SCANNER",), **more):
            receiving = Receiving(port=free_port(), callers=callers, **more)
            settings = NetworkSettings(receiving=receiving)
            receiver = Receiver(settings, spool, lambda: events.append("arrived"), events.append)
            stack.callback(receiver.stop)
            return receiving.port

        yield start


@pytest.fixture
def image(tmp_path):
    return write_dicom(tmp_path / "a.dcm")


def scanner(port, **more):
    return connect(Server("Us", f"{LOOPBACK}:{port}", ae_title="BREAST_WS", **more), "SCANNER")


def test_it_is_off_and_on_loopback_until_told_otherwise(spool):
    receiving = spool.settings().receiving
    assert (receiving.enabled, receiving.bind, spool.has_work()) == (False, LOOPBACK, False)
    with pytest.raises(NetworkError, match="at least one caller"):
        Receiver(spool.settings(), spool)


def test_a_listed_caller_delivers(listen, spool, events, image):
    assert storescu(listen([f"SCANNER@{LOOPBACK}"]), [image], *TITLES) == 0
    (kept,) = spool.arrived()
    assert dcmread(kept) == dcmread(image)
    assert spool.has_work()
    wait_until(lambda: events)
    assert events == ["arrived"]


@pytest.mark.parametrize(
    ("caller", "called"),
    [("OTHER", "BREAST_WS"), ("SCANNER@192.0.2.7", "BREAST_WS"), ("SCANNER", "SOMEONE_ELSE")],
)
def test_others_are_refused(listen, spool, events, image, caller, called):
    assert storescu(listen([caller]), [image], "-aet", "SCANNER", "-aec", called) != 0
    assert not spool.arrived()
    assert called != "BREAST_WS" or "Refused SCANNER at 127.0.0.1" in events[0]


def test_nothing_is_acknowledged_before_it_is_on_the_disk(
    listen, spool, events, image, monkeypatch
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    spool.incoming.mkdir(parents=True)
    monkeypatch.setattr(os, "fsync", full)
    assert list(scanner(listen()).store([image])) == [(image, "status A700")]
    assert not list(spool.incoming.iterdir())
    assert "could not be written" in events[0]


def test_a_caller_that_breaks_off_is_reported_and_its_files_kept(listen, spool, events, image):
    assert storescu(listen(), [image], *TITLES, "--abort") == 0
    wait_until(lambda: "arrived" in events)
    assert "may lack images" in events[0]
    assert len(spool.arrived()) == 1


def test_an_object_past_the_limit_is_refused(listen, spool, image, monkeypatch):
    monkeypatch.setattr(association, "LARGEST_OBJECT", 5000)
    assert storescu(listen(), [image], *TITLES, "--max-send-pdu", 4096) != 0
    assert not spool.arrived()


def test_a_taken_port_is_named(spool):
    with socket.create_server((LOOPBACK, 0)) as taken:
        receiving = Receiving(port=taken.getsockname()[1], callers=("SCANNER",))
        with pytest.raises(NetworkError, match="Cannot listen"):
            Receiver(NetworkSettings(receiving=receiving), spool)


def test_tls_verifies_both_sides(listen, spool, image, tmp_path):
    ours, theirs, stranger = (certificate(tmp_path, name) for name in ("us", "them", "stranger"))
    port = listen(tls=Tls(True, theirs[0], *ours))
    with pytest.raises(NetworkError, match="not trusted"):
        scanner(port, tls=Tls(True, stranger[0], *theirs)).echo()
    for tls in (Tls(True, ours[0], *stranger), Tls(True, ours[0]), Tls()):
        with pytest.raises(NetworkError):
            list(scanner(port, tls=tls).store([image]))
    assert not spool.arrived()

    with socket.create_connection((LOOPBACK, port)):  # a caller that says nothing blocks no other
        assert list(scanner(port, tls=Tls(True, ours[0], *theirs)).store([image])) == [(image, "")]
    assert storescu(port, [image], *TITLES, "+tls", theirs[1], theirs[0], "+cf", ours[0]) == 0
    assert len(spool.arrived()) == 2


def test_tls_checks_the_host_name(listen, tmp_path):
    ours = certificate(tmp_path, "us", names="DNS:elsewhere.invalid")
    with pytest.raises(NetworkError, match="mismatch"):
        scanner(listen(tls=Tls(True, "", *ours)), tls=Tls(True, ours[0])).echo()
