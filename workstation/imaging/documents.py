"""Files among the images that are not images."""

from dataclasses import dataclass, field
from datetime import date

from workstation.domain.errors import UnreadableError
from workstation.domain.image import Patient


@dataclass(frozen=True)
class Document:
    """A DICOM object that is listed, not hung."""

    kind: str
    title: str = ""
    patient: Patient = field(default_factory=Patient)
    study_uid: str = ""
    sop_uid: str = ""
    study_date: date | None = None
    text: str = ""  # a structured report's content


class NotAnImageError(UnreadableError):
    """A stray file, or a DICOM object with a `document` to list."""

    def __init__(self, message: str, document: Document | None = None) -> None:
        super().__init__(message)
        self.document = document
