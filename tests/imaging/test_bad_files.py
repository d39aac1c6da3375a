import struct
import subprocess
import sys
import tracemalloc
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from tests.builders import SYNTAXES, breast, dataset, encode, save, write_dicom
from workstation.domain.errors import UnreadableError
from workstation.imaging.documents import NotAnImageError
from workstation.imaging.files import load_picture, read_info

COMPRESSED = [syntax for syntax in SYNTAXES if syntax.is_compressed]


def refused_at_once(path, words):
    load_picture(write_dicom(path.with_name("warm-up")))
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableError, match=words):
            load_picture(path)
        return tracemalloc.get_traced_memory()[1] < 200 << 20
    finally:
        tracemalloc.stop()


def test_empty_and_stray_files_say_so(tmp_path):
    (tmp_path / "empty.dcm").touch()
    (tmp_path / "notes.png").write_text("Call the patient back.")
    with pytest.raises(UnreadableError, match="empty"):
        read_info(tmp_path / "empty.dcm")
    with pytest.raises(NotAnImageError, match="not a DICOM, PNG"):
        read_info(tmp_path / "notes.png")


def test_a_truncated_file_says_how_much_is_there(tmp_path):
    path = write_dicom(tmp_path / "a")
    path.write_bytes(path.read_bytes()[: 1024 - 96 * 80 * 2])
    with pytest.raises(UnreadableError, match="Pixel data ends after 1,024 of 15,360 bytes"):
        read_info(path)


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda s: s.keyword)
def test_a_file_that_lacks_its_last_frame_is_refused_by_its_header(tmp_path, syntax):
    path = write_dicom(tmp_path / "a", np.stack([breast(bits=8)] * 3), syntax)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(UnreadableError):
        read_info(path)


@pytest.mark.parametrize("end", [b"", b"\xff\xd9"], ids=["open", "closed"])
@pytest.mark.parametrize("share", [0.5, 0.9])
@pytest.mark.parametrize("syntax", COMPRESSED, ids=lambda s: s.keyword)
def test_a_cut_codestream_in_a_sound_file_is_refused(tmp_path, syntax, share, end):
    pixels = breast(bits=8)
    stream = encode(pixels, syntax, 8)
    cut = encapsulate([stream[: int(len(stream) * share)] + end])
    with pytest.raises(UnreadableError):
        load_picture(write_dicom(tmp_path / "a", pixels, syntax, PixelData=cut))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "PPM"])
def test_a_truncated_raster_is_refused_by_its_header(tmp_path, kind):
    Image.fromarray(breast(bits=8)).save(tmp_path / "a", kind)
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes()[:-30])
    with pytest.raises(UnreadableError, match=r"cut short|ends after"):
        read_info(tmp_path / "a")


@pytest.mark.parametrize("tags", [{"Rows": 50}, {"Columns": 40}, {"NumberOfFrames": None}])
def test_a_header_that_describes_only_part_of_the_pixels_is_refused(tmp_path, tags):
    with pytest.raises(UnreadableError, match="describes only"):
        read_info(write_dicom(tmp_path / "a", np.stack([breast()] * 2), **tags))


def test_a_tiff_cut_between_its_pages_is_refused(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a") as file:
        file.write(breast())
        file.write(breast())
    with tifffile.TiffFile(tmp_path / "a") as file:
        second = file.pages[1].offset
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes()[:second])
    with pytest.raises(UnreadableError):
        read_info(tmp_path / "a")


def test_a_png_whose_data_stops_early_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(png_claiming(80, 120))
    with pytest.raises(UnreadableError):
        load_picture(tmp_path / "a")


def png_claiming(width, height):
    data = imagecodecs.png_encode(breast())
    header = b"IHDR" + struct.pack(">LL", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">L", zlib.crc32(header)) + data[33:]


def test_headers_past_the_limits_are_refused_at_once(tmp_path):
    huge = write_dicom(tmp_path / "a", Rows=65535, Columns=65535)
    assert refused_at_once(huge, "65535 x 65535 pixels; the limit is 200 megapixels")
    assert refused_at_once(write_dicom(tmp_path / "a", NumberOfFrames=10**6), "limit is 10,000")
    for data in (png_claiming(65535, 65535), b"P5 65535 65535 255\n\0"):
        (tmp_path / "a").write_bytes(data)
        assert refused_at_once(tmp_path / "a", "limit")


@pytest.mark.parametrize(
    ("syntax", "size"),
    [
        (uid.JPEGLosslessSV1, struct.pack(">HH", 96, 80)),
        (uid.JPEGLSLossless, struct.pack(">HH", 96, 80)),
        (uid.JPEG2000Lossless, struct.pack(">LL", 80, 96)),
    ],
)
def test_a_huge_codestream_behind_a_small_header_is_refused_at_once(tmp_path, syntax, size):
    huge = b"\xff\xff".rjust(len(size) // 2, b"\0") * 2
    data = encapsulate([encode(breast(), syntax).replace(size, huge, 1)])
    assert refused_at_once(write_dicom(tmp_path / "a", None, syntax, PixelData=data), "size")


def test_a_deflated_header_is_not_inflated_past_the_limit(tmp_path):
    made = dataset(syntax=uid.DeflatedExplicitVRLittleEndian)
    made.add_new("ICCProfile", "OB", bytes(100_000))
    assert load_picture(save(tmp_path / "a", made)).pixels.any()
    made.add_new("ICCProfile", "OB", bytes(40 << 20))
    assert refused_at_once(save(tmp_path / "a", made), "limit of 32 MB")


def test_mutated_files_give_a_picture_or_a_message():
    command = [sys.executable, "-m", "tests.imaging.mutations", "400"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert "400 mutations" in done.stdout
