import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.builders import breast, dataset, item, save, write_dicom
from workstation.imaging.files import load_picture, open_image, render
from workstation.imaging.windowing import Function

RAMP = np.arange(4096, dtype=np.uint16).reshape(64, 64)
CURVE = np.rint(4095 * np.linspace(0, 1, 2000) ** 2).astype("<u2")
NO_WINDOW = {"WindowCenter": None, "WindowWidth": None}
WINDOW = {"WindowCenter": 1800, "WindowWidth": 1500}


def lut(entries=CURVE, first=1000, bits=12, vr="OW", name=None):
    made = item(LUTExplanation=name)
    made.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(entries) % 65536, first, bits])
    made.add_new("LUTData", vr, entries.tobytes() if vr == "OW" else entries.tolist())
    return made


SIGNED = (RAMP.astype(np.int16) - 2048, {"BitsStored": 12})
AS_DCMTK_DOES = {
    "linear": (RAMP, WINDOW, "+Wi"),
    "sigmoid": (RAMP, WINDOW | {"VOILUTFunction": "SIGMOID"}, "+Wi"),
    "threshold": (RAMP, {"WindowCenter": 2000, "WindowWidth": 1}, "+Wi"),
    "lut as OW": (RAMP, {"VOILUTSequence": [lut()]}, "+Wl"),
    "lut as US": (RAMP, {"VOILUTSequence": [lut(vr="US")]}, "+Wl"),
    "lut of 16 bits": (RAMP, {"VOILUTSequence": [lut(CURVE * 16, bits=16)]}, "+Wl"),
    "lut of 8 bits": (RAMP, {"VOILUTSequence": [lut((CURVE >> 4).astype("u1"), bits=8)]}, "+Wl"),
    "lut of 65536": (
        RAMP * 16,
        {"VOILUTSequence": [lut(np.arange(65536, dtype="<u2"), 0, 16)]},
        "+Wl",
    ),
    "signed": (SIGNED[0], SIGNED[1] | {"WindowCenter": -300, "WindowWidth": 1500}, "+Wi"),
    "signed lut": (SIGNED[0], SIGNED[1] | {"VOILUTSequence": [lut(first=-900)]}, "+Wl"),
    "rescale": (RAMP, WINDOW | {"RescaleSlope": 2, "RescaleIntercept": -1000}, "+Wi"),
    "falling rescale": (RAMP, WINDOW | {"RescaleSlope": -1, "RescaleIntercept": 4095}, "+Wi"),
    "modality lut": (RAMP, WINDOW | {"ModalityLUTSequence": [lut()]}, "+Wi"),
    "monochrome1": (RAMP, WINDOW | {"PhotometricInterpretation": "MONOCHROME1"}, "+Wi"),
    "monochrome1 inverse": (
        RAMP,
        {"VOILUTSequence": [lut()]}
        | {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
        "+Wl",
    ),
    "monochrome2 inverse": (RAMP, WINDOW | {"PresentationLUTShape": "INVERSE"}, "+Wi"),
    "high bit": (RAMP << 4 | 9, WINDOW | {"BitsStored": 12, "HighBit": 15}, "+Wi"),
}
needs_dcmtk = pytest.mark.skipif(not shutil.which("dcmj2pnm"), reason="needs dcmtk")


def by_dcmtk(path, option, folder):
    subprocess.run(["dcmj2pnm", "-q", option, "1", path, folder / "dcmtk.pgm"], check=True)
    with Image.open(folder / "dcmtk.pgm") as image:
        return np.asarray(image).astype(int)


@needs_dcmtk
@pytest.mark.parametrize("case", AS_DCMTK_DOES)
def test_greyscale_is_within_one_shade_of_dcmtk(tmp_path, case):
    pixels, tags, option = AS_DCMTK_DOES[case]
    path = write_dicom(tmp_path / "a.dcm", pixels, **tags)
    shown = render(path)
    assert np.ptp(shown) > 200
    assert np.abs(shown - by_dcmtk(path, option, tmp_path)).max() <= 1


@needs_dcmtk
@pytest.mark.parametrize(("name", "option"), [("GH133.dcm", "+Wl"), ("MG1_JPLY", "+Wi")])
def test_other_writers_files_look_as_in_dcmtk(real_data, tmp_path, name, option):
    path = real_data / "dicom" / name
    assert np.abs(render(path) - by_dcmtk(path, option, tmp_path)).max() <= 1


def test_linear_exact_reaches_black_and_white_at_the_ends_of_its_width(tmp_path):
    tags = {"WindowCenter": 10, "WindowWidth": 10, "VOILUTFunction": "LINEAR_EXACT"}
    shown = render(write_dicom(tmp_path / "a", RAMP, **tags))
    assert shown[0, [5, 7, 13, 15]].tolist() == [0, 51, 204, 255]


def test_every_window_and_lut_is_offered_by_name(tmp_path):
    path = write_dicom(
        tmp_path / "a",
        VOILUTSequence=[lut(name="Soft"), lut()],
        WindowCenter=[1000, 2000, 3000],
        WindowWidth=[500, 900, 0],
        WindowCenterWidthExplanation="Normal",
    )
    names = [window.name for window in open_image(path).frame().windows]
    assert names == ["Soft (LUT)", "LUT 2", "Normal", "Window 2", "Full range", "Automatic"]


@pytest.mark.parametrize("polarity", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(
    ("tags", "function"),
    [
        ({}, Function.LINEAR),
        ({"VOILUTFunction": "SIGMOID"}, Function.SIGMOID),
        ({"VOILUTFunction": "LINEAR_EXACT"}, Function.LINEAR_EXACT),
        ({"VOILUTSequence": [lut()]}, Function.TABLE),
    ],
)
def test_dragging_keeps_the_function_and_brighter_is_brighter(tmp_path, polarity, tags, function):
    path = write_dicom(tmp_path / "a", RAMP, PhotometricInterpretation=polarity, **WINDOW, **tags)
    frame = open_image(path).frame()
    brighter = frame.dragged(frame.windows[0], 0.2, 1.0)
    assert brighter.function is function
    assert frame.show(frame.levels[0], brighter).mean() > frame.show(frame.levels[0]).mean() + 10
    assert frame.dragged(brighter, 0.0, 2.0).width == brighter.width / 2


@pytest.mark.parametrize("polarity", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(("value", "limit"), [(0, None), (0, 30), (4095, None), (4095, 4000)])
def test_padding_stays_black_and_out_of_statistics(tmp_path, polarity, value, limit):
    pixels = breast()
    air = pixels == 0
    pixels[air] = value
    pixels[0, -1] = limit or value
    made = dataset(pixels, PhotometricInterpretation=polarity, PixelPaddingValue=value)
    if limit:
        made.add_new("PixelPaddingRangeLimit", "US", limit)
    path = save(tmp_path / "a", made)
    frame = open_image(path).frame()
    for window in (*frame.windows, frame.dragged(frame.windows[0], 2.0, 1.0)):
        for invert in (False, True):
            assert not frame.show(frame.levels[0], window, invert)[air].any()
    assert np.array_equal(load_picture(path).pixels == 0, air)
    assert np.array_equal(frame.values(frame.levels[0]), pixels[~air])


def test_negative_padding_written_as_unsigned_is_understood(tmp_path):
    pixels = np.where(breast() == 0, -2000, breast().astype(np.int16))
    made = dataset(pixels, WindowCenter=-1000, WindowWidth=9000)
    made.add_new("PixelPaddingValue", "US", 65536 - 2000)
    assert np.array_equal(render(save(tmp_path / "a", made)) == 0, pixels == -2000)


def test_without_a_window_the_breast_gets_the_range_not_the_label_or_the_air(tmp_path):
    tissue = breast((400, 320))
    pixels = np.where(tissue > 0, tissue + 9000, 300).astype(np.uint16)
    pixels[10:40, 280:310] = pixels[200, 100] = 65535
    shown = render(write_dicom(tmp_path / "a", pixels, **NO_WINDOW))
    low, high = np.percentile(shown[tissue > 0], [1, 99.5])
    assert low < 40
    assert 190 < high < 255
    assert shown[399, 319] == 0


@pytest.mark.parametrize("value", [0, 700])
def test_a_blank_image_without_a_window_is_even(tmp_path, value):
    pixels = np.full((40, 40), value, np.uint16)
    assert np.ptp(render(write_dicom(tmp_path / "a", pixels, **NO_WINDOW))) == 0


def test_each_tomosynthesis_frame_has_its_own_window(tmp_path):
    def group(center):
        return item(FrameVOILUTSequence=[item(WindowCenter=center, WindowWidth=1000)])

    path = write_dicom(
        tmp_path / "a",
        np.full((3, 8, 8), 2000, np.uint16),
        SharedFunctionalGroupsSequence=[group(2000)],
        PerFrameFunctionalGroupsSequence=[group(1000), item(), group(3000)],
    )
    assert [render(path, frame=index)[0, 0] for index in range(3)] == [255, 128, 0]
