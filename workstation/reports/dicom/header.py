"""What every DICOM object that we write shares. No invalid value of a source is copied."""

import hashlib
import io
import re
import unicodedata
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime

from pydicom import Dataset, FileMetaDataset, dcmwrite
from pydicom.uid import ExplicitVRLittleEndian

from workstation import __version__
from workstation.domain.image import Patient

PRODUCT = "Breast Workstation"
_UID = re.compile(r"[12](\.(0|[1-9][0-9]*))+")


def is_uid(value: str) -> bool:
    return len(value) <= 64 and bool(_UID.fullmatch(value))


def derived_uid(*parts: object) -> str:
    """The same parts always give the same UID, and it does not give them away."""
    digest = hashlib.sha256(repr(parts).encode()).digest()
    return f"2.25.{uuid.UUID(bytes=digest[:16], version=4).int}"


def item(**attributes: object) -> Dataset:
    return fill(Dataset(), **attributes)


def fill(dataset: Dataset, **attributes: object) -> Dataset:
    """Set attributes by keyword. None leaves one out."""
    for keyword, value in attributes.items():
        if value is not None:
            setattr(dataset, keyword, value)
    return dataset


def coded(value: str, scheme: str, meaning: str) -> list[Dataset]:
    return [item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)]


def decimal(number: float) -> str:
    return f"{number:.9g}"


def line(text: str, limit: int = 64) -> str:
    """Text cut to fit a single-line value."""
    plain = "".join(" " if unicodedata.category(c) == "Cc" or c == "\\" else c for c in text)
    return plain.encode()[:limit].decode(errors="ignore").strip()


def paragraph(text: str) -> str:
    kept = (re.sub(r"[\0-\x1f\x7f-\x9f]", " ", each) for each in text.splitlines())
    return "\r\n".join(kept).strip()


def identifier(text: str, limit: int = 64) -> str:
    """Whole or not at all: a shortened id could be somebody else's."""
    return text if line(text, limit) == text else ""


def person(name: str) -> str:
    groups = (group.split("^", 4) for group in name.split("=", 2))
    return "=".join(line("^".join(re.sub("[=^]", " ", part) for part in parts)) for parts in groups)


@dataclass(frozen=True)
class Origin:
    """The study that new objects belong to, and when they were made."""

    patient: Patient
    study_uid: str
    time: datetime | None
    seed: str  # objects with one seed and one key have one UID
    study_date: date | None = None
    accession: str = ""
    description: str = ""
    inherited: Mapping[str, str] = field(default_factory=dict)  # more of the study's attributes

    def uid(self, *key: object) -> str:
        return derived_uid(self.seed, self.study_uid, *key)

    def start(
        self, sop_class: str, modality: str, series: tuple[int, str], *key: object
    ) -> Dataset:
        """A new object, in the series with this number and description."""
        patient = self.patient
        dataset = item(
            SpecificCharacterSet="ISO_IR 192",
            SOPClassUID=sop_class,
            SOPInstanceUID=self.uid(series, *key),
            PatientName=person(patient.name),
            PatientID=identifier(patient.patient_id),
            IssuerOfPatientID=identifier(patient.issuer) or None,
            PatientBirthDate=_day(patient.birth_date),
            PatientSex=patient.sex if patient.sex in ("F", "M", "O") else "",
            StudyInstanceUID=self.study_uid,
            StudyDate=_day(self.study_date),
            StudyTime="",
            StudyID="",
            StudyDescription=line(self.description) or None,
            ReferringPhysicianName="",
            AccessionNumber=identifier(self.accession, 16),
            Modality=modality,
            # A series has one side, so each image's objects have a series of their own.
            SeriesInstanceUID=self.uid("series", series, *key),
            SeriesNumber=series[0],
            SeriesDescription=line(series[1]),
            InstanceNumber=1,
            Manufacturer=PRODUCT,
            ManufacturerModelName=PRODUCT,
            DeviceSerialNumber="none",
            SoftwareVersions=__version__,
            ContentDate=_day(self.time),
            ContentTime=f"{self.time:%H%M%S}" if self.time else "",
        )
        return fill(dataset, **self.inherited)


def encode(dataset: Dataset) -> bytes:
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    file = io.BytesIO()
    dcmwrite(file, dataset, enforce_file_format=True)
    return file.getvalue()


def _day(when: date | None) -> str:
    return f"{when.year:04}{when:%m%d}" if when else ""
