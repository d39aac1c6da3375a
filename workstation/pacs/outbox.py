"""The send queue. A file leaves it only when the server has acknowledged it."""

import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from workstation.domain.image import Patient
from workstation.pacs.query import Client
from workstation.pacs.settings import NetworkError
from workstation.pacs.spool import Spool, name_for, read_json, write, write_json

FIRST_WAIT_S, LONGEST_WAIT_S = 15, 900
_SENT_KEPT = 20
_NOTE = "send.json"


@dataclass(frozen=True)
class Send:
    id: str
    server: str
    patient_name: str
    patient_id: str
    queued: float  # seconds since the epoch
    files: int
    left: int
    attempts: int = 0  # failed ones
    error: str = ""
    due: float = 0

    @property
    def state(self) -> str:
        if not self.left:
            return "Sent"
        return f"Waiting, {self.files - self.left} of {self.files} files sent. {self.error}".strip()


class Outbox:
    """Two processes may work on one outbox: a file sent twice is the same instance twice."""

    def __init__(self, spool: Spool) -> None:
        self._folder = spool.outbox

    def add(self, server: str, study_uid: str, patient: Patient, files: Sequence[Path]) -> Send:
        name, count = f"{name_for(study_uid)}-{uuid.uuid4().hex[:8]}", len(files)
        send = Send(name, server, patient.name, patient.patient_id, time.time(), count, count)
        try:
            for number, file in enumerate(files):
                write(self._folder / name / f"{number:04}.dcm", file.read_bytes())
            self._save(send)  # last: without its note a folder is not in the queue
        except OSError:
            self.remove(name)
            raise
        for old in [one for one in self.sends() if not one.left][:-_SENT_KEPT]:
            self.remove(old.id)
        return send

    def sends(self) -> list[Send]:
        """Oldest first, with the last few that are done."""
        found = []
        for note in self._folder.glob(f"*/{_NOTE}"):
            left = len(self._files(note.parent.name))  # before the note: removed is not sent
            with suppress(FileNotFoundError):
                found.append(replace(Send(**read_json(note)), left=left))
        return sorted(found, key=lambda send: send.queued)

    def remove(self, send_id: str) -> None:
        (self._folder / send_id / _NOTE).unlink(missing_ok=True)
        shutil.rmtree(self._folder / send_id, ignore_errors=True)

    def attempt(self, send: Send, connect: Callable[[str], Client]) -> Send:
        """Send what is left. A failure is recorded in the result, not raised."""
        files, error = self._files(send.id), ""
        left = len(files)
        try:
            for file, refusal in connect(send.server).store(files) if files else ():
                if refusal:
                    error = f"{send.server} refused a file: {refusal}."
                else:
                    file.unlink(missing_ok=True)
                    left -= 1
        except NetworkError as failure:
            error = str(failure)
        except FileNotFoundError:
            error = "It was removed, or another process is sending it."
        wait = min(FIRST_WAIT_S * 2 ** min(send.attempts, 10), LONGEST_WAIT_S)
        send = replace(
            send,
            left=left,
            error=error,
            attempts=send.attempts + bool(left),
            due=time.time() + wait,
        )
        if (self._folder / send.id / _NOTE).exists():
            self._save(send)
        return send

    def _files(self, send_id: str) -> list[Path]:
        return sorted((self._folder / send_id).glob("*.dcm"))

    def _save(self, send: Send) -> None:
        write_json(self._folder / send.id / _NOTE, asdict(send))
