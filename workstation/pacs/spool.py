"""The network's files on disk. Whatever is written here survives a crash or a power cut.

settings.json
retrieving/STUDY/   a retrieve that is not complete, and so not to be filed
incoming/           acknowledged files and complete retrieves, until the database holds them
unfiled/            what arrived and could not be imported
outbox/SEND/        files that a server has not yet acknowledged
"""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workstation.disk import sync
from workstation.domain.errors import WorkstationError
from workstation.pacs.settings import NetworkSettings

if TYPE_CHECKING:
    from filelock import BaseFileLock

_FORMAT = 1


def name_for(uid: str) -> str:
    """A file name for a UID, which a peer chooses and so may hold anything."""
    return hashlib.sha256(uid.encode()).hexdigest()[:24]


def instance_file(folder: Path, instance_uid: str) -> Path:
    return folder / f"{name_for(instance_uid)}.dcm"


def make_folder(folder: Path) -> Path:
    """Make it and its parents, private to this user."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        sync(folder.parent)
    return folder


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    source.replace(target)
    sync(target.parent)


def write(path: Path, data: bytes) -> None:
    """On return the whole file is on the disk; a failure leaves no part of it."""
    draft = make_folder(path.parent) / f"{uuid.uuid4().hex}.part"
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write(path, json.dumps({"format": _FORMAT, **content}, indent=1, default=str).encode())


def read_json(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        newer = content.pop("format") > _FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise WorkstationError(f"{path} is damaged: {error}") from error
    if newer:
        raise WorkstationError(f"{path} was written by a newer version of the workstation.")
    return content


class Spool:
    def __init__(self, home: Path) -> None:
        self.folder = home / "network"
        self.retrieving = self.folder / "retrieving"
        self.incoming = self.folder / "incoming"
        self.unfiled = self.folder / "unfiled"
        self.outbox = self.folder / "outbox"
        self._settings = self.folder / "settings.json"

    def settings(self) -> NetworkSettings:
        if not self._settings.exists():
            return NetworkSettings()
        try:
            return NetworkSettings.from_json(read_json(self._settings))
        except (ValueError, KeyError, TypeError) as error:
            raise WorkstationError(f"{self._settings} is damaged: {error}") from error

    def save(self, settings: NetworkSettings) -> None:
        write_json(self._settings, asdict(settings))

    def arrived(self) -> list[Path]:
        return sorted(self.incoming.rglob("*.dcm"))

    def receiver_lock(self) -> "BaseFileLock":
        """Held by the process that is receiving."""
        from filelock import FileLock

        return FileLock(make_folder(self.folder) / "receiver.lock", 0, thread_local=False)

    def has_work(self) -> bool:
        """Whether anything should run although the user has asked for nothing yet."""
        try:
            receiving = self.settings().receiving.enabled
        except WorkstationError:
            return True  # the page will say what is wrong
        return receiving or bool(self.arrived()) or any(self.outbox.glob("*/*.dcm"))

    def forget(self, study_uid: str) -> None:
        """Drop the study's sends and its unfinished retrieve."""
        name = name_for(study_uid)
        for folder in [*self.retrieving.glob(name), *self.outbox.glob(f"{name}-*")]:
            shutil.rmtree(folder)
