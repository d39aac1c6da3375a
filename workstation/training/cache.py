"""Where long work keeps what it has finished."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import joblib
from tqdm import tqdm

from workstation import __version__
from workstation.paths import home

Item = TypeVar("Item")


def cache_folder() -> Path:
    """Private, since it holds what was computed from patients' images. Safe to delete."""
    chosen = os.environ.get("WORKSTATION_CACHE")
    if not chosen:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(chosen) if chosen else home() / "cache"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def memory(folder: Path | None = None) -> joblib.Memory:
    return joblib.Memory(folder or cache_folder(), verbose=0)


@contextmanager
def work_folder(*run: object) -> Iterator[Path]:
    """A folder that a repeat of the same run finds again, until the run succeeds."""
    folder = cache_folder() / "unfinished" / joblib.hash((__version__, repr(run)))
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    shutil.rmtree(folder)


def stamp(path: Path) -> tuple[str, int, int]:
    """A cache key that changes when the file does."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def _keep(key: object, value: object = None) -> object:
    return value


def remembered(
    what: str,
    items: Sequence[Item],
    key: Callable[[Item], object],
    compute: Callable[[Sequence[Item]], Any],
    jobs: int = 1,
    size: int = 16,
    folder: Path | None = None,
    portable: bool = False,
) -> list[Any]:
    """A result for each item. Only new items are computed, in parallel batches of `size`.

    Each is kept under its own key, so any fold, subset or interrupted run finds it again.
    `portable` work goes to the Dask cluster, if joblib has been given one.
    """
    keep = memory(folder).cache(_keep, ignore=["value"])
    keys = [(what, __version__, key(item)) for item in items]
    new = [index for index, known in enumerate(keys) if not keep.check_call_in_cache(known)]
    batches = [new[start : start + size] for start in range(0, len(new), size)]
    where = {"prefer": "threads"} if portable else {"require": "sharedmem"}
    results = joblib.Parallel(jobs, return_as="generator", **where)(
        joblib.delayed(compute)([items[index] for index in batch]) for batch in batches
    )
    with progress(what, len(new)) as bar:
        for values, batch in zip(results, batches, strict=True):
            for index, value in zip(batch, values, strict=True):
                keep(keys[index], value)
            bar.update(len(batch))
    return [keep(known) for known in keys]


def progress(what: str, total: int) -> tqdm:
    """A bar on standard error, for work that takes more than a moment."""
    return tqdm(desc=what, total=total, delay=1, mininterval=1, leave=False)
