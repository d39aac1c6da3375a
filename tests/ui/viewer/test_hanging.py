from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from tests.builders import breast, write_dicom, write_ultrasound
from tests.ui.viewer.room import RIGHT, image_of, seen, study_of
from workstation.ui.viewer.calibration import CalibrationDialog
from workstation.ui.viewer.hanging import hang

FOUR = ["R CC", "L CC", "R MLO", "L MLO"]


def mirrored(room):
    right, left = (seen(canvas) for canvas in room.canvases[:2])
    return np.abs(right[:, ::-1] - left).mean() < 0.5 and left.any()


def test_four_views_hang_back_to_back_at_one_physical_scale(room):
    coarse = room.mammogram("LCC", breast((48, 40)), ImagerPixelSpacing=[0.2, 0.2])
    half = room.mammogram("LMLO", ImagerPixelSpacing=[0.05, 0.05])
    room.open(study_of(half, coarse, room.mammogram("RMLO"), room.mammogram("RCC")))
    assert room.labels == FOUR
    tissue = [seen(canvas)[..., 0] > 20 for canvas in room.canvases]
    heights = [mask.any(1).sum() for mask in tissue]
    assert heights == pytest.approx([heights[0]] * 3 + [heights[0] / 2], rel=0.04)
    assert all(mask[:, edge].any() for mask, edge in zip(tissue, (-1, 0, -1, 0), strict=True))
    right, left = (canvas.parent().geometry() for canvas in room.canvases[:2])
    assert (left.left() - right.right(), left.top()) == (2, right.top())


def test_space_steps_through_pairs_and_singles_and_comes_round(room):
    room.open(room.four_views())
    shown = []
    for _ in range(7):
        room.press("Space")
        shown.append(room.labels)
    assert shown == [FOUR[:2], FOUR[2:], *([label] for label in FOUR), FOUR]
    room.press("Shift+Space")
    assert room.labels == ["L MLO"]


def test_extra_repeated_missing_and_unknown_views_all_have_a_place(room):
    images = [room.mammogram(view) for view in ("RCC", "LCC", "LCC", "LMLO", "LML")]
    unknown = room.mammogram()
    images.append(replace(unknown, info=replace(unknown.info, side=None, view="")))
    study = study_of(*images)
    room.open(study)
    assert room.labels == ["R CC", "L CC (1 of 2)", "R MLO", "L MLO"]
    assert room.viewer.stage.viewports[2].canvas.pane is None
    steps = hang(study)
    assert [step.name for step in steps[:5]] == [
        "Four views (+3 more)",
        "CC pair",
        "CC pair, repeat 1",
        "MLO pair",
        "ML pair",
    ]
    assert steps[2].image_ids == [images[0].id, images[2].id]
    assert [step.image_ids for step in steps[5:]] == [[image.id] for image in images]
    assert steps[-1].name == "Side unknown, view unknown"


def test_one_breast_alone_fills_the_screen_and_says_so(room):
    room.open(study_of(room.mammogram("RMLO"), room.mammogram("RCC")), room.four_views())
    assert (room.viewer.sequence.step.name, room.labels) == ("Right breast only", ["R CC", "R MLO"])
    room.press("P")
    assert room.labels == ["R CC", "prior R CC", "R MLO", "prior R MLO"]


def test_a_tomosynthesis_or_raw_image_never_displaces_the_mammogram(room):
    stack = room.mammogram("LCC", np.stack([breast()] * 3))
    raw = room.mammogram()
    raw = replace(raw, info=replace(raw.info, for_processing=True))
    usual = room.four_views()
    steps = hang(study_of(stack, raw, *usual.images))
    assert steps[0].image_ids == [image.id for image in usual.images]


def test_the_prior_hangs_beside_the_same_view_and_is_labelled(room):
    prior = study_of(room.mammogram("LCC"), room.mammogram("RML"), date=date(2020, 3, 4))
    room.open(room.four_views(), prior)
    room.press("2", "P")
    assert room.labels == ["R CC", "L CC", "prior R CC", "prior L CC"]
    assert {"PRIOR", "2020-03-04"} <= set(room.captions(room.canvases[-1]).splitlines())
    assert "PRIOR" not in room.captions(room.canvases[1])
    assert room.viewer.sequence.steps[-1].name == "Prior R ML"
    room.press("P")
    assert room.labels == FOUR[:2]


def test_another_patients_study_is_never_hung_as_the_prior(room):
    room.viewer.preferences.set(prior=True)
    room.open(room.four_views(), room.four_views(patient_key=2))
    assert room.labels == FOUR


def test_ultrasound_hangs_in_pages_unlinked(room):
    room.open(study_of(*(image_of(write_ultrasound(room.path())) for _ in range(6))))
    assert room.labels[0] == "L Ultrasound (1 of 6)"
    room.wheel(2)
    assert [canvas.camera.zoom > 1 for canvas in room.canvases] == [True, False, False, False]
    room.press("Space")
    assert len(room.canvases) == 2


