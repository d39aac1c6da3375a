"""The greyscale pipeline of a DICOM frame: sign, modality LUT, padding, VOI and polarity."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np
from pydicom.dataset import Dataset

from workstation.imaging.dicom.dataset import for_frame, items, number, numbers, text, values
from workstation.imaging.dicom.pixels import Layout
from workstation.imaging.windowing import Function, Tone, Window


class Greyscale:
    """How one frame's samples become codes, and what those codes mean."""

    def __init__(self, header: Dataset, layout: Layout, frame: int) -> None:
        self._layout = layout
        self._top = 2**layout.bits - 1
        self._sign = 2 ** (layout.bits - 1) if layout.signed else 0
        self._big_endian = header.original_encoding[1] is False
        modality = self._modality_values(
            for_frame(header, "PixelValueTransformationSequence", frame)
        )
        negative = (
            layout.photometric == "MONOCHROME1" or text(header, "PresentationLUTShape") == "INVERSE"
        )
        falls = bool(modality[-1] < modality[0]) != negative
        # Flipping the sign bit orders signed values; flipping every bit reverses the order.
        self._flip = self._sign ^ (self._top if falls else 0)
        self._padding = self._padding_codes(header)
        voi = for_frame(header, "FrameVOILUTSequence", frame)
        windows = (*self._tables(voi, modality.min() < 0), *self._windows(voi))
        self.tone = Tone(modality[:: -1 if falls else 1], negative, bool(self._padding), windows)

    @property
    def survives_averaging(self) -> bool:
        """Whether samples can be averaged first: bright padding would bleed into the tissue."""
        return not self._padding or self._padding[0] == 0

    def stored(self, samples: np.ndarray) -> np.ndarray:
        bits = self._stored_bits(samples)
        return ((bits ^ self._sign) - self._sign).view(f"i{bits.itemsize}") if self._sign else bits

    def codes(self, samples: np.ndarray) -> np.ndarray:
        codes = self._stored_bits(samples)
        if self._flip:
            codes ^= self._flip
        if self._padding:
            first, last = self._padding
            if first == 0:
                return cv2.threshold(codes, last, 0, cv2.THRESH_TOZERO, dst=codes)[1]
            tissue = (codes < first) | (codes > last)
            np.maximum(codes, 1, out=codes)
            codes *= tissue
        return codes

    def _stored_bits(self, samples: np.ndarray) -> np.ndarray:
        """A new unsigned array without the bits that are not part of the value."""
        kind = np.uint8 if self._layout.bits <= 8 else np.uint16
        if self._layout.shift:
            samples = samples >> self._layout.shift
        return samples.astype(kind, copy=False) & self._top

    def _modality_values(self, source: Dataset) -> np.ndarray:
        stored = np.arange(self._top + 1) - self._sign
        for item in items(source, "ModalityLUTSequence"):
            if table := self._lut(item, self._layout.signed):
                first, _, entries = table
                return entries.take(stored - first, mode="clip").astype(float)
        return stored * (number(source, "RescaleSlope") or 1.0) + number(source, "RescaleIntercept")

    def _padding_codes(self, header: Dataset) -> tuple[int, int] | None:
        if not (given := numbers(header, "PixelPaddingValue")):
            return None
        ends = []
        for value in (given[0], number(header, "PixelPaddingRangeLimit", given[0])):
            stored = _word(value, self._layout.signed)
            ends.append(stored + self._sign)
        first, last = max(min(ends), 0), min(max(ends), self._top)
        if first > last:
            return None
        falls = self._flip != self._sign
        return (self._top - last, self._top - first) if falls else (first, last)

    def _tables(self, source: Dataset, signed: bool) -> Iterator[Window]:
        for count, item in enumerate(items(source, "VOILUTSequence"), 1):
            if table := self._lut(item, signed):
                first, bits, entries = table
                explanation, width = text(item, "LUTExplanation"), len(entries) - 1
                name = f"{explanation} (LUT)" if explanation else f"LUT {count}"
                yield Window(
                    name, first + width / 2, width, Function.TABLE, entries / (2**bits - 1)
                )

    @staticmethod
    def _windows(source: Dataset) -> Iterator[Window]:
        named = text(source, "VOILUTFunction")
        function = Function(named) if named in ("SIGMOID", "LINEAR_EXACT") else Function.LINEAR
        names = itertools.chain(
            values(source, "WindowCenterWidthExplanation"), itertools.repeat("")
        )
        given = zip(
            numbers(source, "WindowCenter"), numbers(source, "WindowWidth"), names, strict=False
        )
        for count, (center, width, name) in enumerate(given, 1):
            if width > 0:
                yield Window(str(name) or f"Window {count}", center, width, function)

    def _lut(self, item: Dataset, signed: bool) -> tuple[int, int, np.ndarray] | None:
        """The first value mapped, the depth, and the entries; None for a broken table."""
        descriptor, data = numbers(item, "LUTDescriptor"), values(item, "LUTData")
        if len(descriptor) != 3 or not data:
            return None
        count = _word(descriptor[0], signed=False) or 65536
        if not isinstance(data[0], bytes):
            entries = np.array(data, np.int64) & 0xFFFF
        elif len(data[0]) < 2 * count and descriptor[2] == 8:
            entries = np.frombuffer(data[0], np.uint8)
        else:
            entries = np.frombuffer(
                data[0], ">u2" if self._big_endian else "<u2", len(data[0]) // 2
            )
        if not 1 < count <= len(entries):
            return None
        # Some writers give 16 bits for a table of 12, or the reverse.
        used = int(entries.max()).bit_length()
        bits = int(descriptor[2]) if 0 <= descriptor[2] - used < 4 else max(used, 8)
        return _word(descriptor[1], signed), bits, entries[:count]


def _word(value: float, signed: bool) -> int:
    """Sixteen bits whose VR, US or SS, the writer may have got wrong."""
    word = int(value) & 0xFFFF
    return word - 65536 if signed and word >= 32768 else word
