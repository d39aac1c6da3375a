"""PNG, JPEG, TIFF, PGM and BMP. Their resolution fields describe paper and are never a scale."""

import logging
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, ExifTags, JpegImagePlugin, PngImagePlugin, PpmImagePlugin
from PIL import Image as Pillow

from workstation.domain.errors import UnreadableError
from workstation.domain.geometry import Orientation
from workstation.domain.image import ImageInfo
from workstation.imaging import codecs
from workstation.imaging.formats import Format
from workstation.imaging.limits import MAX_FRAMES, check_complete, check_size
from workstation.imaging.source import Decoded, Source, grey_if_neutral

# These print complaints about harmless flaws, and about files that get our own message.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)
logging.getLogger("imagecodecs").setLevel(logging.CRITICAL)
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)

# Not `Image.open`, which has a size limit of its own.
_HEADERS: dict[Format, Callable[[Path], Pillow.Image]] = {
    Format.PNG: PngImagePlugin.PngImageFile,
    Format.JPEG: JpegImagePlugin.JpegImageFile,
    Format.PGM: PpmImagePlugin.PpmImageFile,
    Format.BMP: BmpImagePlugin.BmpImageFile,
}
_EXIF_HANGINGS = {
    2: Orientation(False, True, False),
    3: Orientation(False, True, True),
    4: Orientation(False, False, True),
    5: Orientation(True, False, False),
    6: Orientation(True, True, False),
    7: Orientation(True, True, True),
    8: Orientation(True, False, True),
}


def open_raster(path: Path, kind: Format) -> Source:
    return _Tiff(path) if kind is Format.TIFF else _Simple(path, kind)


class _Raster(Source):
    @abstractmethod
    def _read(self, frame: int) -> np.ndarray:
        """Grey or RGB, with or without alpha."""

    def stored(self, frame: int) -> np.ndarray:
        pixels = self._read(frame)
        if pixels.shape[:2] != self.info.shape:
            raise UnreadableError("The pixel data does not have the size that the header gives")
        return _display_depth(grey_if_neutral(_over_black(pixels)))

    def decode(self, frame: int) -> Decoded:
        return Decoded.plain(self.stored(frame))


class _Simple(_Raster):
    def __init__(self, path: Path, kind: Format) -> None:
        self._path, self._kind = path, kind
        with _HEADERS[kind](path) as header:
            check_size(header.height, header.width)
            self._mode = header.mode
            self._check_end(header)
            # PNG's own method would decode the whole image to look behind it.
            turn = Pillow.Image.getexif(header).get(ExifTags.Base.Orientation, 1)
            self.info = ImageInfo(
                (header.height, header.width),
                hanging=_EXIF_HANGINGS.get(turn, Orientation()),
                lossy=kind is Format.JPEG,
            )

    def _check_end(self, header: Any) -> None:
        """So that a truncated file is refused when it is imported, not when it is shown."""
        data = self._path.read_bytes()
        if self._kind is Format.JPEG:
            codecs.jpeg_end(data)
        elif self._kind is Format.PNG and data.rfind(b"IEND\xaeB`\x82") < 0:
            raise UnreadableError(codecs.CUT_SHORT)
        elif data[:2] in (b"P5", b"P6"):
            depth = {"I": 2, "RGB": 3}.get(header.mode, 1)
            check_complete(len(data) - header.tile[0].offset, depth * header.width * header.height)

    def _read(self, frame: int) -> np.ndarray:
        data = self._path.read_bytes()
        if self._kind is Format.PNG:
            return imagecodecs.png_decode(data)
        if self._mode == "CMYK":
            with _HEADERS[self._kind](self._path) as image:
                return np.asarray(image.convert("RGB"))
        if self._kind is Format.JPEG:
            return codecs.decode_jpeg(data)
        flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if pixels is None:
            raise UnreadableError("The pixel data is damaged or cut short")
        return pixels[..., ::-1] if pixels.ndim == 3 else pixels


