import io
import shutil
import subprocess

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from pydicom import dcmwrite, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

from tests.builders import (
    LAYOUTS,
    LOSSLESS_SYNTAXES,
    LOSSY_SYNTAXES,
    breast,
    dataset,
    encode,
    save,
    write_dicom,
    write_mammogram,
    write_ultrasound,
)
from workstation.domain.errors import UnreadableError
from workstation.imaging.files import load_picture, open_image, read_info, render, stored_pixels

each_lossless = pytest.mark.parametrize("syntax", LOSSLESS_SYNTAXES, ids=lambda s: s.keyword)
COLOURS = np.dstack([breast(bits=8), breast(bits=8)[::-1] // 2, 255 - breast(bits=8)])
SMOOTH = np.dstack(np.broadcast_arrays(*np.ogrid[20:220:5, 10:250:5], 90)).astype(np.uint8)


def error(one, other):
    return np.abs(one.astype(int) - other)


@each_lossless
@pytest.mark.parametrize(
    "pixels",
    [breast(), breast(bits=8), breast(bits=16), breast().astype(np.int16) - 2000, COLOURS],
    ids=["12", "8", "16", "signed", "rgb"],
)
def test_lossless_syntaxes_give_the_stored_values(tmp_path, syntax, pixels):
    path = write_dicom(tmp_path / "a", pixels, syntax)
    assert np.array_equal(stored_pixels(path), pixels)


@pytest.mark.parametrize("syntax", LOSSY_SYNTAXES, ids=lambda s: s.keyword)
def test_lossy_syntaxes_decode(tmp_path, syntax):
    pixels = breast(bits=8 if syntax == uid.JPEGBaseline8Bit else 12)
    plain = render(write_dicom(tmp_path / "plain", pixels))
    assert error(render(write_dicom(tmp_path / "a", pixels, syntax)), plain).mean() < 1.5


@each_lossless
def test_any_frame_is_read_by_itself(tmp_path, syntax):
    frames = np.stack([breast() // (n + 1) for n in range(3)])
    path = write_dicom(tmp_path / "a", frames, syntax)
    assert [np.array_equal(stored_pixels(path, n), frames[n]) for n in (2, 0, 1)] == [True] * 3
    with pytest.raises(UnreadableError, match="no frame 4"):
        open_image(path).frame(3)


def test_frames_in_several_fragments_without_an_offset_table(tmp_path):
    frames, syntax = np.stack([breast(), breast() // 2]), uid.JPEGLosslessSV1
    data = encapsulate([encode(frame, syntax) for frame in frames], 3, has_bot=False)
    path = write_dicom(tmp_path / "a", frames, syntax, PixelData=data)
    assert np.array_equal(stored_pixels(path, 1), frames[1])


@pytest.mark.skipif(not shutil.which("dcmcjpeg"), reason="needs dcmtk")
@pytest.mark.parametrize("pixels", [breast(), SMOOTH], ids=["grey", "rgb"])
@pytest.mark.parametrize(
    ("command", "tolerance"),
    [
        ("dcmcjpeg +e1", 0),
        ("dcmcjpeg +el +sv 7 +fs 1", 0),
        ("dcmcjpeg +ee +q 98", 2),
        ("dcmcjpeg +ee +cr +q 98", 2),
        ("dcmcjpls +el", 0),
        ("dcmcjpls +el +il", 0),
        ("dcmcrle", 0),
        ("dcmconv +td", 0),
        ("dcmconv +tb", 0),
        ("dcmconv -F +ti", 0),
    ],
)
def test_files_encoded_by_dcmtk(tmp_path, pixels, command, tolerance):
    plain = write_dicom(tmp_path / "plain", pixels)
    subprocess.run([*command.split(), plain, tmp_path / "coded"], check=True)
    assert error(render(tmp_path / "coded"), render(plain)).mean() <= tolerance


@pytest.mark.parametrize("window", [True, False])
def test_sign_rescale_junk_bits_and_polarity_give_the_same_picture(tmp_path, window):
    pixels = breast()
    junk = np.random.default_rng(0).integers(0, 16, pixels.shape, np.uint16) << 12
    signed = pixels.astype(np.int16) - 2048
    negative = {"PhotometricInterpretation": "MONOCHROME1", "WindowCenter": 4096 - 1500}
    variants = [
        (pixels, {}),
        (pixels | junk, {}),
        (signed, {"WindowCenter": 1500 - 2048}),
        ((signed.view(np.uint16) & 4095 | junk).view(np.int16), {"RescaleIntercept": 2048}),
        (pixels * 2 + 100, {"BitsStored": 14, "RescaleSlope": 0.5, "RescaleIntercept": -50}),
        (4095 - pixels, negative),
        (4095 - pixels, negative | {"PresentationLUTShape": "INVERSE"}),
    ]
    pictures = []
    for stored, tags in variants:
        tags = {"BitsStored": 12, "WindowCenter": 1500, "WindowWidth": 3000} | tags
        tags |= {} if window else {"WindowCenter": None, "WindowWidth": None}
        pictures.append(load_picture(write_dicom(tmp_path / "a", stored, **tags)).pixels)
    assert pictures[0][0, -1] == 0
    assert max(error(picture, pictures[0]).max() for picture in pictures) <= (0 if window else 1)


@pytest.mark.parametrize("meta", [True, False])
@pytest.mark.parametrize("syntax", LOSSLESS_SYNTAXES[:3], ids=lambda s: s.keyword)
def test_a_file_without_a_preamble_or_meta_opens(tmp_path, syntax, meta):
    made = dataset(syntax=syntax)
    if not meta:
        del made.file_meta
    encoding = {"implicit_vr": syntax.is_implicit_VR, "little_endian": syntax.is_little_endian}
    dcmwrite(tmp_path / "bare", made, **encoding)
    assert b"DICM" not in (tmp_path / "bare").read_bytes()
    assert np.array_equal(stored_pixels(tmp_path / "bare"), breast())


def ybr_422():
    ybr = convert_color_space(SMOOTH, "RGB", "YBR_FULL").reshape(-1, 6)
    return ybr[:, [0, 3, 1, 2]].tobytes()


@pytest.mark.parametrize(
    ("photometric", "syntax", "tags"),
    [
        ("RGB", None, {"PlanarConfiguration": 1, "PixelData": SMOOTH.transpose(2, 0, 1).tobytes()}),
        ("YBR_FULL", None, {"pixels": convert_color_space(SMOOTH, "RGB", "YBR_FULL")}),
        ("YBR_FULL", uid.RLELossless, {"pixels": convert_color_space(SMOOTH, "RGB", "YBR_FULL")}),
        ("YBR_FULL_422", None, {"pixels": convert_color_space(SMOOTH, "RGB", "YBR_FULL")}),
        ("YBR_FULL_422", None, {"PixelData": ybr_422()}),
        ("YBR_FULL_422", uid.JPEGBaseline8Bit, {}),
        ("RGB", uid.JPEGBaseline8Bit, {}),  # mislabelled, as scanners often do
        ("YBR_RCT", uid.JPEG2000Lossless, {}),
    ],
)
def test_colour_is_converted_exactly_once(tmp_path, photometric, syntax, tags):
    tags = {"pixels": SMOOTH, "syntax": syntax or uid.ExplicitVRLittleEndian} | tags
    path = write_ultrasound(tmp_path / "a", PhotometricInterpretation=photometric, **tags)
    assert error(load_picture(path).pixels, SMOOTH).mean() < 1.5


def test_palette_colour(tmp_path):
    palette = np.random.default_rng(0).integers(0, 256, (256, 3))
    made = dataset(breast(bits=8), PhotometricInterpretation="PALETTE COLOR")
    for name, entries in zip(("Red", "Green", "Blue"), palette.T, strict=True):
        made.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        made.add_new(
            f"{name}PaletteColorLookupTableData", "OW", (entries * 257).astype("<u2").tobytes()
        )
    assert np.array_equal(render(save(tmp_path / "a", made)), palette[breast(bits=8)])


def test_grey_ultrasound_saved_as_rgb_is_grey_and_keeps_its_values(tmp_path):
    path = write_ultrasound(tmp_path / "a", np.dstack([breast(bits=8)] * 3))
    assert np.array_equal(load_picture(path).pixels, breast(bits=8))


def spot_centre(pixels, grid):
    weights = (pixels.astype(float) - 170).clip(0)
    rows, columns = np.indices(weights.shape)
    return grid.to_stored([np.average(axis, weights=weights) for axis in (columns, rows)])


@pytest.fixture(scope="module")
def large():
    return breast((2611, 1203))


@pytest.mark.parametrize("layout", LAYOUTS[::3])
def test_a_reduced_picture_is_the_same_in_any_layout_and_encoding(tmp_path, large, layout):
    plain = load_picture(write_mammogram(tmp_path / "plain", pixels=large))
    assert plain.pixels.shape == (1024, 472)
    for syntax, tolerance in ((uid.ExplicitVRLittleEndian, 0.01), (uid.JPEG2000Lossless, 0.5)):
        path = write_mammogram(tmp_path / "a", pixels=large, layout=layout, syntax=syntax)
        picture = load_picture(path)
        assert error(picture.info.hanging.apply(picture.pixels), plain.pixels).mean() < tolerance
        hung = picture.info.hanging.move(
            spot_centre(picture.pixels, picture.grid), picture.info.shape
        )
        assert hung == pytest.approx(spot_centre(plain.pixels, plain.grid), abs=0.15)


def test_a_preview_and_every_level_lie_on_the_full_image(tmp_path, large):
    image = open_image(write_dicom(tmp_path / "a", large, uid.JPEG2000Lossless))
    full, preview = image.frame(), image.preview()
    assert (preview.is_preview, full.is_preview) == (True, False)
    assert preview.levels[0].shape == (653, 301)
    assert [full.level_for(scale) for scale in (0.3, 1.9, 2, 5, 99)] == [0, 0, 1, 2, 3]
    true = spot_centre(full.show(full.levels[0]), full.grid())
    for frame in (full, preview):
        for level, codes in enumerate(frame.levels):
            assert spot_centre(frame.show(codes), frame.grid(level)) == pytest.approx(true, abs=0.7)


@pytest.mark.parametrize(
    "options",
    [
        {"quality_layers": [80, 20, 0]},
        {"tile_size": (500, 300), "progression": "CPRL"},
        {"num_resolutions": 2, "no_jp2": False},
        {"num_resolutions": 1},
    ],
    ids=["layers", "tiles", "one level in a JP2 box", "no levels"],
)
def test_any_jpeg_2000_structure_reduces_alike(tmp_path, large, options):
    large = (large >> 4).astype(np.uint8)  # Pillow writes 16-bit tiles wrongly
    Image.fromarray(large).save(stream := io.BytesIO(), "JPEG2000", **{"no_jp2": True} | options)
    data = encapsulate([stream.getvalue()])
    path = write_dicom(tmp_path / "a", large, uid.JPEG2000Lossless, PixelData=data)
    plain = render(write_dicom(tmp_path / "plain", large), longest=300)
    # The reversible wavelet rounds up by half a code a level, which shows at eight bits.
    assert error(render(path, longest=300), plain)[plain > 0].mean() < 2


def test_htj2k_has_a_preview(tmp_path, large):
    image = open_image(write_dicom(tmp_path / "a", large, uid.HTJ2KLosslessRPCL))
    preview, full = image.preview(), image.frame()
    assert preview.levels[0].mean() == pytest.approx(full.levels[0].mean(), rel=0.01)


def test_bright_padding_does_not_bleed_into_a_reduced_picture(tmp_path, large):
    pixels = np.where(large == 0, 4095, large).astype(np.uint16)
    path = write_dicom(tmp_path / "a", pixels, uid.JPEG2000Lossless, PixelPaddingValue=4095)
    plain = write_dicom(tmp_path / "plain", large)
    assert error(load_picture(path).pixels, load_picture(plain).pixels).max() <= 1


def test_fine_lines_shown_small_are_filtered(tmp_path):
    lines = np.zeros((2100, 1500), np.uint16)
    lines[:, ::2] = 4095
    path = write_dicom(tmp_path / "a", lines)
    frame = open_image(path).frame()
    assert error(frame.show(frame.levels[-1]), 128).max() <= 1
    assert error(render(path, longest=200), 128).max() <= 13


def test_ultrasound_and_colour_stay_at_full_size(tmp_path):
    assert load_picture(write_ultrasound(tmp_path / "a", breast((60, 1900), 8))).grid.cell[0] == 1
    imagecodecs.imwrite(tmp_path / "slide.png", np.tile(SMOOTH, (1, 40, 1)))
    assert load_picture(tmp_path / "slide.png").pixels.shape == (40, 1920, 3)


def test_the_hologic_tomosynthesis_opens(real_data):
    path = real_data / "dicom" / "jpeg2k_3d.dcm"
    info = read_info(path)
    assert (info.frames, info.side, info.view) == (4, "L", "CC")
    assert "tomosynthesis" in info.unsupported
    assert open_image(path).frame(3).windows[0].center == 512
