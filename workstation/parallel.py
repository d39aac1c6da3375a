"""Where batches run: on local threads, on local processes, or on a Dask cluster through joblib."""

import argparse
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from workstation.domain.errors import WorkstationError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_S = 10
_ITEMS_PER_WORKER = 16  # taken from the source at a time, which bounds memory


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=_count, metavar="N", help="local processes; -1: one a core")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Inside, a plain `joblib.Parallel()` uses the cluster, `jobs` processes, or else threads."""
    import joblib

    if not scheduler:
        # A bundle has no Python to start as a worker.
        backend = "loky" if jobs and not getattr(sys, "frozen", False) else "threading"
        with joblib.parallel_config(backend, n_jobs=jobs or 1):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise WorkstationError("--scheduler needs Dask: pip install '.[cluster]'") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_S)
    except (OSError, ValueError) as error:
        raise WorkstationError(f"No Dask scheduler answers at {scheduler}.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * _CONNECT_S)
        except TimeoutError:
            raise WorkstationError(f"The Dask scheduler at {scheduler} has no workers.") from None
        with joblib.parallel_config("dask", n_jobs=-1):
            yield


def stream(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, in order, holding only a few at a time.

    With neither `jobs` nor `scheduler` it uses threads, which start at once and let one item's
    decoding overlap another's inference.
    """
    if jobs is None and not scheduler:
        yield from _on_threads(work, items, threads=min(max(os.cpu_count() or 1, 2), 4))
        return
    from joblib import Parallel, delayed, effective_n_jobs

    source = iter(items)
    with workers(jobs, scheduler), Parallel(return_as="generator", batch_size=1) as parallel:
        while chunk := list(islice(source, _ITEMS_PER_WORKER * max(effective_n_jobs(None), 1))):
            try:
                yield from zip(chunk, parallel(map(delayed(work), chunk)), strict=True)
            except BrokenExecutor:
                raise WorkstationError(
                    "A worker process died, perhaps for lack of memory. Try fewer --jobs."
                ) from None


def _on_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[tuple[Item, Result]]:
    pending: deque[tuple[Item, Future[Result]]] = deque()
    pool = ThreadPoolExecutor(threads, "workstation-batch")
    try:
        for item in items:
            pending.append((item, pool.submit(work, item)))
            if len(pending) > 2 * threads:
                first, future = pending.popleft()
                yield first, future.result()
        for item, future in pending:
            yield item, future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0) and text != "-1":
        raise argparse.ArgumentTypeError("give a whole number from 1, or -1 for one a core")
    return int(text)
