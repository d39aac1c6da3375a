"""The images that results refer to.

A PNG, or a DICOM file that cannot be referred to, is copied into the study as Secondary Capture.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydicom import Dataset

from workstation.domain.image import ImageInfo
from workstation.imaging.dicom.dataset import read_dataset, text
from workstation.imaging.dicom.facts import class_name
from workstation.imaging.files import open_image
from workstation.reports.dicom.captures import image_copy
from workstation.reports.dicom.header import (
    Origin,
    derived_uid,
    identifier,
    is_uid,
    item,
    person,
)

_MULTIFRAME = re.compile("Multi-frame|Enhanced|Breast|Whole Slide")  # classes that have frames
_TIME = re.compile(r"([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?", re.ASCII)


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    info: ImageInfo
    header: Dataset
    is_copy: bool = False

    @property
    def sop_class(self) -> str:
        return text(self.header, "SOPClassUID")

    @property
    def uid(self) -> str:
        return text(self.header, "SOPInstanceUID")

    @property
    def frame(self) -> int | None:
        """Findings lie on the first frame."""
        return 1 if self.info.frames > 1 and not self.is_copy else None

    def reference(self, whole: bool = False) -> Dataset:
        return item(
            ReferencedSOPClassUID=self.sop_class,
            ReferencedSOPInstanceUID=self.uid,
            ReferencedFrameNumber=None if whole else self.frame,
        )


def header_of(path: Path, info: ImageInfo) -> Dataset:
    return read_dataset(path) if info.is_dicom else Dataset()


def settled(origin: Origin, headers: Sequence[Dataset]) -> Origin:
    """The origin with its study's other attributes, and with a UID that is fit to be used.

    An archive files by study UID. Where the files name another patient than the database does,
    results under their UID would land in that person's record, so they get a study of their own.
    """
    own = [header for header in headers if text(header, "StudyInstanceUID") == origin.study_uid]
    strangers = {text(header, "PatientID") for header in own} - {"", origin.patient.patient_id}
    if strangers or not is_uid(origin.study_uid):
        return replace(origin, study_uid=derived_uid(origin.study_uid, origin.patient.patient_id))
    first = own[0] if own else Dataset()
    time = text(first, "StudyTime")
    inherited = {
        "StudyTime": time if _TIME.fullmatch(time) else "",
        "StudyID": identifier(text(first, "StudyID"), 16),
        "ReferringPhysicianName": person(text(first, "ReferringPhysicianName")),
    }
    return replace(origin, inherited=inherited)


def source_of(origin: Origin, path: Path, info: ImageInfo, header: Dataset) -> Source:
    uids = [text(header, name) for name in ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID")]
    in_study = text(header, "StudyInstanceUID") == origin.study_uid
    if (
        in_study
        and all(map(is_uid, uids))
        and (info.frames == 1 or _MULTIFRAME.search(class_name(header)))
    ):
        return Source(path, info, header)
    # Every export refers to the same copy, so an archive keeps it once.
    lasting = replace(origin, seed=content_hash(path), time=None)
    key = (origin.patient, info.modality, info.side, info.view)
    copy = image_copy(lasting, [open_image(path, info).decode()], info, key)
    return Source(path, info, copy, is_copy=True)


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def by_series(sources: Iterable[Source], keyword: str, whole: bool = True) -> list[Dataset]:
    """Items of a Referenced Series Sequence, each with its images under `keyword`."""
    series = defaultdict(list)
    for source in sources:
        series[text(source.header, "SeriesInstanceUID")].append(source.reference(whole))
    return [item(SeriesInstanceUID=uid, **{keyword: images}) for uid, images in series.items()]
