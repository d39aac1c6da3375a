"""DICOM files for tests. Tags go by keyword, and None removes one."""

from pathlib import Path

import imagecodecs
import numpy as np
from pydicom import Dataset, FileMetaDataset, dcmwrite, uid
from pydicom.encaps import encapsulate

from workstation.domain.geometry import Orientation
from workstation.domain.image import Side
from workstation.imaging.hanging import LAYOUTS, conventional_orientation

__all__ = ["LAYOUTS"]

STUDY_UID = "2.25.1001"
LOSSLESS_SYNTAXES = (
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
)
# JPEG baseline holds eight bits only.
LOSSY_SYNTAXES = (
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLSNearLossless,
    uid.JPEG2000,
    uid.HTJ2K,
)
SYNTAXES = LOSSLESS_SYNTAXES + LOSSY_SYNTAXES
_OPPOSITE = str.maketrans("APRLHF", "PALRFH")


def breast(shape=(96, 80), bits=12):
    """A left breast as hung, on black, with a bright spot 0.3 across and 0.35 down."""
    y, x = np.meshgrid(*(np.linspace(0, 1, n, dtype=np.float32) for n in shape), indexing="ij")
    depth = np.sqrt(np.maximum(0, 1 - (x / 0.8) ** 2 - ((y - 0.5) / 0.45) ** 2))
    spot = np.exp(-((x - 0.3) ** 2 + (y - 0.35) ** 2) / 0.003)
    grain = np.random.default_rng(0).normal(0, 0.008, shape)
    shade = (depth > 0) * (0.15 + 0.4 * depth + 0.35 * spot + grain)
    return np.rint(shade * (2**bits - 1)).astype(np.uint8 if bits <= 8 else np.uint16)


def item(**tags):
    made = Dataset()
    for keyword, value in tags.items():
        if value is not None:
            setattr(made, keyword, value)
    return made


def code(value, meaning, scheme="SCT"):
    return item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)


def _identity(sop_class):
    return {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": sop_class,
        "SOPInstanceUID": uid.generate_uid(),
        "PatientName": "Test^Patient",
        "PatientID": "P1",
        "PatientBirthDate": "19700101",
        "PatientSex": "F",
        "StudyInstanceUID": STUDY_UID,
        "SeriesInstanceUID": uid.generate_uid(),
        "StudyDate": "20240115",
        "StudyTime": "093000",
        "StudyID": "1",
        "AccessionNumber": "A1",
        "ReferringPhysicianName": "",
        "SeriesNumber": 1,
        "InstanceNumber": 1,
    }


def _with_meta(made, syntax):
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = syntax
    made.file_meta.MediaStorageSOPClassUID = made.get("SOPClassUID", "2.25.1")
    made.file_meta.MediaStorageSOPInstanceUID = made.get("SOPInstanceUID", "2.25.2")
    return made


def dataset(pixels=None, syntax=uid.ExplicitVRLittleEndian, **tags):
    """An LCC mammogram. `pixels` is ([frames,] rows, columns[, 3])."""
    pixels = breast() if pixels is None else pixels
    colour = pixels.ndim > 2 and pixels.shape[-1] == 3
    frames = pixels.reshape(-1, *pixels.shape[-3 if colour else -2 :])
    twelve = pixels.dtype == np.uint16 and pixels.max() < 4096
    bits = tags.get("BitsStored") or (12 if twelve else 8 * pixels.itemsize)
    defaults = _identity(uid.DigitalMammographyXRayImageStorageForPresentation) | {
        "Modality": "MG",
        "ImageLaterality": "L",
        "ViewPosition": "CC",
        "PatientOrientation": ["A", "R"],
        "ImagerPixelSpacing": [0.1, 0.1],
        "Rows": frames.shape[1],
        "Columns": frames.shape[2],
        "NumberOfFrames": len(frames) if len(frames) > 1 else None,
        "SamplesPerPixel": 3 if colour else 1,
        "PlanarConfiguration": 0 if colour else None,
        "PhotometricInterpretation": "RGB" if colour else "MONOCHROME2",
        "BitsAllocated": 8 * pixels.itemsize,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "WindowCenter": None if colour else 0 if pixels.dtype.kind == "i" else 2 ** (bits - 1),
        "WindowWidth": None if colour else 2**bits,
    }
    made = _with_meta(item(**defaults | tags), syntax)
    if "PixelData" not in tags:
        _add_pixels(made, frames, syntax, bits)
    if "PixelData" in made:
        made["PixelData"].VR = "OB" if syntax.is_compressed or pixels.itemsize == 1 else "OW"
    return made


