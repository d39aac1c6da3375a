import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from tests.builders import breast, write_dicom
from workstation.domain.errors import UnreadableError
from workstation.imaging.files import load_picture, read_info, render
from workstation.imaging.tags import list_tags

GREY = breast(bits=8)
WIDE = GREY.astype(np.uint16)
COLOURS = np.dstack([GREY, GREY // 2, 255 - GREY])


def pillow(mode, kind, **options):
    return lambda path: Image.fromarray(GREY).convert(mode).save(path, kind, **options)


def png(pixels):
    return lambda path: path.write_bytes(imagecodecs.png_encode(pixels))


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


SAVED = {
    **{f"png {mode}": pillow(mode, "PNG") for mode in ("L", "LA", "P", "RGB", "RGBA")},
    **{f"tiff {mode}": pillow(mode, "TIFF") for mode in ("L", "LA", "P", "RGB", "CMYK", "I", "F")},
    "tiff lzw": pillow("L", "TIFF", compression="tiff_lzw"),
    "pgm": pillow("L", "PPM"),
    "ppm": pillow("RGB", "PPM"),
    "bmp": pillow("L", "BMP"),
    "png 8 bits in 16": png(WIDE),
    "png times 257": png(WIDE * 257),
    "png times 256": png(WIDE * 256),
    "png 16-bit rgb": png(np.dstack([WIDE * 257] * 3)),
    "png clear air": png(
        np.dstack([np.where(GREY, GREY, 255), np.where(GREY, 255, 0)]).astype("u1")
    ),
    "tiff white is zero": tiff(255 - GREY, photometric="miniswhite"),
    "tiff 16-bit white is zero": tiff(65535 - WIDE * 257, photometric="miniswhite", byteorder=">"),
    "tiff tiled": tiff(GREY, tile=(32, 32), compression="zlib", bigtiff=True),
    "tiff planar": tiff(np.stack([GREY] * 3), photometric="rgb", planarconfig="separate"),
    "plain pgm": lambda path: path.write_text(
        f"P2\n# scanner\n80 96\n255\n{' '.join(map(str, GREY.ravel()))}\n"
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_eight_bits_keep_their_values_however_they_were_saved(tmp_path, how):
    path = tmp_path / "снимок 画像.dcm"
    SAVED[how](path)
    assert np.array_equal(load_picture(path).pixels, GREY)


@pytest.mark.parametrize(
    "write",
    [
        png(breast()),
        png(breast() * 16),
        png(np.dstack([breast()] * 3)),
        tiff(breast()),
        tiff(4095 - breast(), photometric="miniswhite"),
        tiff(breast().astype(np.int16) - 1000),
        tiff(breast().astype(np.float32) / 4095),
        lambda path: path.write_bytes(b"P5 80 96 4095\n" + breast().astype(">u2").tobytes()),
    ],
)
def test_twelve_bits_look_as_they_do_in_dicom(tmp_path, write):
    write(tmp_path / "a")
    dicom = render(write_dicom(tmp_path / "b", WindowCenter=None, WindowWidth=None))
    assert dicom.max() > 230
    assert np.abs(render(tmp_path / "a").astype(int) - dicom).max() <= 1


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("RGB", "JPEG", {"subsampling": 0}),
        ("RGB", "JPEG", {"subsampling": 0, "progressive": True}),
        ("CMYK", "JPEG", {}),
        ("CMYK", "TIFF", {}),
        ("RGB", "TIFF", {"compression": "jpeg"}),
        ("RGB", "BMP", {}),
    ],
)
def test_colour_keeps_its_channels(tmp_path, mode, kind, options):
    quality = {"quality": 98} if kind == "JPEG" or options else {}
    Image.fromarray(COLOURS).convert(mode).save(tmp_path / "a", kind, **options, **quality)
    assert np.abs(render(tmp_path / "a").astype(int) - COLOURS).mean() < 2


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("turn", range(1, 9))
def test_exif_orientation_is_the_hanging(tmp_path, kind, turn):
    image = Image.fromarray(GREY)
    image.getexif()[274] = turn
    quality = {"quality": 100} if kind == "JPEG" else {}
    image.save(tmp_path / "a", kind, exif=image.getexif(), **quality)
    assert np.abs(load_picture(tmp_path / "a").pixels.astype(int) - GREY).max() <= 2
    assert np.abs(render(tmp_path / "a").astype(int) - ImageOps.exif_transpose(image)).max() <= 2


def test_dots_per_inch_are_not_millimetres(tmp_path):
    pillow("L", "PNG", dpi=(254, 254))(tmp_path / "a.png")
    info = read_info(tmp_path / "a.png")
    assert (info.spacing, info.modality, info.side) == (None, None, None)
    assert list_tags(tmp_path / "a.png")[0].value == "PNG"


def test_tiff_pages_are_frames_and_a_thumbnail_is_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a") as file:
        file.write(GREY[::4, ::4], subfiletype=1)
        file.write(GREY)
        file.write(GREY // 2)
    assert read_info(tmp_path / "a").frames == 2
    assert np.array_equal(render(tmp_path / "a", frame=1), GREY // 2)


def test_tiff_pages_of_another_size_are_not_dropped_silently(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a") as file:
        file.write(GREY)
        file.write(GREY[:90])
    with pytest.raises(UnreadableError, match="differ in size"):
        read_info(tmp_path / "a")


def test_a_jpeg_that_ends_in_mid_grey_or_has_a_trailer_is_whole(tmp_path):
    pixels = np.where(GREY, GREY, 128).astype(np.uint8)
    (tmp_path / "a").write_bytes(imagecodecs.jpeg8_encode(pixels, 95) + b"trailer")
    assert render(tmp_path / "a")[-1, -1] == 128
