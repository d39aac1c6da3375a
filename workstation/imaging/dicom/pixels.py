"""One frame of Pixel Data, in any transfer syntax, read without touching the others."""

import io
import struct
from dataclasses import dataclass, replace

import numpy as np
from pydicom import encaps, uid
from pydicom.dataset import Dataset
from pydicom.pixels import apply_color_lut

from workstation.domain.errors import UnreadableError
from workstation.domain.geometry import Shape
from workstation.imaging import codecs, jpeg2000
from workstation.imaging.dicom.dataset import DicomFile, number, text
from workstation.imaging.limits import check_complete, check_size

_UNDEFINED_LENGTH = 0xFFFFFFFF
_MOST_FILLER = 1024
_WRONG_SIZE = "The compressed pixel data does not have the size that the header gives"
_GREY = ("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR")
_COLOUR = ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_RCT", "YBR_ICT")


@dataclass(frozen=True)
class Layout:
    """The Image Pixel module, checked."""

    shape: Shape
    frames: int
    samples: int
    sample_bytes: int
    bits: int
    shift: int  # unused bits below the stored ones
    signed: bool
    planar: bool
    photometric: str

    @classmethod
    def of(cls, header: Dataset) -> "Layout":
        shape = int(number(header, "Rows")), int(number(header, "Columns"))
        frames = int(number(header, "NumberOfFrames")) or 1
        check_size(*shape, frames)
        allocated = int(number(header, "BitsAllocated"))
        if allocated not in (8, 16):
            raise UnreadableError(f"Pixels of {allocated} bits cannot be read, only 8 or 16")
        samples = int(number(header, "SamplesPerPixel", 1))
        photometric = text(header, "PhotometricInterpretation").upper() or "MONOCHROME2"
        if photometric not in {1: _GREY, 3: _COLOUR}.get(samples, ()):
            raise UnreadableError(f"{photometric[:16]} with {samples} samples cannot be read")
        bits = min(int(number(header, "BitsStored")) or allocated, allocated)
        shift = int(np.clip(number(header, "HighBit") + 1 - bits, 0, allocated - bits))
        signed = number(header, "PixelRepresentation") == 1
        planar = number(header, "PlanarConfiguration") == 1
        return cls(shape, frames, samples, allocated // 8, bits, shift, signed, planar, photometric)

    @property
    def frame_bytes(self) -> int:
        samples = 2 if self.photometric == "YBR_FULL_422" else self.samples
        return self.shape[0] * self.shape[1] * samples * self.sample_bytes

    @property
    def total_bytes(self) -> int:
        return self.frames * self.frame_bytes


class PixelData:
    def __init__(self, file: DicomFile) -> None:
        self._file = file
        element = file.read(file.header_end, 12)
        self._order = {b"\xe0\x7f\x10\x00": "<", b"\x7f\xe0\x00\x10": ">"}.get(element[:4], "")
        if not self._order or len(element) < 10:
            raise UnreadableError("The file has no pixel data, or ends before it")
        self.layout = Layout.of(file.header)
        self._in_words = element[4:6] == b"OW"
        size = 12 if element[4:8] in (b"OB\0\0", b"OW\0\0", b"UN\0\0") else 8
        (length,) = struct.unpack_from(self._order + "L", element, size - 4)
        self._start = file.header_end + size
        self.compressed = length == _UNDEFINED_LENGTH
        if self.compressed:
            self._check_fragments()
        elif file.syntax in uid.AllTransferSyntaxes and file.syntax.is_compressed:
            raise UnreadableError("The pixel data is not compressed as the header says")
        else:
            self._check_length(length)

    @property
    def is_jpeg2000(self) -> bool:
        return self._file.syntax in uid.JPEG2000TransferSyntaxes

    def _check_length(self, length: int) -> None:
        layout = self.layout
        if layout.photometric == "YBR_FULL_422" and length >= 1.5 * layout.total_bytes:
            # Decompressed by a program that kept the label.
            layout = self.layout = replace(layout, photometric="YBR_FULL")
        expected = layout.total_bytes
        check_complete(min(length, self._file.size(self._start + expected) - self._start), expected)
        if length - expected > max(layout.frame_bytes // layout.shape[0], _MOST_FILLER):
            raise UnreadableError(
                f"The header describes only {expected:,} of the {length:,} bytes of pixel data"
            )

    def _check_fragments(self) -> None:
        syntax = self._file.syntax
        known = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, uid.RLELossless)
        if not (self.is_jpeg2000 or syntax in known):
            raise UnreadableError(f"The transfer syntax {syntax.name[:64]} cannot be read")
        with self._file.path.open("rb") as file:
            size = file.seek(0, io.SEEK_END)
            at, count = self._start, -1  # the first item is the offset table
            file.seek(at)
            while len(item := file.read(8)) == 8 and item.startswith(b"\xfe\xff\x00\xe0"):
                at, count = file.seek(struct.unpack("<L", item[4:])[0], io.SEEK_CUR), count + 1
                check_complete(size - self._start, at - self._start)
        if not item.startswith(b"\xfe\xff\xdd\xe0") or count < self.layout.frames:
            raise UnreadableError(codecs.CUT_SHORT)

    def codestream(self, frame: int) -> bytes:
        with self._file.path.open("rb") as file:
            file.seek(self._start)
            return encaps.get_frame(file, frame, number_of_frames=self.layout.frames)

    def frame(self, frame: int) -> np.ndarray:
        """Grey samples as they are, unused bits included, or 8-bit RGB."""
        layout = self.layout
        pixels, is_ybr = self._decompressed(frame) if self.compressed else self._native(frame)
        if pixels.shape != (layout.shape if layout.samples == 1 else (*layout.shape, 3)):
            raise UnreadableError(_WRONG_SIZE)
        if layout.photometric == "PALETTE COLOR":
            return self._palette().take(pixels, axis=0, mode="clip")
        if layout.samples == 3 and pixels.itemsize > 1:
            pixels = (pixels >> max(layout.bits - 8, 0)).astype(np.uint8)
        return codecs.ybr_to_rgb(pixels) if is_ybr else pixels

    def _palette(self) -> np.ndarray:
        indices = np.arange(2**self.layout.bits, dtype=f"u{self.layout.sample_bytes}")
        colours = apply_color_lut(indices, self._file.header)[:, :3]
        if self._order == ">":
            colours = colours.byteswap()
        return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)

    def _native(self, frame: int) -> tuple[np.ndarray, bool]:
        layout = self.layout
        start, size = frame * layout.frame_bytes, layout.frame_bytes
        if self._order == ">" and self._in_words and layout.sample_bytes == 1:
            odd = start % 2  # bytes are swapped in pairs, across the ends of frames
            words = self._file.read(self._start + start - odd, (size + odd + 1) // 2 * 2)
            data = np.frombuffer(words, "u2").byteswap().tobytes()[odd : odd + size]
        else:
            data = self._file.read(self._start + start, size)
        check_complete(len(data), size)
        flat = np.frombuffer(data, f"{self._order}u{layout.sample_bytes}")
        flat = flat.astype(f"=u{layout.sample_bytes}", copy=False)
        if layout.samples == 1:
            return flat.reshape(layout.shape), False
        if layout.photometric == "YBR_FULL_422":  # Y Y Cb Cr for each two pixels
            flat = flat.reshape(-1, 4)[:, [0, 2, 3, 1, 2, 3]]
        elif layout.planar:
            flat = flat.reshape(3, -1).T
        return flat.reshape(*layout.shape, 3), layout.photometric.startswith("YBR_FULL")

    def _decompressed(self, frame: int) -> tuple[np.ndarray, bool]:
        """The samples, and whether they are still YBR."""
        layout, data = self.layout, self.codestream(frame)
        is_ybr = layout.photometric.startswith("YBR_FULL")
        if self._file.syntax == uid.RLELossless:
            pixels = codecs.decode_rle(data, layout.shape, layout.samples, layout.sample_bytes)
            return pixels, is_ybr
        if self.is_jpeg2000:
            self.jpeg2000_header(data)
            return jpeg2000.decode(data), is_ybr
        header = codecs.JpegHeader.of(data)
        if header.shape != layout.shape:
            raise UnreadableError(_WRONG_SIZE)
        if self._file.syntax in uid.JPEGLSTransferSyntaxes:
            return codecs.decode_jpeg_ls(data), is_ybr
        # libjpeg turns lossy YBR into RGB itself, and takes an unmarked stream to be YBR.
        as_it_is = layout.samples == 3 and (header.lossless or not (is_ybr or header.names_colour))
        return codecs.decode_jpeg(data, "RGB" if as_it_is else None), is_ybr and header.lossless

    def jpeg2000_header(self, data: bytes) -> jpeg2000.Header:
        """Checked before decoding, because the decoder allocates whatever the stream claims."""
        header = jpeg2000.Header.of(data)
        if (header.shape, header.samples) != (self.layout.shape, self.layout.samples):
            raise UnreadableError(_WRONG_SIZE)
        return header
