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
from workstation.imaging.files import open_image
from workstation.imaging.windowing import Function, Window
from workstation.reports.dicom.captures import default_window, lookup_table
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
    return _add_greyscale(dataset, source) if grey else fill(dataset, ICCProfile=_srgb())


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


def _add_greyscale(dataset: Dataset, source: Source) -> Dataset:
    """A presentation state replaces all of the image's greyscale, so it must repeat it."""
    if source.is_copy:
        names = ("WindowCenter", "WindowWidth", "VOILUTSequence")
        voi = item(**{name: source.header.get(name) for name in names})
        return fill(dataset, SoftcopyVOILUTSequence=[voi], PresentationLUTShape="IDENTITY")
    rescale = for_frame(source.header, "PixelValueTransformationSequence")
    if tables := items(source.header, "ModalityLUTSequence"):
        data, first = tables[0].LUTData, int(numbers(tables[0], "LUTDescriptor")[1])
        entries = np.frombuffer(data, "<u2") if isinstance(data, bytes) else np.array(data)
        dataset.ModalityLUTSequence = [fill(lookup_table(first, entries), ModalityLUTType="US")]
    elif slope := number(rescale, "RescaleSlope"):
        intercept = decimal(number(rescale, "RescaleIntercept"))
        fill(dataset, RescaleSlope=decimal(slope), RescaleIntercept=intercept, RescaleType="US")
    frame = open_image(source.path, source.info).decode(0, longest=512)
    return fill(
        dataset,
        SoftcopyVOILUTSequence=[_voi(default_window(frame))],
        PresentationLUTShape="INVERSE" if frame.tone.negative else "IDENTITY",
    )


def _voi(window: Window) -> Dataset:
    if window.curve is not None:
        first = round(window.center - window.width / 2)
        return item(VOILUTSequence=[lookup_table(first, np.rint(window.curve.clip(0, 1) * 65535))])
    exact = window.function is Function.LINEAR_EXACT  # few viewers know it, so say it as LINEAR
    return item(
        WindowCenter=decimal(window.center + 0.5 * exact),
        WindowWidth=decimal(max(1, window.width + exact)),
        VOILUTFunction="SIGMOID" if window.function is Function.SIGMOID else None,
    )


@cache
def _srgb() -> bytes:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
