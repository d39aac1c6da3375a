import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from workstation.domain.geometry import Grid, Orientation, Outline, Spacing
from workstation.imaging.regions import fill, trace


@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=3)))
def test_points_move_with_their_pixels(flags):
    layout, pixels = Orientation(*flags), np.arange(35).reshape(5, 7)
    x, y = layout.move((6, 1), pixels.shape).astype(int)
    assert layout.apply(pixels)[y, x] == pixels[1, 6]
    assert np.array_equal(layout.inverse().apply(layout.apply(pixels)), pixels)


def test_a_coarse_cell_lies_at_the_middle_of_its_pixels():
    grid = Grid.over((40, 80), (10, 10))
    assert grid.to_stored((0, 0)).tolist() == [3.5, 1.5]
    assert grid.to_cells((79.5, 39.5)).tolist() == [9.5, 9.5]


def test_diameter_uses_each_axis_spacing():
    box = Outline.of([(0, 0), (30, 0), (30, 20), (0, 20)])
    assert box.diameter(Spacing(0.1, 0.2)) == pytest.approx(5, abs=0.001)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)), st.floats(0.5, 9))
def test_a_traced_mask_fills_back_exactly(mask, cell):
    grid = Grid(mask.shape, 3.5, 7.5, cell * mask.shape[1], 2 * cell * mask.shape[0])
    outline = trace(mask, grid)
    assert np.array_equal(fill(outline, grid), mask) if mask.any() else outline is None