def _add_pixels(made, frames, syntax, bits):
    if syntax.is_compressed:
        made.PixelData = encapsulate([encode(frame, syntax, bits) for frame in frames])
    else:
        order = "<" if syntax.is_little_endian else ">"
        made.PixelData = frames.astype(frames.dtype.newbyteorder(order)).tobytes()


def encode(frame, syntax, bits=12):
    """One frame's compressed bytes."""
    frame = np.ascontiguousarray(frame)
    unsigned = frame.view(f"u{frame.itemsize}") & (2**bits - 1)
    if syntax == uid.RLELossless:
        return _encode_rle(frame)
    if syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit):
        return imagecodecs.jpeg8_encode(frame, 95, bitspersample=bits)
    if syntax in uid.JPEGTransferSyntaxes:
        predictor = 1 if syntax == uid.JPEGLosslessSV1 else 6
        return imagecodecs.jpeg8_encode(
            unsigned, lossless=True, predictor=predictor, bitspersample=bits
        )
    if syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_encode(unsigned, 0 if syntax == uid.JPEGLSLossless else 1)
    if syntax in (uid.JPEG2000Lossless, uid.JPEG2000):
        lossless = syntax == uid.JPEG2000Lossless
        return imagecodecs.jpeg2k_encode(
            frame,
            0 if lossless else 60,
            codecformat="J2K",
            bitspersample=bits,
            reversible=lossless,
            numthreads=2,
        )
    return imagecodecs.htj2k_encode(frame, reversible=True)


def _encode_rle(frame):
    planes = frame.astype(frame.dtype.newbyteorder(">")).view(np.uint8)
    planes = planes.reshape(*frame.shape[:2], -1)
    segments = [imagecodecs.packbits_encode(plane.copy()) for plane in np.moveaxis(planes, -1, 0)]
    segments = [segment + b"\0" * (len(segment) % 2) for segment in segments]
    header = np.zeros(16, "<u4")
    header[0] = len(segments)
    header[1 : len(segments) + 1] = np.cumsum([64, *map(len, segments[:-1])])
    return header.tobytes() + b"".join(segments)


def save(path, made):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    dcmwrite(path, made, enforce_file_format=True)
    return path


def write_dicom(path, pixels=None, syntax=uid.ExplicitVRLittleEndian, **tags):
    return save(path, dataset(pixels, syntax, **tags))


def write_mammogram(path, side="L", view="CC", pixels=None, layout=Orientation(), **tags):
    """`pixels` as hung. They are stored in `layout`, with the Patient Orientation to match."""
    if pixels is None:
        pixels = breast()[:, :: 1 if side == "L" else -1]
    row, column = conventional_orientation(Side(side), view)[:: -1 if layout.transpose else 1]
    directions = [
        row.translate(_OPPOSITE) if layout.flip_x else row,
        column.translate(_OPPOSITE) if layout.flip_y else column,
    ]
    given = {"ImageLaterality": str(side), "ViewPosition": view, "PatientOrientation": directions}
    return write_dicom(path, layout.apply(pixels), **given | tags)


def scan_region(left, top, right, bottom, cm=0.01, **tags):
    given = {
        "RegionSpatialFormat": 1,
        "RegionDataType": 1,
        "RegionFlags": 0,
        "RegionLocationMinX0": left,
        "RegionLocationMinY0": top,
        "RegionLocationMaxX1": right,
        "RegionLocationMaxY1": bottom,
        "PhysicalUnitsXDirection": 3,
        "PhysicalUnitsYDirection": 3,
        "PhysicalDeltaX": cm,
        "PhysicalDeltaY": cm,
    }
    return item(**given | tags)


def write_ultrasound(path, pixels=None, **tags):
    """Without a scale, unless `SequenceOfUltrasoundRegions=[scan_region(...)]` gives one."""
    absent = ("ViewPosition", "PatientOrientation", "ImagerPixelSpacing")
    given = dict.fromkeys((*absent, "WindowCenter", "WindowWidth"))
    given |= {"SOPClassUID": uid.UltrasoundImageStorage, "Modality": "US"}
    return write_dicom(path, breast(bits=8) if pixels is None else pixels, **given | tags)


def write_report(path, text="No suspicious finding.", **tags):
    finding = item(
        RelationshipType="CONTAINS",
        ValueType="TEXT",
        ConceptNameCodeSequence=[code("121071", "Finding", "DCM")],
        TextValue=text,
    )
    given = _identity(uid.BasicTextSRStorage) | {
        "Modality": "SR",
        "ValueType": "CONTAINER",
        "ConceptNameCodeSequence": [code("18748-4", "Diagnostic imaging report", "LN")],
        "ContentSequence": [finding],
    }
    return save(path, _with_meta(item(**given | tags), uid.ExplicitVRLittleEndian))
