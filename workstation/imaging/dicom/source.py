"""A DICOM image as a source of frames."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from workstation.domain.geometry import Grid
from workstation.imaging import jpeg2000
from workstation.imaging.dicom import content, facts
from workstation.imaging.dicom.dataset import DicomFile
from workstation.imaging.dicom.greyscale import Greyscale
from workstation.imaging.dicom.pixels import PixelData
from workstation.imaging.documents import NotAnImageError
from workstation.imaging.source import Decoded, Source, grey_if_neutral


class DicomSource(Source):
    def __init__(self, path: Path) -> None:
        file = DicomFile.open(path)
        self._header = file.header
        if content.is_document(file.header):
            document = content.describe(file.header)
            raise NotAnImageError(f"{document.kind}: not an image to read", document)
        facts.check_modality(file.header)
        self._pixels = PixelData(file)
        layout = self._pixels.layout
        # A codec returns the stored bits alone, wherever High Bit puts them in a native cell.
        is_coded = self._pixels.compressed and "RLE" not in file.syntax.name
        self._layout = replace(layout, shift=0) if is_coded else layout
        self.info = facts.image_info(file.header, layout.shape, layout.frames)
        self.frame_ms = facts.frame_ms(file.header) if layout.frames > 1 else None

    def stored(self, frame: int) -> np.ndarray:
        samples = self._pixels.frame(frame)
        return samples if samples.ndim == 3 else self._greyscale(frame).stored(samples)

    def decode(self, frame: int) -> Decoded:
        samples = self._pixels.frame(frame)
        if samples.ndim == 3:
            return Decoded.plain(grey_if_neutral(samples))
        greyscale = self._greyscale(frame)
        return Decoded(greyscale.codes(samples), greyscale.tone, Grid.over(self.info.shape))

    def decode_reduced(self, frame: int, longest: int) -> Decoded | None:
        layout = self._layout
        halvings = int(math.log2(max(layout.shape) / longest))
        if halvings < 1 or not self._pixels.is_jpeg2000 or "MONO" not in layout.photometric:
            return None
        greyscale, data = self._greyscale(frame), self._pixels.codestream(frame)
        header = self._pixels.jpeg2000_header(data)
        halvings = min(halvings, header.levels)
        if not halvings or header.signed != layout.signed or not greyscale.survives_averaging:
            return None
        samples = jpeg2000.decode_reduced(data, halvings)
        span = 2**layout.bits
        lowest = -span // 2 if layout.signed else 0
        # The wavelet overshoots a little at edges; more than that is junk above High Bit.
        if samples is None or samples.max() > lowest + 1.5 * span:
            return None
        step, (rows, columns) = 2**halvings, samples.shape
        grid = Grid((rows, columns), -step / 2, -step / 2, columns * step, rows * step)
        codes = greyscale.codes(samples.clip(lowest, lowest + span - 1))
        return Decoded(codes, greyscale.tone, grid)

    def _greyscale(self, frame: int) -> Greyscale:
        return Greyscale(self._header, self._layout, frame)
