import threading

import pytest

from workstation.domain.errors import WorkstationError
from workstation.reading.jobs import Jobs, Priority

WAIT = 30


@pytest.fixture
def mail():
    """Callbacks waiting for the interface's thread."""
    return []


@pytest.fixture
def jobs(mail):
    before = set(threading.enumerate())
    jobs = Jobs(mail.append)
    yield jobs
    jobs.close()
    assert set(threading.enumerate()) <= before


def deliver(jobs, mail):
    assert jobs.wait(WAIT)
    for callback in mail:
        callback()


def until_cancelled(progress):
    while not threading.Event().wait(0.002):
        progress(0.5)


def test_a_lane_runs_by_priority_then_in_order(jobs):
    gate, order = threading.Event(), []
    jobs.submit(lambda _: gate.wait(WAIT), lane="one")
    for name, priority in zip("abcd", (3, 2, 1, 1), strict=True):
        jobs.submit(lambda _, name=name: order.append(name), Priority(priority), lane="one")
    gate.set()
    assert jobs.wait(WAIT) and order == list("cdba")


def test_urgent_work_does_not_wait_for_long_work(jobs):
    for _ in range(5):
        jobs.submit(until_cancelled)
    assert jobs.submit(lambda _: None, Priority.NOW).wait(WAIT)


def test_a_result_already_on_its_way_is_dropped_when_stale(jobs, mail):
    seen = []
    jobs.submit(lambda _: "old", key="k", on_done=seen.append).wait(WAIT)
    jobs.submit(lambda _: "new", key="k", on_done=seen.append)
    deliver(jobs, mail)
    assert seen == ["new"]


def test_cancel_stops_the_work_and_its_callbacks(jobs, mail):
    seen = []
    jobs.submit(until_cancelled, on_done=seen.append, on_progress=seen.append).cancel()
    deliver(jobs, mail)
    assert seen == []


def test_a_bug_is_reported_and_logged_without_its_text(jobs, mail, caplog):
    seen, name = [], "Doe^Jane"
    jobs.submit(lambda _: {}[name], on_error=seen.append)
    deliver(jobs, mail)
    assert isinstance(seen[0], WorkstationError) and "KeyError" in caplog.text
    assert name not in caplog.text + str(seen[0])


def test_nothing_runs_after_closing(jobs):
    jobs.close()
    ran = []
    assert jobs.submit(ran.append).wait(WAIT) and not ran
