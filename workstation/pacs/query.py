"""What is asked of a PACS and what it answers, the same over DIMSE and DICOMweb."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from workstation.domain.image import Patient

if TYPE_CHECKING:
    from pydicom import Dataset

MOST_STUDIES = 200
STUDY_FIELDS = (
    "StudyInstanceUID",
    "PatientName",
    "PatientID",
    "PatientBirthDate",
    "StudyDate",
    "StudyDescription",
    "AccessionNumber",
    "ModalitiesInStudy",
    "NumberOfStudyRelatedInstances",
)


@dataclass(frozen=True)
class Query:
    name: str = ""  # the start of "Family" or of "Family, Given"
    patient_id: str = ""
    accession: str = ""
    modality: str = ""  # "MG", "US", ...
    since: datetime.date | None = None
    until: datetime.date | None = None
    study_uid: str = ""

    def filters(self) -> dict[str, str]:
        parts = [part.strip() for part in self.name.replace("^", ",").split(",")]
        dates = [f"{day:%Y%m%d}" if day else "" for day in (self.since, self.until)]
        values = {
            "PatientName": "*^".join(parts).rstrip("*^") + "*" if any(parts) else "",
            "PatientID": self.patient_id.strip(),
            "AccessionNumber": self.accession.strip(),
            "ModalitiesInStudy": self.modality.strip().upper(),
            "StudyDate": "-".join(dates) if any(dates) else "",
            "StudyInstanceUID": self.study_uid.strip(),
        }
        return {keyword: value for keyword, value in values.items() if value}


@dataclass(frozen=True)
class RemoteStudy:
    uid: str
    patient: Patient
    date: datetime.date | None = None
    description: str = ""
    accession: str = ""
    modalities: str = ""
    files: int | None = None

    @classmethod
    def of(cls, match: "Dataset") -> "RemoteStudy":
        uid, name, patient_id, born, day, description, accession, modalities, files = (
            text_of(match, keyword) for keyword in STUDY_FIELDS
        )
        patient = Patient(patient_id, name, _date(born))
        count = int(files) if files.isdecimal() else None
        return cls(uid, patient, _date(day), description, accession, modalities, count)


@dataclass(frozen=True)
class Instance:
    series_uid: str
    uid: str
    sop_class: str = ""  # not every server tells


class Client(Protocol):
    """One server. Every call blocks, and raises NetworkError unless it did all that was asked."""

    def echo(self) -> None: ...

    def find(self, query: Query) -> list[RemoteStudy]:
        """One more than MOST_STUDIES means that there are others."""

    def instances(self, study_uid: str) -> list[Instance]: ...

    def fetch(
        self, study_uid: str, wanted: Sequence[Instance], folder: Path, tick: Callable[[], None]
    ) -> None:
        """Put the instances in the folder, calling `tick` as they come."""

    def store(self, files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
        """Each file once the server has answered, with its reason if it refused the file."""

    def abort(self) -> None:
        """From another thread: stop waiting for the server."""


def text_of(dataset: "Dataset", keyword: str) -> str:
    if keyword not in dataset or dataset[keyword].is_empty:
        return ""
    element = dataset[keyword]
    return " ".join(map(str, element.value if element.VM > 1 else [element.value])).strip()


def _date(text: str) -> datetime.date | None:
    with suppress(ValueError):
        return datetime.date.fromisoformat(text)
    return None
