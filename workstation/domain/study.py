"""Studies and images as the database holds them."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from workstation.domain.analysis import Analysis
from workstation.domain.finding import Finding
from workstation.domain.image import ImageInfo, Patient


@dataclass(frozen=True)
class StudyImage:
    id: int
    path: Path  # in the archive
    info: ImageInfo  # with what the reader gave or corrected; it overrides the file's header
    source_name: str = ""
    analysis: Analysis | None = None  # None: not analysed
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Study:
    id: int
    patient_key: int  # the database's own; two people may share a name or an id
    patient: Patient
    uid: str
    date: date | None = None
    description: str = ""
    accession: str = ""
    synthetic: bool = False
    images: tuple[StudyImage, ...] = ()
