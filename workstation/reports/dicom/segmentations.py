"""Segmentations: outlines as binary segments, and the heat map as a fractional one.

Each lies on its source's pixels one to one, and so needs no Frame of Reference.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydicom import Dataset, uid

from workstation import NOTICE
from workstation.domain.analysis import SegmentMap
from workstation.domain.geometry import Grid, Outline
from workstation.imaging.regions import fill as fill_outline
from workstation.reports.dicom.header import Origin, coded, fill, item, line
from workstation.reports.dicom.sources import Source, by_series
from workstation.reports.pictures import heat_on

_YELLOW = (57400, 32400, 54400)  # CIELab, as DICOM scales it


@dataclass(frozen=True)
class Segment:
    label: str
    method: str  # AUTOMATIC, SEMIAUTOMATIC or MANUAL
    model: str = ""


def outlines(
    origin: Origin, source: Source, segments: Sequence[tuple[Segment, Outline]], title: str
) -> Dataset:
    masks = np.zeros((len(segments), *source.info.shape), bool)
    for mask, (_, outline) in zip(masks, segments, strict=True):
        corners = np.add(outline.bounds, (0, 0, 2, 2)).reshape(2, 2)
        (left, top), (right, bottom) = np.clip(corners, 0, mask.shape[::-1]).astype(int)
        box = mask[top:bottom, left:right]
        if box.size:
            box[:] = fill_outline(outline, Grid(box.shape, left - 0.5, top - 0.5, *box.shape[::-1]))
    dataset = origin.start(uid.SegmentationStorage, "SEG", (902, title), source.uid)
    _describe(dataset, source, [segment for segment, _ in segments], bits=1)
    dataset.add_new("PixelData", "OB", np.packbits(masks, bitorder="little").tobytes())
    return fill(dataset, SegmentationType="BINARY", ContentLabel="FINDINGS")


def heat_map(origin: Origin, source: Source, segments: SegmentMap, model: str) -> Dataset:
    pixels = heat_on(segments, Grid.over(source.info.shape)).tobytes()
    key = (source.uid, model, zlib.crc32(pixels))  # it changes if the image is analysed again
    dataset = origin.start(uid.SegmentationStorage, "SEG", (903, "Algorithm's heat map"), key)
    _describe(dataset, source, [Segment("Suspicion", "AUTOMATIC", model)], bits=8)
    dataset.add_new("PixelData", "OB", pixels)
    return fill(
        dataset,
        SegmentationType="FRACTIONAL",
        SegmentationFractionalType="PROBABILITY",
        MaximumFractionalValue=255,
        ContentLabel="HEAT_MAP",
    )


def _describe(dataset: Dataset, source: Source, segments: Sequence[Segment], bits: int) -> None:
    info = source.info
    organisation = {"DimensionOrganizationUID": dataset.SeriesInstanceUID + ".1"}
    fill(
        dataset,
        ImageType=["DERIVED", "PRIMARY"],
        ContentDescription=NOTICE,
        ContentCreatorName="",
        ImageLaterality=info.side and str(info.side),
        PatientOrientation=info.directions.split("\\") if info.directions else "",
        Rows=info.shape[0],
        Columns=info.shape[1],
        NumberOfFrames=len(segments),
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        PixelRepresentation=0,
        BitsAllocated=bits,
        BitsStored=bits,
        HighBit=bits - 1,
        LossyImageCompression="01" if info.lossy else "00",
        SegmentSequence=[_segment(number, each) for number, each in enumerate(segments, 1)],
        ReferencedSeriesSequence=by_series([source], "ReferencedInstanceSequence"),
        DimensionOrganizationSequence=[item(**organisation)],
        DimensionIndexSequence=[
            item(
                DimensionIndexPointer="ReferencedSegmentNumber",
                FunctionalGroupPointer="SegmentIdentificationSequence",
                **organisation,
            )
        ],
        SharedFunctionalGroupsSequence=[item()],
        PerFrameFunctionalGroupsSequence=[_frame(n + 1, source) for n in range(len(segments))],
    )


def _segment(number: int, segment: Segment) -> Dataset:
    return item(
        SegmentNumber=number,
        SegmentLabel=line(segment.label),
        SegmentAlgorithmType=segment.method,
        SegmentAlgorithmName=None if segment.method == "MANUAL" else line(segment.model) or "model",
        SegmentedPropertyCategoryCodeSequence=coded(
            "49755003", "SCT", "Morphologically Abnormal Structure"
        ),
        SegmentedPropertyTypeCodeSequence=coded("52988006", "SCT", "Lesion"),
        AnatomicRegionSequence=coded("76752008", "SCT", "Breast"),
        RecommendedDisplayCIELabValue=list(_YELLOW),
    )


def _frame(number: int, source: Source) -> Dataset:
    image = fill(
        source.reference(),
        PurposeOfReferenceCodeSequence=coded(
            "121322", "DCM", "Source image for image processing operation"
        ),
        SpatialLocationsPreserved="YES",
    )
    derivation = item(
        SourceImageSequence=[image], DerivationCodeSequence=coded("113076", "DCM", "Segmentation")
    )
    return item(
        DerivationImageSequence=[derivation],
        FrameContentSequence=[item(DimensionIndexValues=number)],
        SegmentIdentificationSequence=[item(ReferencedSegmentNumber=number)],
    )
