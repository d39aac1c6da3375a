"""`--jobs`, and `--scheduler` on a real scheduler and two workers that these tests start."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.builders import write_mammogram
from workstation import parallel
from workstation.cli.main import main
from workstation.imaging.phantoms.mammogram import mammogram

WAIT = 180


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    for seed in range(6):
        phantom = mammogram("L", "CC", shape=(416, 320), seed=seed, mass=18)
        spacing = [phantom.pixel_mm] * 2
        write_mammogram(folder / f"{seed}.dcm", pixels=phantom.pixels, ImagerPixelSpacing=spacing)
    (folder / "bad.dcm").write_text("not an image")
    return folder


@pytest.fixture
def analyze(folder, capsys):
    def run(*words):
        assert main(["analyze", str(folder), "--json", *words]) == 1
        lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert [line["status"] for line in lines] == ["ok"] * 6 + ["failed"]
        return lines

    return run


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    processes, record = [], str(tmp_path / "scheduler.json")

    def start(*words):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *words, *local, "--scheduler-file", record]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        start("scheduler", "--port", "0")
        workers = {
            name: start("worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in "ab"
        }
        deadline = time.monotonic() + WAIT
        while not (tmp_path / "scheduler.json").exists():
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.1)
        with distributed.Client(scheduler_file=record, set_as_default=False) as client:
            client.wait_for_workers(2, WAIT)
            yield client, workers
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_local_processes_agree_with_threads(analyze):
    from joblib.externals.loky import get_reusable_executor

    try:
        assert analyze("--jobs", "2") == analyze()
    finally:
        get_reusable_executor().shutdown()


def test_a_cluster_agrees_with_a_local_run_also_when_a_worker_is_killed(analyze, cluster):
    client, workers = cluster
    local, address = analyze(), client.scheduler.address

    def kill_one_at_work():
        deadline = time.monotonic() + WAIT
        while time.monotonic() < deadline:
            if busy := [worker for worker, tasks in client.processing().items() if tasks]:
                workers[client.scheduler_info()["workers"][busy[0]]["name"]].kill()
                return True
            time.sleep(0.005)
        return False

    assert analyze("--scheduler", address) == local
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(kill_one_at_work)
        assert analyze("--scheduler", address) == local
        assert killed.result() and len(client.nthreads()) == 1


def test_a_scheduler_that_does_not_answer_is_one_clear_error(folder, monkeypatch, capsys):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    monkeypatch.setattr(parallel, "_CONNECT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert main(["analyze", str(folder), "--scheduler", address]) == 1
    assert "No Dask scheduler answers" in capsys.readouterr().err


@pytest.mark.parametrize("jobs", [None, 1])
def test_a_stream_takes_only_a_few_items_ahead(jobs):
    source = iter(range(10_000))
    results = parallel.stream(str, source, jobs)
    assert [next(results) for _ in range(3)] == [(0, "0"), (1, "1"), (2, "2")]
    results.close()
    assert next(source) < 40
