"""Clears an image's pixels of burnt-in text."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset

from workstation.domain.errors import UnreadableError
from workstation.domain.image import ImageInfo
from workstation.imaging.dicom.dataset import text
from workstation.imaging.files import open_image
from workstation.imaging.source import Decoded
from workstation.imaging.windowing import look_up
from workstation.reports.dicom.captures import default_window
from workstation.reports.dicom.sources import header_of
from workstation.reports.research.lettering import find_text

FindAnatomy = Callable[[np.ndarray, ImageInfo], np.ndarray]

_NOT_TISSUE = re.compile("LABEL|OVERVIEW|THUMBNAIL")  # photographs of a slide


class WithheldError(Exception):
    """Says why an image cannot be made safe."""


def cleaned(
    path: Path, info: ImageInfo, find_anatomy: FindAnatomy
) -> tuple[Dataset, list[Decoded], np.ndarray]:
    """The header; the frames, black over text and outside the anatomy; and where text was."""
    header, frames = _read(path, info)
    anatomy, lettered = np.zeros((2, *info.shape), bool)
    for frame in frames:
        shown = look_up(frame.tone.table(default_window(frame)), frame.codes)
        anatomy |= find_anatomy(shown, info)
        lettered |= find_text(shown)
    kept = anatomy & ~lettered
    if not kept.any():
        raise WithheldError("no tissue could be told from its surroundings")
    blanked = [
        replace(frame, codes=frame.codes * (kept if frame.codes.ndim == 2 else kept[..., None]))
        for frame in frames
    ]
    return header, blanked, lettered


def _read(path: Path, info: ImageInfo) -> tuple[Dataset, list[Decoded]]:
    if info.modality is None:
        raise WithheldError("its modality is not known. Give it, and export again")
    if info.frames > 1 and not info.is_dicom:
        raise WithheldError("a PNG cannot hold its several frames")
    try:
        header, image = header_of(path, info), open_image(path, info)
        if _NOT_TISSUE.search(text(header, "ImageType").upper()):
            raise WithheldError("it may show the slide's label")
        return header, [image.decode(index) for index in range(info.frames)]
    except UnreadableError as error:
        raise WithheldError("it cannot be read") from error
