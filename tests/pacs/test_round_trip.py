"""Query, retrieve, decide, send, and find it there. Then again with the server killed."""

import json
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from pydicom import dcmread

from tests.pacs.servers import VIEWS, free_port, storescu, tripwire, wait_until, write_study
from tests.records.fakes import analysis, candidate
from workstation.cli.main import main
from workstation.domain.finding import Verdict
from workstation.pacs.query import Query
from workstation.pacs.retrieve import unfinished
from workstation.pacs.settings import NetworkError, Protocol, Receiving
from workstation.reading.network import Network
from workstation.records import worklist
from workstation.records.analyses import save_analysis
from workstation.records.database import Database
from workstation.records.findings import decide
from workstation.records.studies import load_study

WAYS = [
    ("orthanc", Protocol.GET),
    ("orthanc", Protocol.MOVE),
    ("orthanc", Protocol.WEB),
    ("dcmtk", Protocol.GET),
    ("dcmtk", Protocol.MOVE),
]
NOISE = np.random.default_rng(0).integers(0, 4096, (320, 256), np.uint16)


@pytest.fixture
def db(home):
    with Database(home) as database:
        yield database


@pytest.fixture
def network(db):
    with closing(Network(db)) as made:
        yield made


def set_up(network, pacs, protocol, port=None, receiver=None):
    server = pacs.server(protocol, port)
    network.save_server(server, getattr(pacs, "password", ""))
    receiving = Receiving(port=receiver or pacs.receiver_port, callers=("ORTHANC", "DCMTK"))
    network.save_receiving("BREAST_WS", receiving)


def accept_a_finding(db, study_id):
    images = load_study(db, study_id).images
    for image in images:
        save_analysis(db, image.id, analysis(candidate(40, 50), shape=image.info.shape))
    decide(db, load_study(db, study_id).findings[0].id, Verdict.ACCEPTED, "reader")


def queued_uids(network):
    return {dcmread(file).SOPInstanceUID for file in network.spool.outbox.rglob("*.dcm")}


def uids(files):
    return {dcmread(file).SOPInstanceUID for file in files}


@pytest.mark.parametrize(("kind", "protocol"), WAYS)
def test_round_trip(archive, kind, protocol, db, network, tmp_path):
    pacs = archive(kind)
    study_uid, files = write_study(tmp_path)
    pacs.put(files)
    set_up(network, pacs, protocol)
    network.client("PACS").echo()

    (found,) = network.client("PACS").find(Query(patient_id=dcmread(files[0]).PatientID))
    filed = network.retrieve("PACS", found.uid)
    (study_id,) = filed.study_ids
    images = load_study(db, study_id).images
    assert sorted((i.info.side, i.info.view) for i in images) == sorted(VIEWS)
    assert {dcmread(i.path).PixelData for i in images} == {dcmread(f).PixelData for f in files}
    assert not filed.problems and not network.spool.arrived() and not network.receiver

    accept_a_finding(db, study_id)
    network.queue_results(study_id, "PACS")
    kinds = {dcmread(file).Modality for file in network.spool.outbox.rglob("*.dcm")}
    results = queued_uids(network)
    assert [send.state for send in network.send_waiting()] == ["Sent"]
    assert kinds >= {"SR", "SEG", "PR"}
    assert pacs.holds(study_uid) == uids(files) | results

    # Our own results come back into the same study. The key image is not taken for a mammogram.
    again = network.retrieve("PACS", study_uid)
    assert (again.study_ids, again.problems) == ([study_id], [])
    study = load_study(db, study_id)
    assert [image.info.modality for image in study.images] == ["mg"] * len(VIEWS) + [None]
    assert len(study.documents) == len(results) - 1


@pytest.mark.parametrize(("kind", "protocol"), WAYS)
def test_server_killed_during_a_retrieve(archive, kind, protocol, db, network, tmp_path):
    pacs = archive(kind)
    study_uid, files = write_study(tmp_path, NOISE)
    pacs.put(files)

    # The relay goes where the files flow: before our receiver for C-MOVE, else before the server.
    moving = protocol is Protocol.MOVE
    target, entry = (free_port(), pacs.receiver_port) if moving else (pacs.port(protocol), 0)
    with tripwire(target, 2.5 * NOISE.nbytes, pacs.kill, entry) as relay:
        set_up(network, pacs, protocol, **{"receiver": target} if moving else {"port": relay})
        with pytest.raises(NetworkError, match="2 of 4 files"):
            network.retrieve("PACS", study_uid)

    with closing(Network(db)) as restarted:
        assert not restarted.file_arrived().study_ids
        assert worklist.count(db, worklist.Query()) == 0
        assert unfinished(restarted.spool)[0].state.startswith("Not filed")
        set_up(restarted, pacs.start(), protocol)
        (study_id,) = restarted.retrieve("PACS", study_uid).study_ids
    assert uids(image.path for image in load_study(db, study_id).images) == uids(files)
    assert not unfinished(network.spool)


