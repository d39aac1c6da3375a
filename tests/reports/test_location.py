import math

import numpy as np
import pytest
from PIL import Image

from tests.builders import LAYOUTS, breast, write_mammogram
from tests.records.fakes import square
from tests.reports.studies import SHAPE, draw, filed, mammography
from workstation.domain.image import Modality, Side
from workstation.reading import reporting_lesions as lesions
from workstation.records import findings
from workstation.reports import phrases
from workstation.reports.location import Sighting, locate


@pytest.mark.parametrize("side", Side)
@pytest.mark.parametrize("clock", range(1, 13))
def test_two_projections_of_a_known_place_give_its_clock_position(side, clock):
    # Facing the patient, 3 o'clock is the outer side of her left breast and the inner of her right.
    upper, across = 0.4 * math.cos(clock * math.pi / 6), 0.4 * math.sin(clock * math.pi / 6)
    outer = across if side == Side.LEFT else -across
    oblique = (upper + outer) / math.sqrt(2)
    found = locate(side, [Sighting("CC", 0.5, outer, 50), Sighting("MLO", 0.5, oblique, 61)])
    assert (found.clock, found.depth, found.nipple_mm) == (clock, "middle", 60)
    assert ("outer" in found.quadrant) == (outer > 0.01)
    assert ("upper" in found.quadrant) == (upper > 0.01)


def test_one_view_gives_only_a_half_and_the_centre_gives_no_clock():
    assert locate(Side.LEFT, [Sighting("CC", 0.9, -0.3, None)]).quadrant == "inner"
    assert locate(Side.LEFT, [Sighting("MLO", 0.9, 0.15, None)]).quadrant == ""
    central = locate(Side.LEFT, [Sighting(view, 0.1, 0.02, None) for view in ("CC", "MLO")])
    assert (central.clock, central.quadrant, central.nipple_mm) == (None, "retroareolar", None)


@pytest.mark.parametrize("side", "RL")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_place_is_the_same_in_every_layout(db, tmp_path, side, layout):
    pixels = breast(SHAPE)[:, :: 1 if side == "L" else -1]
    paths = [
        write_mammogram(tmp_path / view, side, view, pixels, layout, ImagerPixelSpacing=[0.8, 0.8])
        for view in ("CC", "MLO")
    ]
    x = 80 if side == "L" else SHAPE[1] - 81
    images = sorted(filed(db, *paths).images, key=lambda image: image.info.view)
    ids = [draw(db, i, *layout.move((x, y), SHAPE)) for i, y in zip(images, (80, 45), strict=True)]
    lesions.link(db, *ids, "Reader")
    lesion = lesions.lesion_of(db, ids[0])
    details = lesion.details
    assert (lesion.side, details.quadrant, details.depth) == (side, "upper outer", "middle")
    assert details.clock == (1 if side == "L" else 11)
    assert details.size_mm == 18  # the diagonal of 16 pixels of 0.8 mm
    assert 80 <= details.nipple_mm <= 95


def test_a_png_gets_no_millimetres_and_no_inner_or_outer(db, tmp_path):
    Image.fromarray(breast(SHAPE, 8)).save(tmp_path / "a.png")
    study = filed(db, tmp_path / "a.png", modality=Modality.MG, side=Side.LEFT, view="CC")
    lesion = lesions.lesion_of(db, draw(db, study.images[0], 30, 60))
    assert phrases.position(lesion) == "posterior third"
    assert phrases.size(lesion) == "23 pixels (no scale)"


def test_a_header_that_the_pixels_contradict_gives_no_direction(db, tmp_path):
    mirrored = write_mammogram(tmp_path / "a", "L", "CC", breast(SHAPE)[:, ::-1])
    details = lesions.lesion_of(db, draw(db, filed(db, mirrored).images[0], 170, 60)).details
    assert (details.quadrant, details.depth) == ("", "posterior")


def test_a_breast_that_the_frame_cuts_off_gets_only_a_size(db, tmp_path):
    cut = write_mammogram(tmp_path / "a", "L", "CC", breast(SHAPE)[:, :150])
    lesion = lesions.lesion_of(db, draw(db, filed(db, cut).images[0]))
    assert (phrases.position(lesion), phrases.size(lesion)) == ("", "2.3 mm")


def test_the_proposal_follows_the_outline(db, tmp_path):
    finding = draw(db, mammography(db, tmp_path, ["LCC"]).images[0], 30, 60)
    assert lesions.lesion_of(db, finding).details.quadrant == "outer"
    findings.set_outline(db, finding, square(120, 160, 4), "Reader")
    details = lesions.lesion_of(db, finding).details
    assert (details.quadrant, details.depth) == ("inner", "anterior")
    assert details.size_mm == round(8 * 0.8 * np.sqrt(2))
