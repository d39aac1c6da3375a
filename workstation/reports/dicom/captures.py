"""Secondary Capture images and the Encapsulated PDF."""

from collections.abc import Sequence

import numpy as np
from pydicom import Dataset, uid

from workstation.domain.image import ImageInfo, Modality
from workstation.imaging.dicom.views import VIEW_CODES
from workstation.imaging.source import Decoded
from workstation.imaging.windowing import Window
from workstation.reports.dicom.header import Origin, coded, decimal, fill, item

_MODALITIES = {Modality.MG: "MG", Modality.US: "US", Modality.HISTOLOGY: "GM", None: "OT"}


def key_image(origin: Origin, rgb: np.ndarray, info: ImageInfo, key: object) -> Dataset:
    dataset = origin.start(uid.SecondaryCaptureImageStorage, "OT", (904, "Key image"), key)
    return _describe(_add_pixels(dataset, [rgb]), info)


def image_copy(origin: Origin, frames: Sequence[Decoded], info: ImageInfo, key: object) -> Dataset:
    """An image's frames in their stored layout and depth, shown as the viewer shows them."""
    first = max((frame.codes for frame in frames), key=np.ndim)
    dataset = origin.start(
        _capture_class(first, len(frames)), _MODALITIES[info.modality], (900, "Image"), key
    )
    _describe(_add_pixels(dataset, [frame.codes for frame in frames]), info)
    spacing = None if info.regions else info.spacing
    fill(
        dataset,
        PatientOrientation=info.directions.split("\\") if info.directions else "",
        ViewPosition=info.view if info.view in VIEW_CODES else None,
        PixelSpacing=spacing and [decimal(spacing.y_mm), decimal(spacing.x_mm)],
        LossyImageCompression="01" if info.lossy else None,
    )
    if first.ndim == 2:
        _add_display(dataset, frames[0])
    if len(frames) > 1:
        fill(
            dataset,
            NumberOfFrames=len(frames),
            FrameIncrementPointer="PageNumberVector",
            PageNumberVector=list(range(1, len(frames) + 1)),
            BurnedInAnnotation="YES",  # required here, and it may be so
        )
        if first.ndim == 2:
            scale = {"RescaleIntercept": 0, "RescaleSlope": 1, "RescaleType": "US"}
            fill(dataset, PresentationLUTShape="IDENTITY", **scale)
    return dataset


def encapsulated_pdf(origin: Origin, pdf: bytes, title: str, signed: bool) -> Dataset:
    dataset = origin.start(uid.EncapsulatedPDFStorage, "DOC", (905, title))
    return fill(
        dataset,
        ConversionType="WSD",
        AcquisitionDateTime="",
        BurnedInAnnotation="YES",
        DocumentTitle=title,
        ConceptNameCodeSequence=coded("18748-4", "LN", "Diagnostic Imaging Report"),
        VerificationFlag="VERIFIED" if signed else "UNVERIFIED",
        MIMETypeOfEncapsulatedDocument="application/pdf",
        EncapsulatedDocument=pdf,
        EncapsulatedDocumentLength=len(pdf),
    )


def _capture_class(pixels: np.ndarray, frames: int) -> str:
    if frames == 1:
        return uid.SecondaryCaptureImageStorage
    if pixels.ndim == 3:
        return uid.MultiFrameTrueColorSecondaryCaptureImageStorage
    if pixels.itemsize == 1:
        return uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage
    return uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage


def _describe(dataset: Dataset, info: ImageInfo) -> Dataset:
    return fill(
        dataset,
        ImageType=["DERIVED", "SECONDARY"],
        ConversionType="WSD",
        PatientOrientation="",
        BodyPartExamined="BREAST",
        Laterality=str(info.side or ""),
    )


def _add_pixels(dataset: Dataset, frames: Sequence[np.ndarray]) -> Dataset:
    # A colour cine's grey frames are decoded as grey.
    colour = any(frame.ndim == 3 for frame in frames)
    whole = [np.dstack([frame] * 3) if colour and frame.ndim == 2 else frame for frame in frames]
    bits = 8 * whole[0].itemsize
    fill(
        dataset,
        Rows=whole[0].shape[0],
        Columns=whole[0].shape[1],
        SamplesPerPixel=3 if colour else 1,
        PhotometricInterpretation="RGB" if colour else "MONOCHROME2",
        PlanarConfiguration=0 if colour else None,
        BitsAllocated=bits,
        BitsStored=bits,
        HighBit=bits - 1,
        PixelRepresentation=0,
    )
    pixels = b"".join(frame.tobytes() for frame in whole)
    dataset.add_new("PixelData", "OB" if bits == 8 else "OW", pixels)
    return dataset


def _add_display(dataset: Dataset, frame: Decoded) -> None:
    """A window, or a table where no window gives the same picture."""
    shades = frame.tone.table(default_window(frame))[: len(frame.tone.values)]
    low = max(0, int(np.argmax(shades > shades[0])) - 1)
    high = max(low + 1, int(np.argmax(shades == shades[-1])))
    ramp = np.interp(np.arange(len(shades)), (low, high), (0, 255))
    if np.abs(ramp - shades).max() <= 1.5:
        fill(dataset, WindowCenter=decimal((low + high + 1) / 2), WindowWidth=high - low + 1)
        return
    dataset.VOILUTSequence = [lookup_table(0, shades.astype(int) * 257)]


def default_window(frame: Decoded) -> Window:
    return frame.tone.given() or frame.tone.automatic(frame.codes)


def lookup_table(first: int, entries: np.ndarray) -> Dataset:
    """An item of a LUT sequence, with 16 bits an entry."""
    table = item()
    table.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(entries) % 65536, first, 16])
    table.add_new("LUTData", "OW", entries.astype("<u2").tobytes())
    return table