@pytest.mark.parametrize(("kind", "protocol"), [way for way in WAYS if way[1] != Protocol.MOVE])
def test_server_killed_during_a_send(archive, kind, protocol, db, network, tmp_path, capsys):
    pacs = archive(kind)
    study_uid, files = write_study(tmp_path, views=VIEWS[:1])
    pacs.put(files)
    set_up(network, pacs, protocol)
    (study_id,) = network.retrieve("PACS", study_uid).study_ids
    accept_a_finding(db, study_id)
    network.queue_results(study_id, "PACS")
    results = queued_uids(network)
    sizes = [file.stat().st_size for file in sorted(network.spool.outbox.rglob("*.dcm"))]

    with tripwire(pacs.port(protocol), sum(sizes) - sizes[-1] // 2, pacs.kill) as port:
        set_up(network, pacs, protocol, port)
        (send,) = network.send_waiting()
    assert 0 < send.left < send.files and send.error
    assert not network.send_waiting()  # not due yet

    # Every file is on the server or still in the queue, which a new start shows and sends.
    assert pacs.start().holds(study_uid) | queued_uids(network) == uids(files) | results
    assert main(["pacs", "queue"]) == 0
    assert "Waiting" in capsys.readouterr().out
    set_up(network, pacs, protocol)
    assert main(["pacs", "queue", "--retry"]) == 0
    assert pacs.holds(study_uid) == uids(files) | results
    assert not queued_uids(network)


def test_the_command_line_does_the_round_trip(archive, db, tmp_path, capsys):
    pacs = archive("orthanc")
    study_uid, files = write_study(tmp_path, views=VIEWS[:1], AccessionNumber="CLI1")
    pacs.put(files)
    assert main(["pacs", "add", "A", f"127.0.0.1:{pacs.dicom_port}", "--ae-title", "ORTHANC"]) == 0
    assert main(["pacs", "query", "A", "--accession", "CLI1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["uid"] == study_uid
    assert main(["pacs", "retrieve", "A", study_uid]) == 0
    assert load_study(db, 1).images[0].analysis is not None
    accept_a_finding(db, 1)
    assert main(["pacs", "send", "A", "CLI1"]) == 0
    assert len(pacs.holds(study_uid)) > 1


def test_what_the_receiver_acknowledged_outlives_its_process(db, network, tmp_path):
    port = free_port()
    command = ["-m", "workstation", "pacs", "receive", "--port", str(port), "--caller", "SCANNER"]
    titles = ("-aet", "SCANNER", "-aec", "BREAST_WS")
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == f"Receiving as BREAST_WS on 127.0.0.1:{port}\n"
            assert storescu(port, write_study(tmp_path / "a", views=VIEWS[:1])[1], *titles) == 0
            wait_until(lambda: worklist.count(db, worklist.Query()))
            wait_until(lambda: load_study(db, 1).images[0].analysis)
            assert storescu(port, write_study(tmp_path / "b")[1], *titles) == 0
        finally:
            process.kill()
    network.file_arrived()
    assert sorted(entry.images for entry in worklist.page(db, worklist.Query())) == [1, 4]
    assert not network.spool.settings().receiving.enabled  # the app's receiver stays off


def test_a_file_that_cannot_be_filed_is_kept_and_reported(network, tmp_path):
    _, (good, bad) = write_study(network.spool.incoming, views=VIEWS[:2])
    bad.write_bytes(damaged := bad.read_bytes()[:-3000])
    filed = network.file_arrived()
    assert len(filed.study_ids) == 1 and "missing from its study" in filed.problems[0]
    assert [file.read_bytes() for file in network.spool.unfiled.iterdir()] == [damaged]
    assert not good.exists()


def test_a_move_reaches_us_through_another_instances_receiver(archive, db, network, tmp_path):
    pacs = archive("dcmtk")
    study_uid, files = write_study(tmp_path, views=VIEWS[:2])
    pacs.put(files)
    set_up(network, pacs, Protocol.MOVE)
    with closing(Network(db)) as other:
        other.listen(True)
        (study_id,) = network.retrieve("PACS", study_uid).study_ids
        assert other.receiver
    assert len(load_study(db, study_id).images) == 2
