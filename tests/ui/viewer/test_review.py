"""The model's output on the image, and what the reader does with it."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests.builders import breast, write_ultrasound
from tests.ui.viewer.room import analysed, box, finding_on, image_of, seen, study_of
from workstation.domain.analysis import Analysis, Label, Status
from workstation.domain.finding import Verdict
from workstation.imaging.heat import Palette, colours
from workstation.imaging.regions import fill
from workstation.ui.viewer.hanging import Layout
from workstation.ui.viewer.raster import pixels_of

SHAPE = (128, 128)
FIRST, SECOND = box(15.5, 31.5, 31.5, 47.5), box(63.5, 63.5, 79.5, 79.5)
SHIFT = Qt.KeyboardModifier.ShiftModifier


def with_marks(image):
    """Two hot squares; the first is marked and the second is a weak candidate."""
    hot = np.zeros(SHAPE, bool)
    hot[32:48, 16:32] = hot[64:80, 64:80] = True
    return analysed(image, hot, [finding_on(image, FIRST, 0.8), finding_on(image, SECOND, 0.3)])


@pytest.fixture
def image(room):
    return with_marks(room.mammogram("LCC", breast(SHAPE)))


def coloured(canvas):
    return np.ptp(seen(canvas), axis=2).any()


def colour_at(room, stored):
    x, y = room.at(stored).astype(int)
    return seen(room.canvas)[y, x]


def test_heat_is_red_on_suspicion_and_leaves_other_tissue_nearly_grey(room, image):
    room.open(image)
    (red, _, blue), cold = colour_at(room, (24, 40)), colour_at(room, (30, 90))
    assert red > blue + 40
    assert 0 < cold[2] - cold[0] < 12


def test_the_colour_blind_palette_rises_in_lightness():
    lightness = colours(Palette.COLOUR_BLIND) @ (0.2126, 0.7152, 0.0722)
    assert (np.diff(lightness[::8]) > 0).all()


def test_one_key_hides_everything_and_says_so(room, image):
    plain = seen(room.open(replace(image, analysis=None, findings=())))
    canvas = room.open(image)
    room.press("Shift+B", "C")
    assert np.array_equal(seen(canvas), plain)
    assert "CAD hidden" in room.captions()
    room.press("C")
    assert coloured(canvas)


def test_binarised_view_follows_threshold_and_opacity(room, image):
    room.open(image)
    controls = room.viewer.overlay_controls()
    room.press("B")
    controls.opacity.setValue(100)
    assert (colour_at(room, (24, 40)).min(), colour_at(room, (30, 90)).max()) == (255, 0)
    controls.threshold.setValue(99)
    assert colour_at(room, (24, 40)).max() == 0


def test_threshold_changes_what_is_shown_and_never_passes_for_no_findings(room, image, qtbot):
    canvas = room.open(image)
    controls = room.viewer.overlay_controls()
    assert canvas.findings == [image.findings[0]]
    with qtbot.waitSignal(room.viewer.shown_findings_changed):
        controls.threshold.setValue(25)
    assert len(canvas.findings) == 2
    controls.threshold.setValue(90)
    assert "0 shown, 1 under your threshold" in room.captions()
    assert room.viewer.shows(image, finding_on(image, SECOND, 0.1, Verdict.ACCEPTED))
    controls.reset.click()
    assert room.viewer.threshold(image) == 0.5


def test_homogeneity_makes_the_segments_again(room):
    image = room.mammogram("LCC", breast(SHAPE))
    evidence = replace(analysed(image).analysis.evidence, grey=breast(SHAPE, bits=8))
    canvas = room.open(replace(image, analysis=Analysis(Status.OK, "test 1", evidence=evidence)))
    controls, counts = room.viewer.overlay_controls(), []
    controls.criterion.textActivated.emit("Brightness")
    for position in (-8, 8):
        controls.tolerance.setValue(position)
        room.settle()
        counts.append(len(canvas.overlay.segments.scores))
    assert counts[0] > 2 * counts[1]


def test_no_two_states_read_alike(room, image):
    bare = replace(image, analysis=None, findings=())
    outcomes = {
        "Not analysed": None,
        "Analysis failed\nDisk <b>gone</b>": Analysis(Status.FAILED, error="Disk <b>gone</b>"),
        "No model for this image\nDoppler": Analysis(Status.UNSUPPORTED, error="Doppler"),
        "Unfamiliar image\nA negative": Analysis(Status.OK, "test 1", unfamiliar="A negative"),
        "Suspicious": Analysis(Status.OK, "test 1", label=Label.MALIGNANT),
        "No findings": Analysis(Status.OK, "test 1"),
    }
    symbols = set()
    for words, analysis in outcomes.items():
        footer = room.open(replace(bare, analysis=analysis)).parent().footer
        assert [each for each in outcomes if each in footer.text] == [words]
        assert "<b>" not in footer.toolTip()
        symbols.add(footer.text[0])
    assert len(symbols) == len(outcomes)
    room.viewer.set_progress(bare.id, 0.4)
    assert "Analysing 40%" in room.captions()
    assert "No findings" not in room.captions()


def test_verdicts_differ_on_the_image(room, image):
    pictures = set()
    for verdict in (None, Verdict.ACCEPTED, Verdict.REJECTED):
        marked = replace(image, findings=(finding_on(image, FIRST, verdict=verdict),))
        pictures.add(seen(room.open(marked)).tobytes())
    assert len(pictures) == 3


def test_a_result_never_reaches_another_image(room, image):
    other = study_of(room.mammogram("LCC", np.full(SHAPE, 2000, np.uint16)))
    for settle in (False, True):
        room.viewer.show_study(study_of(image))
        if settle:
            room.settle()
        room.viewer.show_study(other)
        assert not room.canvas.findings and room.canvas.overlay is None
        room.settle()
        assert np.unique(seen(room.canvas)).size == 2


def test_a_result_stays_on_its_own_frame(room):
    clip = image_of(write_ultrasound(room.path(), np.stack([breast(SHAPE, 8)] * 3)))
    clip = with_marks(replace(clip, info=replace(clip.info, unsupported="")))
    canvas = room.open(clip)
    assert coloured(canvas)
    room.press(".", "D")
    assert not coloured(canvas)
    assert "Frame not analysed" in room.captions()
    room.drag((100, 100), (200, 100), (200, 200))
    assert [name for name, *_ in room.heard] == ["message"]
    room.viewer.select_finding(clip.findings[0].id)
    assert canvas.frame_index == 0 and coloured(canvas)


def test_a_click_picks_a_shown_finding_only(room, image):
    room.open(image)
    room.click(room.at((72, 72)))
    room.click(room.at((24, 40)))
    assert room.heard == [("finding_picked", image.findings[0].id)]


def test_selecting_brings_the_finding_into_view(room, image):
    canvas = room.open(study_of(room.mammogram("RCC"), image))
    room.press("4")
    room.viewer.select_finding(image.findings[0].id)
    assert room.viewer.active_image is image
    room.wheel(10, (400, 450))
    assert room.at((24, 40)).min() < 0
    room.viewer.select_finding(image.findings[0].id)
    assert room.at((23.5, 39.5)) == pytest.approx(np.divide(canvas.device_size, 2), abs=2)


def test_segment_clicks_add_and_remove_even_before_the_last_is_stored(room, image):
    canvas = room.open(image)
    grid, finding = canvas.overlay.segments.grid, image.findings[0]
    room.viewer.select_finding(finding.id)
    room.click(room.at((72, 72)), keys=SHIFT)
    edited, outline = room.last("outline_edited")
    assert edited == finding.id
    assert np.array_equal(fill(outline, grid), fill(FIRST, grid) | fill(SECOND, grid))
    room.click(room.at((24, 40)), keys=SHIFT)
    assert np.array_equal(fill(room.last("outline_edited")[1], grid), fill(SECOND, grid))
    room.click(room.at((72, 72)), keys=SHIFT)
    assert "last segment" in room.last("message")[0]


def test_a_segment_never_joins_a_finding_on_another_image(room, image):
    other = with_marks(room.mammogram("RCC", breast(SHAPE)))
    room.open(study_of(other, image))
    room.viewer.select_finding(image.findings[0].id)
    canvas = room.canvases[0]
    room.click(room.at((72, 72), canvas), canvas=canvas, keys=SHIFT)
    assert [heard[:2] for heard in room.heard] == [("outline_drawn", other.id)]


def test_a_stroke_is_dropped_when_the_study_changes_under_it(room, image):
    room.open(image)
    room.press("D")
    room.mouse("MouseButtonPress", (100, 100))
    room.mouse("MouseMove", (200, 100))
    room.open(room.mammogram())
    room.mouse("MouseMove", (200, 200))
    room.mouse("MouseButtonRelease", (100, 200))
    assert not room.heard


def test_a_slip_of_the_hand_or_a_stroke_on_the_prior_makes_no_finding(room, image):
    room.open(study_of(image), study_of(room.mammogram()))
    room.press("P", "D")
    room.click((100, 100))
    room.drag((100, 100), (200, 100), (200, 200), canvas=room.canvases[1])
    assert [name for name, *_ in room.heard] == ["message", "message"]


def test_held_marks_wait_for_the_first_look_in_each_study(room, image):
    room.viewer.preferences.set(hold_marks=True)
    own = finding_on(image, SECOND, verdict=Verdict.ACCEPTED, drawn=True)
    canvas = room.open(replace(image, findings=(*image.findings, own)))
    assert room.viewer.marks_held
    assert (canvas.findings, canvas.overlay) == ([own], None)
    assert "finding" not in room.captions()
    room.press("C")
    assert len(canvas.findings) == 2 and canvas.overlay
    room.open(replace(image, analysis=Analysis(Status.FAILED, error="x")))
    assert room.viewer.marks_held and "failed" in room.captions()
    room.open(replace(image, findings=(finding_on(image, FIRST, verdict=Verdict.REJECTED),)))
    assert not room.viewer.marks_held


def test_a_thumbnail_is_centred_on_its_finding_even_off_screen(room, qtbot):
    pixels = np.zeros(SHAPE, np.uint16)
    pixels[32:48, 16:32] = 4000
    image = with_marks(room.mammogram("LMLO", pixels))
    room.viewer.preferences.set(layout=Layout.SINGLE)
    room.viewer.show_study(study_of(room.mammogram("RCC"), image))
    with qtbot.waitSignal(room.viewer.thumbnail_ready, timeout=60_000) as ready:
        room.viewer.request_thumbnail(image.findings[0], 72)
    rows, columns = np.nonzero(pixels_of(ready.args[1])[..., 0] > 125)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (16, 55, 16, 55)
