"""Retrieving a study, whole or not at all."""

import shutil
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from workstation.pacs.query import Client, Query
from workstation.pacs.settings import NetworkError
from workstation.pacs.spool import Spool, instance_file, move, name_for, read_json, write_json

_NOTE = "retrieve.json"


@dataclass(frozen=True)
class Unfinished:
    server: str
    study_uid: str
    patient_name: str
    patient_id: str
    expected: int
    error: str = "It was interrupted."
    arrived: int = 0

    @property
    def state(self) -> str:
        return f"Not filed, {self.arrived} of {self.expected} files retrieved. {self.error}"


def retrieve(
    client: Client,
    server: str,
    study_uid: str,
    spool: Spool,
    progress: Callable[[int, int], object] = lambda arrived, expected: None,
) -> None:
    """Hand the study to `spool.incoming` once every file that the server lists is here.

    Until then its files wait apart, and a second call asks only for what is missing.
    """
    found = client.find(Query(study_uid=study_uid))
    study = next((one for one in found if one.uid == study_uid), None)
    listed = list({one.uid: one for one in client.instances(study_uid)}.values()) if study else []
    if not study or not listed:
        raise NetworkError(f"{server} does not hold this study.")
    expected = max(len(listed), study.files or 0)  # a server may cut its list short
    folder = spool.retrieving / name_for(study_uid)
    note = Unfinished(server, study_uid, study.patient.name, study.patient.patient_id, expected)
    write_json(folder / _NOTE, asdict(note))

    def tick() -> None:
        progress(min(_count(folder), expected), expected)

    def here(instance_uid: str) -> bool:
        return instance_file(folder, instance_uid).exists()

    try:
        tick()
        if wanted := [one for one in listed if len(listed) < expected or not here(one.uid)]:
            client.fetch(study_uid, wanted, folder, tick)
        if _count(folder) < expected or not all(here(one.uid) for one in listed):
            raise NetworkError(f"{server} did not send every file.")
    except NetworkError as error:
        write_json(folder / _NOTE, asdict(replace(note, error=str(error))))
        raise NetworkError(
            f"{error} {_count(folder)} of {expected} files are here. "
            "The study stays out of the worklist until a new retrieve completes it."
        ) from error
    move(folder, complete := spool.incoming / uuid.uuid4().hex)
    (complete / _NOTE).unlink(missing_ok=True)


def unfinished(spool: Spool) -> list[Unfinished]:
    found = []
    for note in sorted(spool.retrieving.glob(f"*/{_NOTE}")):
        try:
            found.append(replace(Unfinished(**read_json(note)), arrived=_count(note.parent)))
        except FileNotFoundError:  # completed meanwhile
            continue
    return found


def discard(spool: Spool, study_uid: str) -> None:
    shutil.rmtree(spool.retrieving / name_for(study_uid))


def _count(folder: Path) -> int:
    return sum(1 for _ in folder.glob("*.dcm"))
