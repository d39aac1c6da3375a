"""A study for research, by the Basic Profile of DICOM PS3.15 with the Clean Pixel Data option.

Nothing is removed from a source file. New files are built from pixels, numbers and terms from
fixed lists, so no private tag, nested sequence, preamble, text chunk or typed word can get through.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import imagecodecs
from pydicom import Dataset

from workstation.domain.errors import WorkstationError
from workstation.domain.finding import Finding
from workstation.domain.geometry import Grid
from workstation.domain.image import Patient
from workstation.domain.report import Lesion, Report, ReportForm, ReportImage
from workstation.imaging.dicom.dataset import items, number
from workstation.imaging.dicom.views import VIEW_CODES
from workstation.imaging.regions import fill as fill_outline
from workstation.imaging.source import Decoded
from workstation.reports import lexicon, tables
from workstation.reports.dicom.captures import image_copy
from workstation.reports.dicom.header import Origin, coded, decimal, derived_uid, encode, fill, item
from workstation.reports.pdf import Paths
from workstation.reports.research.blanking import FindAnatomy, WithheldError, cleaned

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
    folder, images = f"{name}-{study_uid[-8:]}", []
    remarks, written = [], 0
    for index, image in enumerate(report.images, 1):
        label, uid = f"image-{index}.{'dcm' if image.info.is_dicom else 'png'}", ""
        try:
            header, frames, lettered = cleaned(paths[image.id], image.info, find_anatomy)
        except WithheldError as reason:
            remarks.append(f"{label} is withheld: {reason}.")
        else:
            if image.info.is_dicom:
                dataset = _dicom_file(origin, header, frames, image)
                content, uid = encode(dataset), dataset.SOPInstanceUID
            else:
                content = imagecodecs.png_encode(frames[0].codes, 1)
            written += 1
            yield f"{folder}/{label}", content
            grid = Grid.over(image.info.shape)
            if any(lettered[fill_outline(each.outline, grid)].any() for each in image.findings):
                remarks.append(f"{label}: what looked like text was blanked over a finding.")
        images.append(_clean_image(image, label, uid, pseudonyms))
    if not written:
        raise WorkstationError(" ".join(["No image could be de-identified.", *remarks]))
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
    if remarks:
        yield f"{folder}/remarks.txt", "\n".join([*remarks, ""]).encode()


def _dicom_file(
    origin: Origin, header: Dataset, frames: list[Decoded], image: ReportImage
) -> Dataset:
    info = image.info
    dataset = image_copy(origin, frames, info, image.id)
    return fill(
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
