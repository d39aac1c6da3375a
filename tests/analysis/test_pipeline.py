"""The shipped models, through the whole pipeline."""

import itertools

import cv2
import numpy as np
import pytest
import skimage.data

from workstation.analysis.catalogue import shipped
from workstation.analysis.modality import propose_modality
from workstation.analysis.pipeline import analyse, classify_outline
from workstation.analysis.segments import segment, toggle_segment
from workstation.domain.analysis import Status
from workstation.domain.errors import CancelledError, UnsupportedError
from workstation.domain.geometry import Orientation, Outline
from workstation.domain.image import Modality
from workstation.imaging.files import load_picture
from workstation.imaging.regions import fill
from workstation.training.defaults.callipers import paint_marks


@pytest.fixture(scope="module")
def read(picture):
    def run(modality, pixels):
        return analyse(picture(np.ascontiguousarray(pixels)), shipped(modality))

    return run


@pytest.fixture(scope="module")
def mass(generated, read):
    return read(Modality.MG, generated(Modality.MG)[0])


def holds(outline, point):
    return cv2.pointPolygonTest(np.float32(outline.rings[0]), tuple(map(float, point)), False) >= 0


@pytest.mark.parametrize("modality", [Modality.MG, Modality.US])
def test_a_lesion_is_marked_where_it_is(generated, read, modality):
    pixels, lesion = generated(modality)
    best = read(modality, pixels).candidates[0]
    assert best.marked
    assert holds(best.outline, lesion)
    assert holds(best.outline, best.point)


def test_every_layout_gives_the_same_findings(generated, read, mass):
    pixels, _ = generated(Modality.MG)
    for flags in itertools.product([False, True], repeat=3):
        layout = Orientation(*flags)
        turned = read(Modality.MG, layout.apply(pixels))
        for own, other in zip(mass.candidates, turned.candidates, strict=True):
            assert other.score == pytest.approx(own.score, abs=1e-4)
            assert other.point == pytest.approx(layout.move(own.point, pixels.shape), abs=0.2)
            moved = layout.move(own.outline.points, pixels.shape)
            assert other.outline.points == pytest.approx(moved, abs=0.1)


def test_the_mark_survives_another_scanner(generated, read):
    pixels, lesion = generated(Modality.MG)
    darker = (255 * (pixels / 255) ** 1.7).astype(np.uint8)
    best = read(Modality.MG, np.pad(cv2.resize(darker, None, fx=2, fy=2), 150)).candidates[0]
    assert best.marked
    assert holds(best.outline, np.array(lesion) * 2 + 150)


def test_callipers_and_text_do_not_drive_the_result(generated, read):
    pixels, (x, y) = generated(Modality.US)
    clean, rng = read(Modality.US, pixels), np.random.default_rng(0)
    for box in ((x - 80, y - 60, 160, 120), (200, 450, 120, 90)):
        painted = pixels.copy()
        paint_marks(painted, box, rng)
        result = read(Modality.US, painted)
        assert result.score == pytest.approx(clean.score, abs=0.1)
        assert [holds(c.outline, (x, y)) for c in result.candidates if c.marked] == [True]


def test_heat_and_findings_agree(mass):
    segments = segment(mass.evidence)
    heat, best = segments.scores[segments.labels], mass.candidates[0]
    assert heat[fill(best.outline, segments.grid)].max() == pytest.approx(best.score, abs=0.15)
    assert heat.max() <= best.score + 0.02


def test_a_click_adds_a_segment_and_another_takes_it_out(mass):
    segments, outline = segment(mass.evidence), mass.candidates[0].outline
    click = (outline.bounds[0] - 25, mass.candidates[0].point[1])
    grown = toggle_segment(outline, segments, click)
    before, after = fill(outline, segments.grid), fill(grown, segments.grid)
    assert len(np.unique(segments.labels[after & ~before])) == 1
    back = fill(toggle_segment(grown, segments, click), segments.grid)
    assert (back != before).sum() < 0.02 * before.sum()
    assert toggle_segment(outline, segments, (790, 5)) == outline


def test_a_readers_outline_is_classified(generated, picture, mass):
    image, model, best = (
        picture(generated(Modality.MG)[0]),
        shipped(Modality.MG),
        mass.candidates[0],
    )
    drawn = classify_outline(image, model, best.outline)
    assert drawn.outline == best.outline
    assert drawn.malignancy == pytest.approx(best.malignancy, abs=0.1)
    with pytest.raises(UnsupportedError, match="none of the tissue"):
        classify_outline(image, model, Outline.of([(760, 5), (790, 5), (790, 30)]))


@pytest.mark.parametrize("modality", list(Modality))
def test_what_is_not_this_modality_gets_no_result(generated, read, modality):
    strangers = [generated(other)[0] for other in Modality if other is not modality] + [
        np.zeros((300, 300), np.uint8),
        np.full((300, 300, 3), (200, 100, 180), np.uint8),
        np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8),
        np.tile(np.arange(256, dtype=np.uint8), (300, 1)),
        skimage.data.astronaut(),
        skimage.data.brick(),
        skimage.data.coins(),
        generated(modality)[0][:20, :20],
    ]
    for number, pixels in enumerate(strangers):
        result = read(modality, pixels)
        assert (result.status, result.score, result.candidates) == (Status.UNSUPPORTED, None, ()), (
            number
        )
        assert result.error


def test_a_negative_is_refused(generated, read):
    assert "negative" in read(Modality.MG, 255 - generated(Modality.MG)[0]).error


def test_the_modality_is_proposed_from_the_pixels(generated, picture):
    assert [propose_modality(picture(generated(each)[0])) for each in Modality] == list(Modality)
    assert propose_modality(picture(skimage.data.astronaut())) is None


def test_a_large_slide_gets_heat_everywhere(generated, read):
    pixels = np.tile(generated(Modality.HISTOLOGY)[0], (2, 3, 1))
    result = read(Modality.HISTOLOGY, pixels)
    assert result.label in ("benign", "malignant")
    assert (result.evidence.grid.height, result.evidence.grid.width) == pixels.shape[:2]
    assert segment(result.evidence).labels.all()


def test_progress_can_cancel(generated, picture):
    def cancel(_):
        raise CancelledError

    with pytest.raises(CancelledError):
        analyse(picture(generated(Modality.MG)[0]), shipped(Modality.MG), cancel)


@pytest.mark.parametrize("name", ["GH133.dcm", "MG1_JPLY"])
def test_real_digital_mammograms_are_familiar(real_data, name):
    result = analyse(load_picture(real_data / "dicom" / name), shipped(Modality.MG))
    assert (result.status, result.unfamiliar) == (Status.OK, "")
