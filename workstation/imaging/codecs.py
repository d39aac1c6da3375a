"""Compressed bytes to arrays. Every decoder here releases the GIL and refuses a partial stream."""

import struct
from dataclasses import dataclass

import cv2
import imagecodecs
import numpy as np

from workstation.domain.errors import UnreadableError
from workstation.domain.geometry import Shape
from workstation.imaging.limits import check_complete

END_OF_IMAGE = b"\xff\xd9"
CUT_SHORT = "The compressed pixel data is cut short"
_JPEG_LS = 0xF7
_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB, _JPEG_LS}


@dataclass(frozen=True)
class JpegHeader:
    """Of a JPEG or JPEG-LS stream."""

    shape: Shape
    bits: int
    lossless: bool
    names_colour: bool  # a JFIF or Adobe marker says what the components are
    length: int

    @classmethod
    def of(cls, data: bytes) -> "JpegHeader":
        at, names_colour = 2, False
        while data[at] == 0xFF:
            marker, length = struct.unpack_from(">BH", data, at + 1)
            if marker in _FRAME_MARKERS:
                bits, rows, columns = struct.unpack_from(">BHH", data, at + 4)
                lossless = marker in (0xC3, _JPEG_LS)
                return cls((rows, columns), bits, lossless, names_colour, at)
            names_colour |= marker in (0xE0, 0xEE)
            at += 1 if marker == 0xFF else 2 + length
        raise UnreadableError("The JPEG header is damaged")


def jpeg_end(data: bytes) -> int:
    """Where the end marker is. A stream without one is refused."""
    end = data.rfind(END_OF_IMAGE)
    if end < JpegHeader.of(data).length:  # one before that closes a thumbnail
        raise UnreadableError(CUT_SHORT)
    return end


def decode_jpeg(data: bytes, colour: str | None = None) -> np.ndarray:
    """Baseline, 12-bit, progressive or lossless. `colour` "RGB" leaves components as they are."""
    end = jpeg_end(data)
    pixels = imagecodecs.jpeg8_decode(data, colorspace=colour, outcolorspace=colour)
    # Where the data ends early, libjpeg paints the rest mid-grey without an error. An image that
    # ends in that grey by itself does not change when more data is offered.
    if (pixels[-1, -1] == 1 << (JpegHeader.of(data).bits - 1)).all():
        longer = data[:end] + bytes(range(1, 255)) + END_OF_IMAGE
        again = imagecodecs.jpeg8_decode(longer, colorspace=colour, outcolorspace=colour)
        if not np.array_equal(pixels, again):
            raise UnreadableError(CUT_SHORT)
    return pixels


def decode_jpeg_ls(data: bytes) -> np.ndarray:
    jpeg_end(data)  # CharLS takes seconds to notice
    return imagecodecs.jpegls_decode(data)


def decode_rle(data: bytes, shape: Shape, samples: int, sample_bytes: int) -> np.ndarray:
    """DICOM's RLE: a PackBits segment for each byte of each sample, the high byte first."""
    count, *starts = struct.unpack_from("<16L", data)
    if count != samples * sample_bytes:
        raise UnreadableError("The RLE header does not match the image")
    size = shape[0] * shape[1]
    planes = []
    for start, end in zip(starts[:count], [*starts[1:count], len(data)], strict=True):
        plane = imagecodecs.packbits_decode(data[start:end])
        check_complete(len(plane), size)
        planes.append(np.frombuffer(plane, np.uint8, size))
    pixels = np.stack(planes, axis=-1).view(f">u{sample_bytes}").astype(f"u{sample_bytes}")
    return pixels.reshape(*shape, samples) if samples > 1 else pixels.reshape(shape)


def ybr_to_rgb(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(pixels[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB)