class _Tiff(_Raster):
    """Pages of one size are frames. Thumbnails and the coarser levels of a slide are left out."""

    def __init__(self, path: Path) -> None:
        import tifffile  # slow to import, and seldom needed

        self._path = path
        self._pages: list[int] = []
        with tifffile.TiffFile(path) as file:
            pages: list[Any] = [
                page for _, page in zip(range(MAX_FRAMES + 1), file.pages, strict=False)
            ]
            main = max(pages, key=lambda page: page.imagelength * page.imagewidth)
            for page in pages:
                if page.shape == main.shape:
                    self._check(page, file.filehandle.size)
                    self._pages.append(page.index)
                elif not (page.is_reduced or page.is_mask or main.is_tiled):
                    raise UnreadableError("The pages differ in size; save each as its own file")
            check_size(main.imagelength, main.imagewidth, len(self._pages))
            self._check_last(file)
            self.info = ImageInfo(
                (main.imagelength, main.imagewidth),
                frames=len(self._pages),
                hanging=_EXIF_HANGINGS.get(main.tags.valueof("Orientation", 1), Orientation()),
                lossy=main.compression.name in ("JPEG", "OJPEG"),
            )

    @staticmethod
    def _check(page: Any, size: int) -> None:
        check_size(page.imagelength, page.imagewidth)
        check_size(page.tilelength or 1, page.tilewidth or 1)
        if page.samplesperpixel > 4 or page.imagedepth > 1:
            raise UnreadableError("Only grey, palette, RGB and CMYK TIFF images can be read")
        # tifffile would fill what is missing with zeros.
        starts, lengths = np.array(page.dataoffsets), np.array(page.databytecounts)
        if len(starts) < np.prod(page.chunked) or not (starts.all() and lengths.all()):
            raise UnreadableError("Parts of the pixel data are missing")
        check_complete(size, int((starts + lengths).max()))

    @staticmethod
    def _check_last(file: Any) -> None:
        """A file that is cut between two pages still points to the next one."""
        file.filehandle.seek(file.pages.next_page_offset)
        if any(file.filehandle.read(file.tiff.offsetsize)):
            raise UnreadableError("The file ends before its last page")

    def _read(self, frame: int) -> np.ndarray:
        import tifffile

        with tifffile.TiffFile(self._path) as file:
            page: Any = file.pages[self._pages[frame]]
            pixels = page.asarray()
            if page.axes.startswith("S"):
                pixels = np.moveaxis(pixels, 0, -1)
            return _from_tiff_colours(pixels, page)


def _from_tiff_colours(pixels: np.ndarray, page: Any) -> np.ndarray:
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8)
    top = 2**page.bitspersample - 1
    match page.photometric.name:
        case "PALETTE":
            return _display_depth(page.colormap.T[None])[0][pixels]
        case "SEPARATED":
            inks = (pixels >> (page.bitspersample - 8)).astype(np.uint8)
            return np.asarray(Pillow.frombytes("CMYK", inks.shape[1::-1], inks).convert("RGB"))
        case "YCBCR" if page.compression.name not in ("JPEG", "OJPEG"):
            return codecs.ybr_to_rgb(pixels)
        case "MINISWHITE":
            grey = pixels if pixels.ndim == 2 else pixels[..., 0]
            pixels = top - grey if grey.dtype.kind == "u" else -grey.astype(np.float32)
        case "MINISBLACK" | "RGB" | "YCBCR":
            pass
        case other:
            raise UnreadableError(f"TIFF images in {other} colour cannot be read")
    return pixels * (255 // top) if top < 255 else pixels


def _over_black(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels
    colour, alpha = pixels[..., :-1], pixels[..., -1:]
    # An even fourth channel is filler, whatever its value.
    if alpha.min() < alpha.max():
        colour = (colour * (alpha / np.float32(alpha.max()))).round().astype(pixels.dtype)
    return colour[..., 0] if colour.shape[2] == 1 else colour


def _display_depth(pixels: np.ndarray) -> np.ndarray:
    """Eight bits, or sixteen for grey that really has more than eight."""
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    if pixels.dtype != np.uint16:
        pixels = _as_uint16(pixels)
    top = int(pixels.max())
    if top < 256:
        return pixels.astype(np.uint8)
    if pixels.ndim == 3:
        bits = top.bit_length() + top.bit_length() % 2
        return (pixels >> (bits - 8)).astype(np.uint8)
    for factor in (257, 256):  # the two ways of widening eight bits
        if not (pixels[::8, ::8] % factor).any() and not (pixels % factor).any():
            return (pixels // factor).astype(np.uint8)
    return np.ascontiguousarray(pixels)


def _as_uint16(pixels: np.ndarray) -> np.ndarray:
    """Signed, wide and floating-point samples. Whole numbers that fit are kept."""
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    if low >= 0 and high < 65536 and (values == values.round()).all():
        return values.astype(np.uint16)
    scale = 65535 / ((high - low) or 1)
    return (values * scale - low * scale).round().clip(0, 65535).astype(np.uint16)
