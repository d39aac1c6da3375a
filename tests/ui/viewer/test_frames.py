"""Decoding on demand, previews, read-ahead and the memory bound."""

import threading

import numpy as np
import pytest
from pydicom import uid

from tests.builders import breast, write_ultrasound
from tests.ui.viewer.room import image_of, seen, study_of
from workstation.imaging.image import Image
from workstation.ui.viewer.frames import Frames, Want


@pytest.fixture
def decoded(monkeypatch):
    """The frames decoded in full. Clear `gate` to hold them up."""

    class Log(list):
        gate = threading.Event()

    log, decode = Log(), Image.frame
    log.gate.set()

    def frame(self, index=0):
        assert threading.current_thread() is not threading.main_thread()
        log.gate.wait(60)
        log.append((self.info.sop_uid, index))
        return decode(self, index)

    monkeypatch.setattr(Image, "frame", frame)
    yield log
    log.gate.set()


def ramp(frames):
    return np.stack([np.full((40, 40), 4 * (index + 1), np.uint8) for index in range(frames)])


def test_a_preview_is_labelled_and_unmeasured_until_the_image_replaces_it(room, qtbot, decoded):
    image = room.mammogram("LCC", breast((2600, 1400)), syntax=uid.JPEG2000Lossless)
    decoded.gate.clear()
    room.viewer.show_study(room.four_views())  # left while its decoding is under way
    qtbot.wait(100)
    room.viewer.show_study(study_of(image))
    qtbot.waitUntil(lambda: "Preview" in room.captions(), timeout=60_000)
    preview = seen(room.canvas)
    qtbot.keySequence(room.viewer, "O")
    for kind, at in (("MouseButtonPress", (20, 200)), ("MouseButtonRelease", (90, 300))):
        room.mouse(kind, at)
    (ellipse,) = room.canvas.pane.measurements
    assert not room.viewer.gestures.busy and not ellipse.statistics
    decoded.gate.set()
    room.settle()
    assert "Preview" not in room.captions() and "Mean" in ellipse.statistics
    room.press("Backspace")
    assert np.abs(seen(room.canvas) - preview).mean() < 1


def test_a_stack_scrolls_and_is_decoded_on_demand(room, decoded):
    canvas = room.open(room.mammogram("LCC", ramp(60)))
    assert len(decoded) < 10
    room.wheel(-30)
    room.settle()
    assert seen(canvas)[200, 200, 0] == 4 * 31
    assert "Slice 31/60" in room.captions() and "No model" in room.captions()
    assert len(decoded) < 20
    room.wheel(99)
    assert canvas.frame_index == 0


def test_a_frame_keeps_its_own_number_while_the_next_is_decoded(room, decoded):
    canvas = room.open(room.mammogram("LCC", ramp(60)))
    decoded.gate.clear()
    room.wheel(-30)
    assert seen(canvas)[200, 200, 0] == 4 and "Slice 1/60" in room.captions()
    decoded.gate.set()


def test_cine_plays_every_frame_in_a_loop_and_stops_with_the_study(room, qtbot):
    canvas = room.open(image_of(write_ultrasound(room.path(), ramp(5), FrameTime=5)))
    shown = []
    room.viewer.feed.changed.connect(lambda: shown.append(canvas.frame_index))
    room.press("Y")
    qtbot.waitUntil(lambda: len(shown) > 7, timeout=60_000)
    assert shown[:8] == [0, 1, 2, 3, 4, 0, 1, 2]
    room.open(room.mammogram())
    assert room.viewer.feed.playing is None


def test_a_study_read_ahead_is_on_screen_at_once(room, decoded):
    following = room.four_views()
    room.open(room.four_views())
    room.viewer.prefetch(following)
    room.settle()
    room.viewer.show_study(following)
    assert all(canvas.frame for canvas in room.canvases)
    assert len(decoded) == 8
    room.viewer.show_study(None)
    assert room.viewer.frames.nbytes == 0


def test_the_cache_keeps_to_its_budget_and_to_what_is_needed_most(room, qtbot, decoded):
    wants = [Want(room.mammogram("LCC", breast((400, 400)))) for _ in range(8)]
    budget = 4 * wants[0].likely_bytes
    frames = Frames(room.viewer, budget)
    for at in range(6):
        frames.want([wants[at]], wants[at + 1 :])
        qtbot.waitUntil(lambda: not frames.busy, timeout=60_000)
        assert frames.nbytes <= budget
        assert all(frames.get(want) for want in wants[at : at + 3])
    assert len(decoded) == len(set(decoded))
    assert frames.get(wants[0]) is None
