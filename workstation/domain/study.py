"""Studies and images as the database holds them."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from workstation.domain.analysis import Analysis, Label, Status
from workstation.domain.finding import Finding
from workstation.domain.image import ImageInfo, Modality, Patient, Side


class AnalysisState(StrEnum):
    """Where the model stands on an image. A study has the first state that any image has."""

    FAILED = "failed"
    NOT_ANALYSED = "not-analysed"
    FINDINGS = "findings"
    UNFAMILIAR = "unfamiliar"
    NO_MODEL = "no-model"
    NO_FINDINGS = "no-findings"

    @property
    def display_name(self) -> str:
        special = {"failed": "Analysis failed", "unfamiliar": "Unfamiliar image"}
        return special.get(self.value, self.value.replace("-", " ").capitalize())

    @classmethod
    def of(
        cls, status: Status | None, unfamiliar: bool, marks: int, label: str | None
    ) -> "AnalysisState":
        if status is None:
            return cls.NOT_ANALYSED
        if status != Status.OK:
            return cls.FAILED if status == Status.FAILED else cls.NO_MODEL
        if unfamiliar:
            return cls.UNFAMILIAR
        # A model that only classifies can call an image malignant without marking a place.
        return cls.FINDINGS if marks or label == Label.MALIGNANT else cls.NO_FINDINGS


class ReadingStatus(StrEnum):
    UNREAD = "unread"
    STARTED = "started"
    SIGNED = "signed"

    @property
    def display_name(self) -> str:
        return self.value.capitalize()


@dataclass(frozen=True)
class Given:
    """What the reader says about an import. It fills gaps and never overrides a header."""

    patient: Patient = field(default_factory=Patient)
    modality: Modality | None = None
    side: Side | None = None
    view: str = ""
    study_date: datetime.date | None = None
    patient_key: int | None = None  # a patient already in the database
    together: bool = False  # files that name nobody are one person's, though no patient is given
    synthetic: bool = False
    # Side and view of single files, by the file's name in the import.
    placed: Mapping[str, tuple[Side | None, str]] = field(default_factory=dict)

    def fill(self, info: ImageInfo, name: str = "") -> ImageInfo:
        side, view = self.placed.get(name, (None, ""))
        modality = info.modality or self.modality
        view = (view or self.view).upper() if modality in (None, Modality.MG) else ""
        return replace(
            info,
            modality=modality,
            side=info.side or side or self.side,
            view=info.view or view,
            study_date=info.study_date or self.study_date,
        )


@dataclass(frozen=True)
class StudyImage:
    id: int
    path: Path  # in the archive
    info: ImageInfo  # with what the reader gave or corrected; it overrides the file's header
    source_name: str = ""
    analysis: Analysis | None = None  # None: not analysed
    findings: tuple[Finding, ...] = ()

    @property
    def state(self) -> AnalysisState:
        if self.analysis is None:
            return AnalysisState.NOT_ANALYSED
        marks = sum(finding.counts_as_mark for finding in self.findings)
        analysis = self.analysis
        return AnalysisState.of(analysis.status, bool(analysis.unfamiliar), marks, analysis.label)


@dataclass(frozen=True)
class Attachment:
    """A report or other DICOM object without an image that came with a study."""

    kind: str
    title: str
    text: str


@dataclass(frozen=True)
class Study:
    id: int
    patient_key: int  # the database's own; two people may share a name or an id
    patient: Patient
    uid: str
    date: datetime.date | None = None
    description: str = ""
    accession: str = ""
    synthetic: bool = False
    images: tuple[StudyImage, ...] = ()
    status: ReadingStatus = ReadingStatus.UNREAD
    suspicion: float | None = None
    breast_scores: Mapping[Side, float] = field(default_factory=dict)
    density: str = ""  # suggested
    birads: str = ""  # the reader's
    documents: tuple[Attachment, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for image in self.images for finding in image.findings)

    def image(self, image_id: int) -> StudyImage | None:
        return next((image for image in self.images if image.id == image_id), None)

    def finding(self, finding_id: int) -> Finding | None:
        return next((finding for finding in self.findings if finding.id == finding_id), None)
