import queue

import cv2
import pytest
from pydicom import uid

from tests.builders import breast, write_dicom
from workstation.domain.errors import WorkstationError
from workstation.domain.study import Given
from workstation.reading.watching import WatchedFolder
from workstation.reading.workspace import Workspace
from workstation.records import worklist


@pytest.fixture
def ws():
    with Workspace() as workspace:
        yield workspace


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def poll(watch):
    return [result.outcome for result in watch.poll()]


@pytest.mark.parametrize("kind", [uid.ExplicitVRLittleEndian, uid.JPEG2000Lossless, ".png", ".jpg"])
def test_a_file_is_taken_only_when_its_writer_has_finished(ws, inbox, tmp_path, kind):
    if kind.startswith("."):
        whole = cv2.imencode(kind, breast(bits=8))[1].tobytes()
    else:
        whole = write_dicom(tmp_path / "a.dcm", syntax=kind).read_bytes()
    watch = WatchedFolder(ws.db, inbox, Given())
    for size in (0, 200, len(whole) - 300):
        (inbox / "a").write_bytes(whole[:size])
        assert poll(watch) == []
        assert "added" not in poll(watch)
        assert poll(watch) == []
    (inbox / "a").write_bytes(whole)
    (inbox / "b.part").write_bytes(whole)
    assert [poll(watch) for _ in range(3)] == [[], ["added"], []]
    assert ws.study(1).images[0].path.read_bytes() == whole


def test_a_deleted_patient_does_not_come_back(ws, inbox):
    write_dicom(inbox / "a.dcm")
    watch = WatchedFolder(ws.db, inbox, Given())
    assert poll(watch) + poll(watch) == ["added"]
    ws.delete_patient(1)
    restarted = WatchedFolder(ws.db, inbox, Given())
    assert poll(restarted) + poll(restarted) == []


def test_the_watch_outlasts_a_restart(inbox, monkeypatch):
    monkeypatch.setattr("workstation.reading.watching.POLL_S", 0.02)
    with Workspace() as ws:
        ws.watch(inbox)
    write_dicom(inbox / "a.dcm", Modality="OT", PresentationIntentType="FOR PROCESSING")
    arrivals = queue.Queue()
    with Workspace() as ws:
        ws.resume(arrivals.put)
        assert arrivals.get(timeout=60).outcome == "added"
        assert ws.watched == inbox and worklist.count(ws.db, worklist.Query()) == 1
        ws.watch(None)
        assert ws.watched is None


def test_the_data_folder_cannot_be_watched(ws):
    with pytest.raises(WorkstationError, match="own data"):
        ws.watch(ws.db.folder.parent)
