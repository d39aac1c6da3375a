"""A study for research, by the Basic Profile of DICOM PS3.15 with the Clean Pixel Data option.

Nothing is removed from a source file. New files are built from pixels, numbers and terms from
fixed lists, so no private tag, nested sequence, preamble, text chunk or typed word can get through.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import imagecodecs
import numpy as np
from pydicom import Dataset

from workstation.domain.errors import UnreadableError, WorkstationError
from workstation.domain.finding import Finding
from workstation.domain.image import ImageInfo, Patient
from workstation.domain.report import Lesion, Report, ReportForm, ReportImage
from workstation.imaging.dicom.dataset import items, number, text
from workstation.imaging.dicom.views import VIEW_CODES
from workstation.imaging.files import open_image
from workstation.imaging.source import Decoded
from workstation.imaging.windowing import look_up
from workstation.reports import lexicon, tables
from workstation.reports.dicom.captures import image_copy
from workstation.reports.dicom.header import Origin, coded, decimal, derived_uid, encode, fill, item
from workstation.reports.dicom.sources import header_of
from workstation.reports.pdf import Paths
from workstation.reports.research.lettering import find_text

FindAnatomy = Callable[[np.ndarray, ImageInfo], np.ndarray]

_TECHNIQUE = ("KVP", "BodyPartThickness", "CompressionForce", "ExposureInmAs", "FrameTime")
_REGION_WHOLE_NUMBERS = (
    *("RegionSpatialFormat", "RegionDataType", "RegionFlags"),
    *("RegionLocationMinX0", "RegionLocationMinY0", "RegionLocationMaxX1", "RegionLocationMaxY1"),
    *("PhysicalUnitsXDirection", "PhysicalUnitsYDirection"),
)
# Of the tables' columns, only these leave. None holds a date, a name or anything typed.
_COLUMNS = frozenset(
    {
        *("format", "notice", "patient_id", "study_uid", "synthetic", "report", "composition"),
        *("pathology", "images", "image", "sop_uid", "modality", "side", "view", "birads"),
        *("analysis", "model", "findings", "finding", "verdict", "drawn", "finding_model"),
        *("score", "malignancy", "x", "y", "outline", "size_px", "size_mm", "number", "lesion"),
        *("clock", "quadrant", "depth", "nipple_mm", "descriptors", "earlier_size_mm", "biopsy"),
    }
)
_NOT_TISSUE = re.compile("LABEL|OVERVIEW|THUMBNAIL")  # photographs of a slide


class _WithheldError(Exception):
    """Says why an image cannot be made safe."""


@dataclass(frozen=True)
class Pseudonyms:
    """They repeat between exports from one database, and mean nothing without its secret."""

    secret: str
    patient_key: int

    def uid(self, *key: object) -> str:
        return derived_uid(self.secret, self.patient_key, *key)

    def number(self, *key: object) -> int:
        return int(self.uid(*key)[-12:])


def research_files(
    report: Report, paths: Paths, pseudonyms: Pseudonyms, find_anatomy: FindAnatomy
) -> Iterator[tuple[str, bytes]]:
    """Names and contents: a folder for the study, with its images and their findings."""
    name = f"R{pseudonyms.number():012}"
    study_uid = pseudonyms.uid("study", report.study_id)
    origin = Origin(Patient(name, f"{name}^"), study_uid, None, pseudonyms.secret)
    folder, images, withheld = f"{name}-{study_uid[-8:]}", [], []
    for index, image in enumerate(report.images, 1):
        label = f"image-{index}.{'dcm' if image.info.is_dicom else 'png'}"
        try:
            content, sop_uid = _clean_file(origin, paths[image.id], image, find_anatomy)
        except _WithheldError as reason:
            withheld.append(f"{label} is withheld: {reason}.")
            sop_uid = ""
        else:
            yield f"{folder}/{label}", content
        images.append(_clean_image(image, label, sop_uid, pseudonyms))
    if len(withheld) == len(images):
        raise WorkstationError(" ".join(["No image could be de-identified.", *withheld]))
    clean = replace(
        report,
        study_uid=study_uid,
        patient=origin.patient,
        form=_clean_form(report.form),
        images=tuple(images),
        lesions=tuple(_clean_lesion(lesion, pseudonyms) for lesion in report.lesions),
    )
    yield f"{folder}/findings.csv", tables.to_csv(clean, _COLUMNS)
    yield f"{folder}/findings.json", tables.to_json(clean, _COLUMNS)
    if withheld:
        yield f"{folder}/withheld.txt", "\n".join([*withheld, ""]).encode()


def _clean_file(
    origin: Origin, path: Path, image: ReportImage, find_anatomy: FindAnatomy
) -> tuple[bytes, str]:
    info = image.info
    if info.modality is None:
        raise _WithheldError("its modality is not known, so neither is where text may be")
    try:
        header, opened = header_of(path, info), open_image(path, info)
        if _NOT_TISSUE.search(text(header, "ImageType").upper()):
            raise _WithheldError("it may show the slide's label")
        frames = [opened.decode(index) for index in range(info.frames)]
    except UnreadableError as error:
        raise _WithheldError("it cannot be read") from error
    frames = _blanked(frames, info, find_anatomy)
    if not info.is_dicom:
        if len(frames) > 1:
            raise _WithheldError("a PNG cannot hold its several frames")
        return imagecodecs.png_encode(frames[0].codes, 1), ""
    dataset = image_copy(origin, frames, info, image.id)
    fill(
        dataset,
        **{name: decimal(value) for name in _TECHNIQUE if (value := number(header, name))},
        PresentationIntentType="FOR PROCESSING" if info.for_processing else None,
        SequenceOfUltrasoundRegions=[*map(_region, items(header, "SequenceOfUltrasoundRegions"))]
        or None,
        BurnedInAnnotation="NO",
        PatientIdentityRemoved="YES",
        LongitudinalTemporalInformationModified="REMOVED",
        DeidentificationMethodCodeSequence=[
            *coded("113100", "DCM", "Basic Application Confidentiality Profile"),
            *coded("113101", "DCM", "Clean Pixel Data Option"),
        ],
    )
    return encode(dataset), dataset.SOPInstanceUID


def _blanked(frames: list[Decoded], info: ImageInfo, find_anatomy: FindAnatomy) -> list[Decoded]:
    """Black outside the anatomy, and over text that any frame shows."""
    anatomy, lettered = np.zeros((2, *info.shape), bool)
    for frame in frames:
        tone, codes = frame.tone, frame.codes
        shown = look_up(tone.table(tone.given() or tone.automatic(codes)), codes)
        anatomy |= find_anatomy(shown, info)
        lettered |= find_text(shown)
    kept = anatomy & ~lettered
    if not kept.any():
        raise _WithheldError("no tissue could be told from its surroundings")
    return [
        replace(frame, codes=frame.codes * (kept if frame.codes.ndim == 2 else kept[..., None]))
        for frame in frames
    ]


def _region(source: Dataset) -> Dataset:
    whole = {name: int(number(source, name)) for name in _REGION_WHOLE_NUMBERS}
    steps = {name: number(source, name) for name in ("PhysicalDeltaX", "PhysicalDeltaY")}
    return item(**whole, **steps)


def _clean_image(image: ReportImage, label: str, uid: str, pseudonyms: Pseudonyms) -> ReportImage:
    view = image.info.view if image.info.view in VIEW_CODES else ""
    info = replace(image.info, sop_uid=uid, view=view)
    return replace(image, info=info, label=label, findings=_renumbered(image.findings, pseudonyms))


def _renumbered(findings: tuple[Finding, ...], pseudonyms: Pseudonyms) -> tuple[Finding, ...]:
    return tuple(replace(each, id=pseudonyms.number("finding", each.id)) for each in findings)


def _clean_lesion(lesion: Lesion, pseudonyms: Pseudonyms) -> Lesion:
    key = pseudonyms.number("finding", lesion.key)
    return replace(lesion, key=key, findings=_renumbered(lesion.findings, pseudonyms))


def _clean_form(form: ReportForm) -> ReportForm:
    listed = {k: v for k, v in form.pathology.items() if v in lexicon.PATHOLOGY.get(k, ())}
    return replace(form, pathology=listed)