def test_zoom_pan_and_window_link_as_mirror_images(room):
    room.open(room.four_views())
    room.press("2")
    right = room.canvases[0]
    before, under = seen(right), right.to_stored(QPoint(250, 200))
    room.wheel(4, (250, 200))
    assert room.at(under) == pytest.approx((250, 200), abs=1.5)
    room.drag((200, 200), (230, 180))
    assert room.at(under) == pytest.approx((280, 180), abs=1.5)
    room.drag((200, 200), (150, 160), button=RIGHT)
    assert mirrored(room)
    room.press("F")
    assert seen(right).max() > before.max()
    room.press("0")
    assert np.array_equal(seen(right), before)
    room.press("L", "+", "I")
    assert np.array_equal(seen(room.canvases[1]), before[:, ::-1])


def test_the_image_cannot_be_lost_off_screen(room):
    canvas = room.open(room.mammogram())
    room.drag((10, 10), (9000, 9000))
    assert canvas.rect().contains(QPoint(*map(int, room.at((0, 0)))))


def test_a_refreshed_study_keeps_its_view_and_a_new_one_starts_afresh(room):
    study = room.four_views()
    room.open(study)
    room.press("Space", "+", "I")
    before = seen(room.canvas)
    room.open(replace(study, description="again"))
    assert np.array_equal(seen(room.canvas), before)
    room.open(room.four_views())
    assert (room.labels, room.canvas.camera.zoom, room.canvas.pane.look.inverted) == (
        FOUR,
        1,
        False,
    )


def test_a_corrected_side_moves_the_image_across(room):
    image = room.mammogram("LCC")
    study = study_of(image)
    canvas = room.open(study)
    assert canvas.transform.corner[0] == 0
    other = replace(image.info, side=room.mammogram("RCC").info.side)
    canvas = room.open(replace(study, images=(replace(image, info=other),)))
    assert room.labels == ["R CC"]
    assert canvas.transform.corner[0] + canvas.transform.extent[0] == canvas.device_size[0]


def test_double_click_shows_one_image_and_goes_back(room):
    room.open(room.four_views())
    for canvas, labels in ((room.canvases[2], ["R MLO"]), (None, FOUR)):
        room.mouse("MouseButtonDblClick", (50, 50), canvas)
        room.mouse("MouseButtonRelease", (50, 50), canvas)
        assert room.labels == labels


def test_quadrants_show_all_tissue_at_full_resolution_and_skip_air(room):
    left = breast((1500, 1200))
    pair = room.mammogram("RCC", left[:, ::-1]), room.mammogram("LCC", left)
    room.open(study_of(*pair))
    unseen = [left[:, ::-1] > 0, left > 0]
    room.press("Q")
    while "1:1 part" in room.captions():
        for canvas, mask in zip(room.canvases, unseen, strict=True):
            assert canvas.transform.magnification == pytest.approx(1)
            (x, y), (width, height) = canvas.transform.corner, canvas.device_size
            assert seen(canvas).any()
            mask[max(0, -y) : height - y, max(0, -x) : width - x] = False
        room.press("Q")
    assert not any(mask.any() for mask in unseen)


def test_true_size_is_calibrated_once_and_remembered(room):
    image = room.mammogram("LCC", np.full((400, 300), 3000, np.uint16))  # 40 mm by 30
    room.open(image)
    room.press("Shift+Z")
    dialog = room.viewer.findChild(CalibrationDialog)
    dialog.slider.setValue(500)
    dialog.accept()
    assert (seen(room.canvas)[..., 0] > 0).sum() == 200 * 150
    room.restart()
    room.open(image)
    room.press("Shift+Z")
    assert (seen(room.canvas)[..., 0] > 0).sum() == 200 * 150
    assert "True size" in room.captions()


def test_an_image_without_a_scale_has_no_true_size(room):
    room.open(image_of(write_dicom(room.path(), ImagerPixelSpacing=None)))
    room.press("Shift+Z")
    assert "no scale" in room.last("message")[0]
    assert "True size" not in room.captions()


def test_layout_and_settings_persist(room):
    study = room.four_views()
    room.open(study)
    room.press("3", "B", "Shift+B", "L")
    chosen = room.viewer.preferences.now
    room.restart()
    room.open(study)
    assert room.labels == FOUR[2:]
    assert room.viewer.preferences.now == chosen


def test_full_screen_takes_the_windows_keys_along_and_comes_back(room, qtbot):
    accept, accepted = QAction(room.viewer, shortcut="A"), []
    accept.triggered.connect(lambda: accepted.append(True))
    room.viewer.addAction(accept)
    room.open(room.four_views())
    room.press("F11")
    window = room.viewer.stage.window()
    assert window.isFullScreen()
    window.activateWindow()
    qtbot.waitUntil(lambda: QApplication.activeWindow() is window)
    room.press("A", "Space")
    assert (accepted, room.labels) == ([True], FOUR[:2])
    room.press("Esc")
    assert room.viewer.stage.window() is room.viewer
    assert room.viewer.stage.isVisible()


def test_every_key_is_taken_once_and_is_in_a_menu(room):
    def keys(actions):
        for action in actions:
            yield from keys(action.menu().actions()) if action.menu() else ()
            yield from (key.toString() for key in action.shortcuts())

    listed = [key for menu in room.viewer.menus() for key in keys(menu.actions())]
    assert sorted(set(listed)) == sorted(keys(room.viewer.actions()))
    assert len(listed) > 40
