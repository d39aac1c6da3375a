"""The way in: a path to facts and pixels. The content decides the format, never the name."""

import os
from pathlib import Path
from typing import TypeAlias

import numpy as np

from workstation.domain.errors import UnreadableError
from workstation.domain.geometry import Grid
from workstation.domain.image import ImageInfo, Modality, Picture
from workstation.imaging import rasters
from workstation.imaging.documents import NotAnImageError
from workstation.imaging.formats import Format, format_of
from workstation.imaging.image import Image
from workstation.imaging.limits import readable
from workstation.imaging.reduction import fit, regrid
from workstation.imaging.resample import resize_to
from workstation.imaging.source import Decoded, Source
from workstation.imaging.windowing import look_up

PathLike: TypeAlias = str | os.PathLike[str]

PICTURE_PIXELS = 1024  # about 0.3 mm a pixel on a full-field detector
_REDUCED_FROM = 1600


def read_info(path: PathLike) -> ImageInfo:
    return _open(Path(path)).info


def open_image(path: PathLike, info: ImageInfo | None = None) -> Image:
    """`info` carries the reader's corrections."""
    source = _open(Path(path))
    if info and info.shape != source.info.shape:
        raise UnreadableError("The file no longer holds the image that was recorded for it")
    return Image(source, info or source.info)


def stored_pixels(path: PathLike, frame: int = 0) -> np.ndarray:
    """A frame's values as stored, colour as RGB."""
    with readable("the pixel data"):
        return _open(Path(path)).stored(frame)


def load_picture(path: PathLike, info: ImageInfo | None = None, frame: int = 0) -> Picture:
    """What a model sees. A large mammogram comes reduced."""
    image = open_image(path, info)
    whole = image.info.modality in (Modality.US, Modality.HISTOLOGY)
    if whole or max(image.info.shape) <= _REDUCED_FROM:
        return Picture(_shown(image.decode(frame), image.info), image.info)
    decoded = image.decode(frame, PICTURE_PIXELS)
    maybe_histology = decoded.codes.ndim == 3 and image.info.modality is None
    return Picture(
        _shown(decoded, image.info, None if maybe_histology else PICTURE_PIXELS), image.info
    )


def render(
    path: PathLike, info: ImageInfo | None = None, frame: int = 0, longest: int | None = None
) -> np.ndarray:
    """Eight bits, hung and windowed as the viewer first shows it; reduced to `longest` if given."""
    image = open_image(path, info)
    shown = _shown(image.decode(frame, longest), image.info, longest)
    return np.ascontiguousarray(image.info.hanging.apply(shown))


def _shown(decoded: Decoded, info: ImageInfo, longest: int | None = None) -> np.ndarray:
    with readable("the pixel data"):
        target = Grid.over(info.shape, fit(info.shape, longest or max(info.shape)))
        if decoded.grid == Grid.over(info.shape):
            codes = resize_to(decoded.codes, target.shape)
        else:
            codes = regrid(decoded.codes, decoded.grid, target)
        tone = decoded.tone
        return look_up(tone.table(tone.given() or tone.automatic(codes)), codes)


def _open(path: Path) -> Source:
    match found := format_of(path):
        case Format.DICOM:
            from workstation.imaging.dicom.source import DicomSource  # pydicom is slow to import

            with readable("the DICOM header"):
                return DicomSource(path)
        case Format.ZIP:
            raise NotAnImageError("This is a zip archive, not one image")
        case None:
            raise NotAnImageError("This is not a DICOM, PNG, JPEG, TIFF, PGM or BMP image")
    with readable(f"the {found.name} header"):
        return rasters.open_raster(path, found)
