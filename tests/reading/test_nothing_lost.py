import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.builders import breast, write_dicom
from tests.records.fakes import add_study, analysis, candidate
from workstation.domain.finding import Details, Verdict
from workstation.reading.importing import Outcome, import_files
from workstation.reading.workspace import Workspace
from workstation.records import worklist
from workstation.records.backup import back_up
from workstation.records.database import StorageError

resource = pytest.importorskip("resource", reason="needs POSIX limits and signals")


@contextmanager
def no_file_grows_past(size):
    """The kernel refuses the write, as on a full disk, with no need for a disk to fill."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture
def ws():
    with Workspace() as workspace:
        add_study(workspace.db, result=analysis(candidate(20, 20)))
        yield workspace


def test_two_instances_killed_at_random_lose_and_double_nothing():
    command = [sys.executable, "-m", "tests.soak", "8"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    assert sum(json.loads(done.stdout)["kills"].values()) >= 8


def test_a_decision_that_cannot_be_written_is_refused_and_can_be_made_again(ws):
    review = ws.review(1)
    review.decide(1, Verdict.ACCEPTED)
    with no_file_grows_past(1024):
        for attempt in (lambda: review.decide(1, Verdict.REJECTED), review.undo):
            with pytest.raises(StorageError, match="not stored"):
                attempt()
    assert review.reload().findings[0].verdict == Verdict.ACCEPTED
    assert review.undo() == 1


def test_a_full_database_says_so(ws):
    with ws.db.read() as sql:
        sql.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StorageError, match="disk is full"):
        ws.review(1).set_details(1, Details(note="long " * 9999))
    assert ws.study(1).findings[0].details == Details()


@pytest.mark.parametrize("shape", [(600, 500), (96, 80)], ids=["the copy", "its row"])
def test_an_import_that_finds_no_room_stops_cleanly(ws, tmp_path, shape):
    file = write_dicom(tmp_path / "a.dcm", breast(shape))
    with no_file_grows_past(30_000), pytest.raises(StorageError):
        list(import_files(ws.db, [file]))
    with Workspace() as restarted:
        assert worklist.count(restarted.db, worklist.Query()) == 1
    assert not [*ws.db.folder.glob("incoming/*"), *ws.db.folder.glob("archive/*/*")]
    assert [result.outcome for result in import_files(ws.db, [file])] == [Outcome.ADDED]


def test_a_backup_that_finds_no_room_leaves_nothing_that_looks_like_one(ws, tmp_path):
    with no_file_grows_past(30_000), pytest.raises(StorageError):
        back_up(ws.db, tmp_path / "backup")
    assert not list(tmp_path.iterdir())
