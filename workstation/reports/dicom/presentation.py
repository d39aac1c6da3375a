"""A presentation state: the image hung and windowed, with its findings drawn on it."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import ImageCms
from pydicom import Dataset, uid

from workstation import NOTICE
from workstation.domain.geometry import Orientation
from workstation.domain.image import ImageInfo
from workstation.imaging.dicom.dataset import for_frame, items, number, numbers, text
from workstation.reports.dicom.coordinates import polyline
from workstation.reports.dicom.header import Origin, decimal, fill, item, line
from workstation.reports.dicom.sources import Source, by_series
from workstation.reports.pictures import Mark

_LAYER = "FINDINGS"


def presentation_state(
    origin: Origin, source: Source, marks: Sequence[Mark], title: str
) -> Dataset:
    """Greyscale (GSPS), or its colour counterpart for a colour image."""
    grey = text(source.header, "PhotometricInterpretation").startswith("MONOCHROME")
    sop_class = (
        uid.GrayscaleSoftcopyPresentationStateStorage
        if grey
        else uid.ColorSoftcopyPresentationStateStorage
    )
    dataset = origin.start(sop_class, "PR", (906, title), source.uid)
    rotation, flipped = _turn(source.info.hanging)
    fill(
        dataset,
        PresentationCreationDate=dataset.pop("ContentDate").value,
        PresentationCreationTime=dataset.pop("ContentTime").value,
        ContentLabel=_LAYER,
        ContentDescription=NOTICE,
        ContentCreatorName="",
        BodyPartExamined="BREAST",
        Laterality=str(source.info.side or ""),
        ReferencedSeriesSequence=by_series([source], "ReferencedImageSequence", whole=False),
        ImageRotation=rotation,
        ImageHorizontalFlip="Y" if flipped else "N",
        DisplayedAreaSelectionSequence=[_whole_image(source.info)],
        GraphicLayerSequence=[item(GraphicLayer=_LAYER, GraphicLayerOrder=1)],
        GraphicAnnotationSequence=[_annotation(source, mark) for mark in marks],
    )
    return _add_greyscale(dataset, source.header) if grey else fill(dataset, ICCProfile=_srgb())


def _turn(hanging: Orientation) -> tuple[int, bool]:
    """DICOM rotates clockwise, then flips left to right."""
    if hanging.transpose:
        return (270, hanging.flip_x) if hanging.flip_y else (90, not hanging.flip_x)
    return (180, not hanging.flip_x) if hanging.flip_y else (0, hanging.flip_x)


def _whole_image(info: ImageInfo) -> Dataset:
    """Its corners are those of the hung picture, counted in stored pixels from 1."""
    rows, columns = hung = info.hanging.shape(info.shape)
    first, last = info.hanging.inverse().move([(0, 0), (columns - 1, rows - 1)], hung) + 1
    spacing = info.spacing
    aspect = [1000, round(1000 * spacing.x_mm / spacing.y_mm)] if spacing else [1, 1]
    return item(
        DisplayedAreaTopLeftHandCorner=first.astype(int).tolist(),
        DisplayedAreaBottomRightHandCorner=last.astype(int).tolist(),
        PresentationSizeMode="SCALE TO FIT",
        PresentationPixelAspectRatio=aspect,
    )


def _annotation(source: Source, mark: Mark) -> Dataset:
    lines = [polyline((ring,), source.info.shape) for ring in mark.outline.rings]
    label = item(
        UnformattedTextValue=line(mark.label),
        AnchorPointAnnotationUnits="PIXEL",
        AnchorPoint=lines[0][0].tolist(),
        AnchorPointVisibility="N",
    )
    return item(
        ReferencedImageSequence=[source.reference()],
        GraphicLayer=_LAYER,
        TextObjectSequence=[label],
        GraphicObjectSequence=[
            item(
                GraphicAnnotationUnits="PIXEL",
                GraphicDimensions=2,
                NumberOfGraphicPoints=len(points),
                GraphicData=points.ravel().tolist(),
                GraphicType="POLYLINE",
                GraphicFilled="N",
            )
            for points in lines
        ],
    )


def _add_greyscale(dataset: Dataset, header: Dataset) -> Dataset:
    """A presentation state replaces all of the image's greyscale, so it must repeat it."""
    rescale = for_frame(header, "PixelValueTransformationSequence")
    if tables := items(header, "ModalityLUTSequence"):
        dataset.ModalityLUTSequence = [fill(_table(tables[0]), ModalityLUTType="US")]
    elif slope := number(rescale, "RescaleSlope"):
        intercept = decimal(number(rescale, "RescaleIntercept"))
        fill(dataset, RescaleSlope=decimal(slope), RescaleIntercept=intercept, RescaleType="US")
    voi = _voi(for_frame(header, "FrameVOILUTSequence"))
    negative = text(header, "PhotometricInterpretation") == "MONOCHROME1"
    return fill(
        dataset,
        SoftcopyVOILUTSequence=[voi] if voi else None,
        PresentationLUTShape="INVERSE" if negative else "IDENTITY",
    )


def _voi(header: Dataset) -> Dataset | None:
    if tables := items(header, "VOILUTSequence"):
        return item(VOILUTSequence=[_table(tables[0])])
    function, width = text(header, "VOILUTFunction"), number(header, "WindowWidth")
    if width < 1 or not numbers(header, "WindowCenter"):
        return None
    return item(
        WindowCenter=decimal(number(header, "WindowCenter")),
        WindowWidth=decimal(width),
        VOILUTFunction=function if function in ("SIGMOID", "LINEAR_EXACT") else None,
    )


def _table(source: Dataset) -> Dataset:
    entries, first, bits = (int(value) for value in numbers(source, "LUTDescriptor"))
    data = source.LUTData
    table = item()
    table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [entries, first, bits])
    packed = data if isinstance(data, bytes) else np.array(data, "<u2").tobytes()
    table.add_new("LUTData", "OW", packed)
    return table


@cache
def _srgb() -> bytes:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
