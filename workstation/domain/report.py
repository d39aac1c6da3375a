"""A report: what the reader fills in, and everything that the document shows."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from workstation.domain.finding import Details, Finding, Verdict
from workstation.domain.image import ImageInfo, Modality, Patient, Side
from workstation.domain.study import AnalysisState

# In `Details`, this word (or 0, for a number) keeps a proposed value out of the report.
OMITTED = "omitted"


class Category(StrEnum):
    """A BI-RADS assessment category."""

    INCOMPLETE = "0"
    NEGATIVE = "1"
    BENIGN = "2"
    PROBABLY_BENIGN = "3"
    SUSPICIOUS = "4"
    LOW_SUSPICION = "4A"
    MODERATE_SUSPICION = "4B"
    HIGH_SUSPICION = "4C"
    HIGHLY_SUGGESTIVE = "5"
    PROVEN = "6"

    @property
    def recall(self) -> bool:
        """Whether it calls for more imaging or a biopsy now."""
        return self.value[0] in "045"


_URGENCY = ("1", "2", "3", "6", "0", "4A", "4", "4B", "4C", "5")


def most_urgent(categories: Iterable[Category | None]) -> Category | None:
    """The category of a whole study, given those of its breasts."""
    return max(filter(None, categories), key=_URGENCY.index, default=None)


class Outcome(StrEnum):
    BENIGN = "benign"
    HIGH_RISK = "high-risk"
    MALIGNANT = "malignant"
    INADEQUATE = "inadequate"


@dataclass(frozen=True)
class Biopsy:
    finding_id: int
    date: datetime.date
    outcome: Outcome
    method: str = ""
    diagnosis: str = ""
    reader: str = ""


class Section(StrEnum):
    INDICATION = "indication"
    COMPOSITION = "composition"
    FINDINGS = "findings"
    COMPARISON = "comparison"
    ASSESSMENT = "assessment"
    PATHOLOGY = "pathology"
    MANAGEMENT = "management"


@dataclass(frozen=True)
class Edit:
    """The reader's own wording of a section, and the draft that it replaced."""

    text: str
    drafted: str


@dataclass(frozen=True)
class ReportForm:
    indication: str = ""
    composition: str = ""  # "a" to "d"
    right: Category | None = None
    left: Category | None = None
    pathology: Mapping[str, str] = field(default_factory=dict)
    edits: Mapping[Section, Edit] = field(default_factory=dict)

    @property
    def categories(self) -> dict[Side, Category]:
        given = {Side.RIGHT: self.right, Side.LEFT: self.left}
        return {side: category for side, category in given.items() if category}


@dataclass(frozen=True)
class Passage:
    """One section's text."""

    section: Section
    draft: str
    edit: Edit | None = None

    @property
    def text(self) -> str:
        return self.edit.text if self.edit else self.draft

    @property
    def stale(self) -> bool:
        """The fields have changed since the reader reworded it."""
        return self.edit is not None and self.edit.drafted != self.draft


@dataclass(frozen=True)
class Letterhead:
    clinic: str = ""
    address: str = ""
    logo: str = ""  # a PNG, in base64
    paper: str = "a4"  # or "us-letter"


@dataclass(frozen=True)
class Signature:
    reader: str
    time: datetime.datetime  # aware, in the zone in which it was made


@dataclass(frozen=True)
class Addendum:
    text: str
    signature: Signature


@dataclass(frozen=True)
class ReportImage:
    id: int
    info: ImageInfo
    label: str  # unique in the study, such as "LCC" or "Left ultrasound 2"
    state: AnalysisState
    model: str = ""
    limits: str = ""
    remark: str = ""  # why it failed, has no model or is unfamiliar
    findings: tuple[Finding, ...] = ()  # all but the weak candidates that nobody touched

    def with_verdict(self, verdict: Verdict) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.verdict == verdict)

    @property
    def was_read_by_model(self) -> bool:
        return self.state in (AnalysisState.FINDINGS, AnalysisState.NO_FINDINGS)


@dataclass(frozen=True)
class Measurement:
    """A lesion's size in an earlier study."""

    date: datetime.date
    size_mm: float | None


@dataclass(frozen=True)
class Lesion:
    """The accepted findings of one study and modality that show the same thing."""

    key: int  # the same in every study that shows it
    number: int
    side: Side | None
    modality: Modality | None
    findings: tuple[Finding, ...]
    stated: Details  # by the reader
    proposed: Details  # from the images
    details: Details  # as reported: the one over the other
    earlier: Measurement | None = None
    biopsies: tuple[Biopsy, ...] = ()  # the last one counts


@dataclass(frozen=True)
class Report:
    study_id: int
    study_uid: str
    patient: Patient
    date: datetime.date | None = None
    description: str = ""
    accession: str = ""
    synthetic: bool = False
    letterhead: Letterhead = field(default_factory=Letterhead)
    form: ReportForm = field(default_factory=ReportForm)
    images: tuple[ReportImage, ...] = ()
    lesions: tuple[Lesion, ...] = ()
    prior_dates: tuple[datetime.date, ...] = ()  # newest first
    passages: tuple[Passage, ...] = ()
    signature: Signature | None = None  # None: a draft
    addenda: tuple[Addendum, ...] = ()

    @property
    def modalities(self) -> tuple[Modality, ...]:
        return tuple(kind for kind in Modality if any(i.info.modality == kind for i in self.images))

    @property
    def radiology(self) -> tuple[ReportImage, ...]:
        """The images that BI-RADS applies to."""
        return tuple(image for image in self.images if image.info.modality != Modality.HISTOLOGY)

    def image(self, image_id: int) -> ReportImage:
        return next(image for image in self.images if image.id == image_id)

    def lesion_of(self, finding_id: int) -> Lesion | None:
        return next((x for x in self.lesions if any(f.id == finding_id for f in x.findings)), None)


@dataclass(frozen=True)
class Problem:
    """Something to see before signing."""

    text: str
    blocks: bool = False
