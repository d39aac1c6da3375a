import numpy as np
import pytest

from workstation.features.descriptors import DESCRIPTORS, binary_patterns, gist, oriented_gradients
from workstation.features.patches import patch


def stripes(period, across=True):
    wave = 128 + 100 * np.sin(2 * np.pi * np.arange(224) / period)
    grey = np.tile(wave, (224, 1)).astype(np.uint8)
    return np.dstack([grey if across else grey.T] * 3)


@pytest.mark.parametrize(
    ("name", "length"), [("sift", 144 * 128), ("gist", 512), ("hog", 1764), ("lbp", 177)]
)
def test_every_patch_gives_a_finite_vector_of_one_length(name, length):
    flat, striped = DESCRIPTORS[name](stripes(9) * 0), DESCRIPTORS[name](stripes(9))
    assert flat.shape == striped.shape == (length,)
    assert np.isfinite(flat).all()
    assert not np.array_equal(flat, striped)


@pytest.mark.parametrize(
    ("period", "across", "expected"), [(6.7, True, (0, 0)), (23, True, (2, 0)), (23, False, (2, 4))]
)
def test_gist_peaks_at_the_scale_and_angle_of_stripes(period, across, expected):
    energy = gist(stripes(period, across)).reshape(4, 8, 16).mean(2)
    assert np.unravel_index(energy.argmax(), energy.shape) == expected


def test_hog_follows_the_direction_of_edges():
    bins = [oriented_gradients(stripes(20, a)).reshape(-1, 9).sum(0).argmax() for a in (1, 0)]
    assert bins == [0, 4]


def test_lbp_ignores_brightness():
    np.testing.assert_allclose(
        binary_patterns(stripes(20) // 2), binary_patterns(stripes(20) // 2 + 60), atol=0.1
    )


def test_a_lesion_lies_in_the_middle_of_its_patch_with_a_margin():
    pixels = np.zeros((100, 150), np.uint8)
    pixels[20:40, 100:120] = 90
    rows, columns = np.nonzero(patch(pixels, [(119.5, 19.5), (99.5, 39.5)]) > 127)
    assert (rows.mean(), columns.mean()) == pytest.approx((111.5, 111.5), abs=1)
    assert np.ptp(rows) == pytest.approx(224 / 1.5, abs=3)
