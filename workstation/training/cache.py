"""Where long work keeps what it has finished."""

import os
from pathlib import Path

import joblib

from workstation.paths import home


def cache_folder() -> Path:
    """Private, since it holds what was computed from patients' images. Safe to delete."""
    chosen = os.environ.get("WORKSTATION_CACHE")
    if not chosen:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(chosen) if chosen else home() / "cache"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def memory() -> joblib.Memory:
    return joblib.Memory(cache_folder(), verbose=0)


def stamp(path: Path) -> tuple[str, int, int]:
    """A cache key that changes when the file does."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns
