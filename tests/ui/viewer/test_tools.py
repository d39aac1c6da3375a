from datetime import date

import numpy as np
import pytest
from PIL import Image

from tests.builders import scan_region, write_ultrasound
from tests.ui.viewer.room import RIGHT, image_of, seen, study_of
from workstation.domain.image import Modality


def test_magnifier_shows_full_resolution_under_the_mouse(room):
    pixels = np.random.default_rng(0).integers(0, 256, (2000, 1600), np.uint8)
    canvas = room.open(room.mammogram("LCC", pixels))
    room.press("G")
    room.mouse("MouseMove", (200, 250))
    x, y = np.round(np.add(canvas.to_stored(canvas.lens), 0.5)).astype(int)
    assert np.array_equal(
        seen(canvas)[220:280, 170:230, 0], pixels[y - 30 : y + 30, x - 30 : x + 30]
    )
    room.press("Esc")
    assert canvas.lens is None


def test_air_stays_black_inverted_enhanced_and_under_any_window(room):
    canvas = room.open(room.mammogram(PixelPaddingValue=0))
    plain = seen(canvas)[..., 0]
    room.press("I")
    assert seen(canvas)[250, 60, 0] == pytest.approx(255 - plain[250, 60], abs=1)
    room.press("Shift+W")
    room.drag((100, 100), (300, 400), button=RIGHT)
    assert not seen(canvas)[:, 380:].any() and seen(canvas)[250, 60].all()
    assert {"Inverted", "Enhanced"} <= set(room.captions().splitlines())


def test_local_contrast_raises_detail_in_dark_and_bright_tissue_alike(room):
    pixels = np.full((400, 400), 900, np.uint16)
    pixels[200:] = 3200
    pixels[:, np.arange(400) % 8 < 4] += 150
    canvas = room.open(room.mammogram("LCC", pixels))
    before = seen(canvas)[[100, 400], 50:350, 0].std(1)
    room.press("Shift+W")
    assert (seen(canvas)[[100, 400], 50:350, 0].std(1) > 1.5 * before).all()


def test_named_windows_come_in_turn(room):
    names = {"WindowCenterWidthExplanation": ["NORMAL", "HARDER"]}
    windows = {"WindowCenter": [2000, 1500], "WindowWidth": [4000, 800]}
    canvas = room.open(room.mammogram(**names, **windows))
    before = seen(canvas)
    room.press("W")
    assert "HARDER" in room.captions() and "W 800 L 1500" in room.captions()
    assert seen(canvas).max() == 255 > before.max()


def test_a_ruler_takes_the_scale_of_its_region_and_invents_none(room):
    regions = [scan_region(0, 0, 39, 95, cm=0.01), scan_region(40, 0, 79, 95, cm=0.03)]
    image = image_of(write_ultrasound(room.path(), SequenceOfUltrasoundRegions=regions))
    canvas = room.open(image)
    room.press("M")
    for start, end in (((5, 10), (25, 10)), ((50, 30), (70, 30)), ((30, 60), (50, 60))):
        room.drag(room.at(start), room.at(end))
    lengths = [each.lines(image.info)[0] for each in canvas.pane.measurements]
    assert lengths == ["2.0 mm", "6.0 mm", "20.0 px"]


def test_a_measurement_can_be_adjusted_and_removed(room):
    image = room.mammogram(EstimatedRadiographicMagnificationFactor=2)
    canvas = room.open(image)
    room.press("M")
    room.drag(room.at((10, 10)), room.at((30, 10)))
    room.drag(room.at((30, 10)), room.at((50, 10)))
    (ruler,) = canvas.pane.measurements
    assert ruler.lines(image.info) == ["2.0 mm", image.info.spacing.basis]
    room.press("Backspace")
    assert not canvas.pane.measurements


