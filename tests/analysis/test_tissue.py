import cv2
import numpy as np
import pytest

from workstation.analysis.breast import find_breast
from workstation.analysis.pipeline import find_tissue
from workstation.domain.errors import UnsupportedError
from workstation.domain.geometry import Spacing
from workstation.domain.image import Modality
from workstation.imaging.phantoms.ultrasound import SCAN


def test_labels_tape_and_the_film_edge_are_not_breast(generated):
    clean, _ = generated(Modality.MG)
    film = clean.copy()
    cv2.putText(film, "LMLO", (560, 110), cv2.FONT_HERSHEY_SIMPLEX, 2, 255, 6)
    cv2.line(film, (300, 150), (790, 190), 200, 9)  # tape that touches the skin
    film[:12] = film[:, -20:] = 250
    breast, found = find_breast(clean), find_breast(film)
    assert not found[:200, 420:].any()
    assert not found[:, -30:].any()
    assert (found & breast).sum() > 0.97 * breast.sum()
    assert (clean[~breast] > 20).mean() < 0.01


def test_margins_and_pixel_size_do_not_change_the_working_image(generated, picture):
    pixels, _ = generated(Modality.MG)
    framed = np.pad(pixels, ((90, 300), (200, 500)))
    squat = cv2.resize(pixels, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
    expected = find_tissue(picture(pixels), Modality.MG).mask.shape
    for other in (picture(framed), picture(squat, spacing=Spacing(0.1, 0.2))):
        assert find_tissue(other, Modality.MG).mask.shape == pytest.approx(expected, rel=0.03)


def test_the_scan_is_found_inside_the_frame(generated, picture):
    grid = find_tissue(picture(generated(Modality.US)[0]), Modality.US).grid
    edges = (grid.left, grid.top, grid.left + grid.width, grid.top + grid.height)
    assert edges == pytest.approx(SCAN, abs=8)


def coloured(grey):
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB) if grey.ndim == 2 else grey.copy()


def test_doppler_and_elastography_are_refused(generated, picture):
    doppler = cv2.circle(coloured(generated(Modality.US)[0]), (400, 300), 12, (220, 30, 20), -1)
    stiffness = coloured(generated(Modality.US)[0])
    stiffness[200:450, 300:650] = stiffness[200:450, 300:650] // 2 + np.uint8([0, 120, 20])
    for pixels in (doppler, stiffness):
        with pytest.raises(UnsupportedError, match="Doppler or elastography"):
            find_tissue(picture(pixels), Modality.US)


def test_a_tint_a_caption_or_the_probe_marker_is_not_doppler(generated, picture):
    sepia = (coloured(generated(Modality.US)[0]) * [1, 0.85, 0.6]).astype(np.uint8)
    cv2.putText(sepia, "RT UOQ", (200, 600), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255, 255, 0), 4)
    cv2.circle(sepia, (SCAN[0] + 20, SCAN[1] + 20), 12, (30, 90, 240), -1)
    assert find_tissue(picture(sepia), Modality.US).mask.mean() > 0.9


def test_bare_glass_is_not_tissue(generated, picture):
    pixels = generated(Modality.HISTOLOGY)[0].copy()
    pixels[:, 400:] = 242
    grid = find_tissue(picture(pixels), Modality.HISTOLOGY).grid
    assert grid.left + grid.width == pytest.approx(400, abs=30)
