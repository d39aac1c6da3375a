"""Pixels, heat, marks, clicks and measurements agree on where a thing is."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tests.builders import LAYOUTS, write_dicom
from tests.ui.viewer.room import analysed, box, centre_of, finding_on, image_of, seen, study_of
from workstation.imaging.files import render
from workstation.imaging.regions import fill

SHAPE = (128, 64)  # as hung, of pixels 0.2 mm wide and 0.1 mm high: a square
ROWS, COLUMNS = slice(32, 48), slice(16, 24)  # a bright square, 1.6 mm a side
SQUARE = [(15.5, 31.5), (23.5, 47.5)]


def spotted(room, layout, side="L"):
    """The image, the mask of its square in the stored layout, and the square's stored corners."""
    hung = np.full(SHAPE, 800, np.uint16)
    hung[ROWS, COLUMNS] = 3600
    spacing = [0.2, 0.1] if layout.transpose else [0.1, 0.2]  # between rows, between columns
    image = room.mammogram(side + "CC", hung, layout=layout, ImagerPixelSpacing=spacing)
    corners = np.sort(layout.move(SQUARE, SHAPE), axis=0)
    return image, layout.apply(hung) > 800, corners


def expected_centre(canvas, side):
    """Of the square on screen, worked out without the transform."""
    width, height = canvas.device_size
    left = 0 if side == "L" else width - height
    return np.array([left + height * 20 / 64, height * 40 / 128])


@pytest.mark.parametrize("side", "LR")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_tissue_heat_and_outline_land_on_one_place(room, layout, side):
    image, mask, corners = spotted(room, layout, side)
    canvas = room.open(image)
    expected = expected_centre(canvas, side)
    bright = seen(canvas)[..., 0] > 137
    assert centre_of(bright) == pytest.approx(expected, abs=1)
    assert bright.any(0).sum() == pytest.approx(bright.any(1).sum(), abs=2)  # square on screen

    room.open(analysed(image, mask))
    colours = seen(canvas)
    assert centre_of(colours[..., 0] - colours[..., 2] > 30) == pytest.approx(expected, abs=1)

    room.open(analysed(image, findings=[finding_on(image, box(*corners.ravel()))]))
    colours = seen(canvas)
    rows, columns = np.nonzero(colours[..., 0] - colours[..., 2] > 25)
    middle = np.array([columns.min() + columns.max(), rows.min() + rows.max()]) / 2 + 0.5
    assert middle == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_clicks_strokes_and_measurements_come_back_in_stored_pixels(room, layout):
    image, mask, corners = spotted(room, layout)
    canvas = room.open(analysed(image, mask))
    ratio = canvas.devicePixelRatioF()
    centre = expected_centre(canvas, "L") / ratio
    half = canvas.device_size[1] / 16 / ratio

    room.press("S")
    room.click(centre)
    image_id, outline = room.last("outline_drawn")
    assert image_id == image.id
    assert np.array_equal(fill(outline, canvas.overlay.segments.grid), mask)

    room.press("D")
    room.drag(*(centre + half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])))
    assert room.last("outline_drawn")[1].bounds == pytest.approx(corners.ravel(), abs=0.15)

    room.press("M")
    room.drag(centre, centre + np.array([3, 4]) * half / 0.8)
    room.press("O")
    room.drag(centre - half, centre + half)
    ruler, ellipse = (each.lines(image.info) for each in canvas.pane.measurements)
    assert ruler[0] == "5.0 mm"
    assert ellipse[:2] == ["1.6 × 1.6 mm, 2.0 mm²", "Mean 3600.0, SD 0.0"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_to_one_shows_each_stored_pixel_on_one_device_pixel(room, layout):
    hung = np.random.default_rng(1).integers(0, 4096, (201, 151), np.uint16)
    image = room.mammogram("RMLO", hung, layout=layout)
    canvas = room.open(image)
    room.press("Z")
    left, top = canvas.transform.corner
    assert np.array_equal(seen(canvas)[top : top + 201, left : left + 151, 0], render(image.path))


@pytest.mark.parametrize("layout", [LAYOUTS[0], LAYOUTS[5]])
def test_mirroring_takes_the_heat_along_and_is_labelled(room, layout):
    image, mask, _ = spotted(room, layout)
    canvas = room.open(analysed(image, mask))
    side = canvas.device_size[1]
    before = seen(canvas)[:side, :side]
    room.press("Shift+M")
    assert np.abs(seen(canvas)[:side, :side] - before[:, ::-1]).mean() < 0.2
    assert "Mirrored" in room.captions()


def test_a_panned_picture_equals_one_drawn_afresh(room):
    noise = np.random.default_rng(2).integers(0, 4096, (1500, 1300), np.uint16)
    hot = np.random.default_rng(3).random((30, 26)).repeat(8, 0).repeat(8, 1) > 0.7
    image = analysed(room.mammogram("LCC", noise), hot)
    canvas = room.open(image)
    room.press("Shift+B")
    room.wheel(6, (300, 300))
    for step in range(8):
        room.drag((400, 400), (400 - 17 * step, 400 + 11 * step))
        panned = seen(canvas)
    camera = canvas.camera
    room.open(image)
    canvas.camera = camera
    assert (np.abs(seen(canvas) - panned) > 1).mean() < 0.001


def test_fine_stripes_shown_small_come_out_an_even_grey(room):
    stripes = np.tile(np.array([0, 4095], np.uint16), (3000, 1200))
    canvas = room.open(study_of(image_of(write_dicom(room.path(), stripes))))
    assert np.ptp(seen(canvas)[20:-20, 20:300]) <= 2


@pytest.mark.skipif("QT_SCALE_FACTOR" in os.environ, reason="this is the scaled run")
@pytest.mark.parametrize("scale", ["1.5"])
def test_all_of_this_holds_on_a_dense_screen(scale):
    # Qt reads the scale once, at start-up.
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__],
        env=os.environ | {"QT_SCALE_FACTOR": scale},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stdout
