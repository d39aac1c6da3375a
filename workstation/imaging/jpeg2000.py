"""JPEG 2000 and HTJ2K, whole or at a reduced resolution.

imagecodecs cannot stop at a wavelet level, and Pillow, which can, holds the GIL while it decodes.
So reduced decoding calls the OpenJPEG library that imagecodecs has loaded.
"""

import ctypes
import functools
import importlib
import io
import os
import struct
from contextlib import ExitStack
from ctypes import POINTER, c_int, c_int32, c_int64, c_size_t, c_uint16, c_uint32, c_void_p
from dataclasses import dataclass

import imagecodecs
import numpy as np

from workstation.domain.errors import UnreadableError
from workstation.domain.geometry import Shape

_START = b"\xff\x4f\xff\x51"
_THREADS = min(os.cpu_count() or 1, 8)


@dataclass(frozen=True)
class Header:
    shape: Shape
    samples: int
    signed: bool
    levels: int  # how often it can be halved about the first pixel
    tiles: int

    @classmethod
    def of(cls, data: bytes) -> "Header":
        start = data.index(_START)
        right, bottom, left, top, across, down, _, _, samples, depth = struct.unpack_from(
            ">8LHB", data, start + 8
        )
        at = start + 2
        while data[at : at + 2] != b"\xff\x52":  # the coding style
            at += 2 + struct.unpack_from(">H", data, at + 2)[0]
        levels = 0 if left or top else data[at + 9]
        tiles = -(-right // across) * -(-bottom // down)
        return cls((bottom - top, right - left), samples, depth >= 128, levels, tiles)


def decode(data: bytes) -> np.ndarray:
    return imagecodecs.jpeg2k_decode(_whole_codestream(data), planar=False, numthreads=_THREADS)


def _whole_codestream(data: bytes) -> bytes:
    """The codestream without a JP2 wrapper. OpenJPEG would leave missing tiles blank."""
    stream = data[data.index(_START) :]
    at, seen = 2, set()
    while stream[at : at + 2] != b"\xff\x90":  # the first tile part
        at += 2 + struct.unpack_from(">H", stream, at + 2)[0]
    while stream[at : at + 2] == b"\xff\x90":
        tile, length = struct.unpack_from(">HL", stream, at + 4)
        seen.add(tile)
        at = at + length if length else max(stream.rfind(b"\xff\xd9"), at + 2)
    if stream[at : at + 2] != b"\xff\xd9" or len(seen) < Header.of(stream).tiles:
        raise UnreadableError("The JPEG 2000 pixel data is damaged or cut short")
    return stream


class _Component(ctypes.Structure):
    _fields_ = (
        *((name, c_uint32) for name in ("dx", "dy", "w", "h", "x0", "y0", "prec", "bpp")),
        *((name, c_uint32) for name in ("sgnd", "resno_decoded", "factor")),
        ("data", POINTER(c_int32)),
        ("alpha", c_uint16),
    )


class _Image(ctypes.Structure):
    _fields_ = (
        *((name, c_uint32) for name in ("x0", "y0", "x1", "y1", "numcomps", "color_space")),
        ("comps", POINTER(_Component)),
    )


@functools.cache
def _openjpeg() -> ctypes.CDLL | None:
    """None where imagecodecs has OpenJPEG linked in privately, as on Windows."""
    library = ctypes.CDLL(importlib.import_module("imagecodecs._jpeg2k").__file__)
    if not hasattr(library, "opj_create_decompress"):
        return None
    library.opj_create_decompress.restype = library.opj_stream_create.restype = c_void_p
    return library


def decode_reduced(data: bytes, halvings: int) -> np.ndarray | None:
    """The first component, with sample k on stored pixel k * 2**halvings. None if it can't be."""
    if not (opj := _openjpeg()):
        return None
    with ExitStack() as held:
        stream = _stream(opj, _whole_codestream(data), held)
        codec = c_void_p(opj.opj_create_decompress(0))
        held.callback(opj.opj_destroy_codec, codec)
        parameters = (c_uint32 * 4096)()  # twice opj_dparameters_t, which starts with cp_reduce
        opj.opj_set_default_decoder_parameters(parameters)
        parameters[0] = halvings
        opj.opj_setup_decoder(codec, parameters)
        opj.opj_codec_set_threads(codec, _THREADS)
        image = POINTER(_Image)()
        held.callback(opj.opj_image_destroy, image)
        if not (
            opj.opj_read_header(stream, codec, ctypes.byref(image))
            and opj.opj_decode(codec, stream, image)
        ):
            return None
        grey = image.contents.comps[0]
        return np.ctypeslib.as_array(grey.data, (grey.h, grey.w)).copy()


def _stream(opj: ctypes.CDLL, data: bytes, held: ExitStack) -> c_void_p:
    source = io.BytesIO(data)

    @ctypes.CFUNCTYPE(c_size_t, c_void_p, c_size_t, c_void_p)
    def read(buffer: int, size: int, _: int) -> int:
        return source.readinto((ctypes.c_char * size).from_address(buffer)) or c_size_t(-1).value

    @ctypes.CFUNCTYPE(c_int64, c_int64, c_void_p)
    def skip(size: int, _: int) -> int:
        source.seek(size, io.SEEK_CUR)
        return size

    @ctypes.CFUNCTYPE(c_int, c_int64, c_void_p)
    def seek(position: int, _: int) -> int:
        return source.seek(position) == position

    stream = c_void_p(opj.opj_stream_create(c_size_t(1 << 20), True))
    # The callbacks are kept alive here for as long as the stream is.
    held.callback(lambda *_: opj.opj_stream_destroy(stream), read, skip, seek)
    opj.opj_stream_set_read_function(stream, read)
    opj.opj_stream_set_skip_function(stream, skip)
    opj.opj_stream_set_seek_function(stream, seek)
    opj.opj_stream_set_user_data_length(stream, ctypes.c_uint64(len(data)))
    return stream
