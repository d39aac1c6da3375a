"""The generated studies of `workstation demo`, as DICOM files that say they are synthetic."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydicom import FileMetaDataset, uid

from workstation.domain.image import Side
from workstation.imaging.dicom.views import VIEW_CODES
from workstation.imaging.hanging import conventional_orientation
from workstation.imaging.phantoms.histology import histology
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.imaging.phantoms.texture import Phantom
from workstation.imaging.phantoms.ultrasound import SCAN, ultrasound
from workstation.reports.dicom.header import coded, derived_uid, fill, item

_VIEW_MEANINGS = {"CC": "cranio-caudal", "MLO": "medio-lateral oblique"}


@dataclass(frozen=True)
class _Study:
    number: int
    patient: int
    name: str
    date: str
    description: str

    def uid(self, *parts: str) -> str:
        """The same on every run, so that importing the demo twice adds nothing."""
        return derived_uid("demo", self.number, *parts)


_CURRENT = _Study(1, 1, "Mass", "20250312", "Synthetic screening, with a mass")
_PRIOR = _Study(2, 1, "Mass", "20230308", "Synthetic screening, prior")
_NORMAL = _Study(3, 2, "Normal", "20250311", "Synthetic screening, normal")
_ULTRASOUND = _Study(4, 3, "Ultrasound", "20250310", "Synthetic breast ultrasound")
_HISTOLOGY = _Study(5, 4, "Histology", "20250307", "Synthetic core biopsy, H&E")
# The seed of the tissue, its density, and the diameter of the left breast's mass in millimetres.
_SCREENINGS = {_CURRENT: (1, 0.45, 17.0), _PRIOR: (1, 0.5, 7.0), _NORMAL: (2, 0.35, 0.0)}


def write_demo(folder: Path) -> list[Path]:
    """Writes five studies, the one with the mass first, and returns their files."""
    folder.mkdir(parents=True, exist_ok=True)
    jobs = [
        partial(_write_mammogram, folder, study, side, view)
        for study in _SCREENINGS
        for view in _VIEW_MEANINGS
        for side in Side
    ]
    with ThreadPoolExecutor(4) as pool:
        others = [partial(_write_ultrasound, folder), partial(_write_histology, folder)]
        return list(pool.map(lambda job: job(), jobs + others))


def _write_mammogram(folder: Path, study: _Study, side: Side, view: str) -> Path:
    seed, density, mass = _SCREENINGS[study]
    phantom = mammogram(side, view, seed=seed, mass=mass * (side is Side.LEFT), density=density)
    (view_code,) = coded(VIEW_CODES[view][0], "SCT", _VIEW_MEANINGS[view])
    tags = {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
        "Modality": "MG",
        "PresentationIntentType": "FOR PRESENTATION",
        "ImageLaterality": side.value,
        "ViewPosition": view,
        "ViewCodeSequence": [fill(view_code, ViewModifierCodeSequence=[])],
        "AnatomicRegionSequence": coded("76752008", "SCT", "Breast"),
        "OrganExposed": "BREAST",
        "PatientOrientation": list(conventional_orientation(side, view) or ()),
        "PositionerType": "MAMMOGRAPHIC",
        "DetectorType": "",
        "ImagerPixelSpacing": [f"{phantom.pixel_mm:.6f}"] * 2,
        "PixelIntensityRelationship": "LOG",
        "PixelIntensityRelationshipSign": -1,
        "RescaleIntercept": 0,
        "RescaleSlope": 1,
        "RescaleType": "US",
        "PresentationLUTShape": "IDENTITY",
        "PixelPaddingValue": 0,
        "WindowCenter": [1700, 1600, 2048],
        "WindowWidth": [3100, 2200, 4096],
        "WindowCenterWidthExplanation": ["Normal", "Harder", "Softer"],
        "BurnedInAnnotation": "NO",
        "AcquisitionContextSequence": [],
    }
    return _write(folder, study, side + view, phantom, tags)


def _write_ultrasound(folder: Path) -> Path:
    phantom = ultrasound()
    left, top, right, bottom = SCAN
    region = item(
        RegionSpatialFormat=1,
        RegionDataType=1,
        RegionFlags=2,
        RegionLocationMinX0=left,
        RegionLocationMinY0=top,
        RegionLocationMaxX1=right - 1,
        RegionLocationMaxY1=bottom - 1,
        PhysicalUnitsXDirection=3,
        PhysicalUnitsYDirection=3,
        PhysicalDeltaX=phantom.pixel_mm / 10,
        PhysicalDeltaY=phantom.pixel_mm / 10,
    )
    tags = {
        "SOPClassUID": uid.UltrasoundImageStorage,
        "Modality": "US",
        "Laterality": "L",
        "SequenceOfUltrasoundRegions": [region],
    }
    return _write(folder, _ULTRASOUND, "US", phantom, tags)


def _write_histology(folder: Path) -> Path:
    phantom = histology()
    tags = {
        "SOPClassUID": uid.VLMicroscopicImageStorage,
        "Modality": "GM",
        "Laterality": "L",
        "PlanarConfiguration": 0,
        "PixelSpacing": [phantom.pixel_mm] * 2,
        "AcquisitionContextSequence": [],
    }
    return _write(folder, _HISTOLOGY, "HE", phantom, tags)


def _write(folder: Path, study: _Study, name: str, phantom: Phantom, tags: dict[str, Any]) -> Path:
    pixels = phantom.pixels
    bits = 12 if pixels.itemsize == 2 else 8
    dataset = item(
        ImageType=["DERIVED", "SECONDARY", ""],
        SOPInstanceUID=study.uid(name),
        StudyInstanceUID=study.uid(),
        SeriesInstanceUID=study.uid("series"),
        PatientName=f"SYNTHETIC^{study.name}",
        PatientID=f"DEMO-{study.patient}",
        PatientBirthDate="19700101",
        PatientSex="F",
        StudyDate=study.date,
        StudyTime="090000",
        StudyID=str(study.number),
        AccessionNumber=f"DEMO{study.number:04}",
        StudyDescription=study.description,
        ReferringPhysicianName="",
        Manufacturer="",
        SeriesNumber=1,
        InstanceNumber=1,
        BodyPartExamined="BREAST",
        PatientOrientation="",
        ImageComments="Generated by a program. Not a patient.",
        LossyImageCompression="00",
        Rows=pixels.shape[0],
        Columns=pixels.shape[1],
        SamplesPerPixel=3 if pixels.ndim == 3 else 1,
        PhotometricInterpretation="RGB" if pixels.ndim == 3 else "MONOCHROME2",
        BitsAllocated=8 * pixels.itemsize,
        BitsStored=bits,
        HighBit=bits - 1,
        PixelRepresentation=0,
        PixelData=pixels.tobytes(),
    )
    fill(dataset, **tags)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    path = folder / f"synthetic-{study.number}-{name}.dcm"
    dataset.save_as(path, enforce_file_format=True)
    return path
