import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label

from workstation.cascade import codes
from workstation.cascade.combining import combine
from workstation.cascade.criteria import measure
from workstation.cascade.segments import label_segments, segment_means
from workstation.cascade.windows import form_windows
from workstation.domain.analysis import Criterion, Homogeneity


@st.composite
def scenes(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = (draw(st.integers(1, 90)), draw(st.integers(1, 90)))

    def field():
        coarse = rng.integers(0, 256, rng.integers(1, 9, 2), dtype=np.uint8)
        return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)

    homogeneity = Homogeneity(draw(st.sampled_from(Criterion)), draw(st.floats(0.25, 4)))
    grey = cv2.add(field(), rng.integers(0, 20, shape, dtype=np.uint8))
    return grey, field() >= draw(st.integers(0, 200)), field(), homogeneity


@given(scenes())
def test_segments_tile_the_tissue_and_each_is_connected(scene):
    labels = label_segments(*scene)
    assert np.array_equal(labels > 0, scene[1])
    assert len(np.unique(labels[labels > 0])) == labels.max()
    assert label(labels, connectivity=1).max() == labels.max()


@given(scenes())
def test_a_window_is_homogeneous_and_its_parent_is_not(scene):
    tissue, measures = scene[1], measure(*scene)
    windows = form_windows(measures, tissue)

    def passes(top, left, size):
        box = np.s_[top : top + size, left : left + size]
        ranges = [np.ptp(plane[box]) for plane in measures.planes]
        whole = tissue[box].sum() == size * size and size <= measures.extent
        return whole and (ranges <= measures.limits // 2).all()

    assert (windows.size[1:] ** 2).sum() == tissue.sum()
    for number in range(1, len(windows.size), 7):
        top, left, size = windows.top[number], windows.left[number], windows.size[number]
        assert (windows.index[top : top + size, left : left + size] == number).all()
        assert passes(top, left, size)
        assert not passes(top - top % (2 * size), left - left % (2 * size), 2 * size)


@given(scenes())
def test_segments_are_homogeneous_and_no_two_neighbours_could_merge(scene):
    measures = measure(*scene)
    windows = form_windows(measures, scene[1])
    labels = combine(windows, measures)[windows.index]
    planes = [*measures.planes, *np.indices(labels.shape)]
    limits = [*measures.limits, measures.extent - 1, measures.extent - 1]

    def homogeneous(*numbers):
        inside = np.isin(labels, numbers)
        return all(np.ptp(p[inside]) <= limit for p, limit in zip(planes, limits, strict=True))

    pairs = {
        (one, other)
        for side in (labels, labels.T)
        for one, other in zip(side[1:].ravel(), side[:-1].ravel(), strict=True)
        if one and other and one != other
    }
    assert all(map(homogeneous, range(1, labels.max() + 1, 5)))
    assert not any(homogeneous(*pair) for pair in sorted(pairs)[::10])


@given(scenes())
def test_route_codes_round_trip(scene):
    windows = form_windows(measure(*scene), scene[1])
    route = windows.route_codes()[1:]
    level, row, column = codes.decode(route)
    size = windows.root_size >> level
    assert len(set(route)) == len(route)
    assert np.array_equal(size, windows.size[1:])
    assert np.array_equal([row * size, column * size], [windows.top[1:], windows.left[1:]])


def test_a_code_spells_the_route():
    bottom_left_then_top_right = codes.encode(np.array([2]), np.array([2]), np.array([1]))
    assert bottom_left_then_top_right.tolist() == [0b1_10_01]


def test_segments_follow_the_edge_of_evidence_on_even_tissue():
    evidence = cv2.circle(np.zeros((100, 120), np.uint8), (50, 47), 21, 230, -1)
    grey, tissue = np.full_like(evidence, 90), np.ones(evidence.shape, bool)
    labels = label_segments(grey, tissue, evidence, Homogeneity())
    assert np.array_equal(segment_means(labels, evidence)[labels], evidence)
