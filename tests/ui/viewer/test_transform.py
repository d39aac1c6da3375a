import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import LAYOUTS
from workstation.domain.geometry import Spacing
from workstation.domain.image import ImageInfo, Modality, Side
from workstation.ui.viewer.transform import Placement, Transform

millimetres, offsets = st.floats(0.03, 0.5), st.floats(-300, 300)
infos = st.builds(
    ImageInfo,
    shape=st.tuples(st.integers(1, 6000), st.integers(1, 6000)),
    modality=st.just(Modality.MG),
    side=st.sampled_from([None, *Side]),
    spacing=st.none() | st.builds(Spacing, millimetres, millimetres),
    hanging=st.sampled_from(LAYOUTS),
)
transforms = st.builds(
    Transform,
    st.builds(Placement, infos),
    st.tuples(st.integers(50, 4000), st.integers(50, 4000)),
    st.floats(0.5, 100),
    st.tuples(offsets, offsets),
)


@given(transforms, st.tuples(offsets, offsets))
def test_screen_and_stored_points_round_trip(transform, point):
    assert transform.to_stored(transform.to_screen(point)) == pytest.approx(point, abs=1e-6)


@given(transforms)
def test_a_millimetre_is_as_long_in_either_direction(transform):
    spacing = transform.placement.info.spacing or Spacing(*transform.placement.pixel)
    origin, *ends = transform.to_screen([(0, 0), (1 / spacing.x_mm, 0), (0, 1 / spacing.y_mm)])
    assert np.linalg.norm(ends - origin, axis=1) == pytest.approx([transform.scale] * 2)


@given(transforms, st.floats(0.3, 3), st.tuples(offsets, offsets))
def test_zoom_keeps_the_point_under_the_mouse(transform, factor, mouse):
    under = transform.to_stored(mouse)
    assert transform.zoomed(factor, mouse).to_screen(under) == pytest.approx(mouse, abs=2.01)