def test_ellipse_statistics_are_rescaled_and_leave_padding_out(room):
    pixels = np.zeros((100, 100), np.uint16)
    pixels[:50, :50], pixels[50:, :50] = 100, 300
    tags = {"PixelPaddingValue": 0, "RescaleSlope": 2, "RescaleIntercept": 10}
    canvas = room.open(room.mammogram("LCC", pixels, **tags))
    room.press("O")
    room.drag(room.at((29.5, 29.5)), room.at((69.5, 69.5)))
    room.drag(room.at((80, 10)), room.at((140, -20)))
    inside, outside = (each.statistics for each in canvas.pane.measurements)
    assert (inside, outside) == ("Mean 410.0, SD 200.0\nMin 210, max 610", "No tissue inside")


def test_histology_keeps_its_colours_and_is_measured_in_pixels(room, tmp_path):
    Image.new("RGB", (300, 200), (200, 90, 160)).save(tmp_path / "slide.png")
    image = image_of(tmp_path / "slide.png", modality=Modality.HISTOLOGY)
    canvas = room.open(image)
    assert seen(canvas)[250, 360].tolist() == [200, 90, 160]
    room.press("O", "Shift+W")
    room.drag(room.at((10, 10)), room.at((50, 30)))
    size, mean, *_ = canvas.pane.measurements[0].lines(image.info)
    assert (size, mean) == ("40.0 × 20.0 px, 628.3 px²", "Mean RGB 200.0 90.0 160.0")
    assert seen(canvas)[250, 360].argsort().tolist() == [1, 2, 0]


def test_corner_text_is_complete_and_off_the_image(room):
    image = room.mammogram("RMLO", KVP=29, LossyImageCompression="01")
    canvas = room.open(study_of(image, date=date(2024, 5, 6)))
    for words in ("R MLO", "2024-05-06", "29 kV", "Lossy", "Test, Patient", "0.1 mm"):
        assert words in room.captions()
    for caption in (canvas.parent().header, canvas.parent().footer):
        assert not caption.geometry().intersects(canvas.geometry())
        assert seen(caption).any()


def test_hiding_identity_blanks_captions_tags_and_burnt_in_text(room, qtbot):
    frame = np.full((96, 80), 200, np.uint8)
    regions = [scan_region(0, 20, 79, 95)]
    canvas = room.open(
        image_of(write_ultrasound(room.path(), frame, SequenceOfUltrasoundRegions=regions))
    )
    room.press("T")
    model = room.viewer.tags.model
    qtbot.waitUntil(lambda: bool(model.rows), timeout=60_000)
    assert "Test^Patient" in str(model.rows)
    room.viewer.hide_identity(True)
    assert "Test" not in room.captions() + str(model.rows)
    assert "P1" not in room.captions() + str(model.rows)
    (x, top), (_, inside) = room.at((40, 10)).astype(int), room.at((40, 50)).astype(int)
    assert not seen(canvas)[top, x].any() and seen(canvas)[inside, x].all()
    room.viewer.tags.search.setText("(0008,0060)")
    assert [row[-1] for row in model.rows] == ["US"]


def test_the_tag_browser_follows_the_active_image(room, qtbot):
    room.open(room.four_views())
    room.viewer.show_tags()
    room.viewer.tags.search.setText("view position")
    room.click((5, 5), canvas=room.canvases[3])
    qtbot.waitUntil(lambda: "MLO" in str(room.viewer.tags.model.rows), timeout=60_000)
    room.viewer.show_study(None)
    assert room.viewer.tags.model.rows == []


def test_an_unreadable_image_says_so_and_the_others_go_on(room):
    study = room.four_views()
    study.images[1].path.write_bytes(b"gone")
    room.open(study)
    assert [bool(canvas.error) for canvas in room.canvases] == [False, True, False, False]
    assert [bool(canvas.frame) for canvas in room.canvases] == [True, False, True, True]
    room.click((50, 50), canvas=room.canvases[1])
    room.press("Q", "Z", "W", "G", "M", "Shift+W")
    room.drag((50, 50), (90, 90))
    assert seen(room.canvas)[..., 0].max() > seen(room.canvas)[..., 2].max()  # the red notice
