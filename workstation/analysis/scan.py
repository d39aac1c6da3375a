"""Find the scan inside an ultrasound scanner's frame, and clear it of callipers and text."""

import cv2
import numpy as np

from workstation.analysis.tissue import Tissue, to_grey
from workstation.domain.errors import UnsupportedError
from workstation.domain.image import Picture
from workstation.imaging.resample import resize, resize_to

_SIDE = 640  # the scan is looked for on a copy no larger than this
WORKING_SIDE = 448  # every scan is scaled to the area of a square of this side
_LEAST_SIDE = 64


def scan_tissue(picture: Picture) -> Tissue:
    upright = picture.info.hanging
    pixels = np.ascontiguousarray(upright.apply(picture.pixels))
    small = resize(pixels, min(1.0, _SIDE / max(pixels.shape[:2])))
    found = find_scan(to_grey(small))
    scan = resize_to(found.astype(np.uint8) * 255, pixels.shape[:2]) > 127
    _, _, width, height = cv2.boundingRect(scan.view(np.uint8))
    if min(width, height) < _LEAST_SIDE:
        raise UnsupportedError("No ultrasound scan was found in this image")
    if _is_colour_coded(small, found):
        raise UnsupportedError("No model reads Doppler or elastography: this scan is colour-coded")
    scale = WORKING_SIDE / np.sqrt(width * height)
    return Tissue.cut(picture, _without_marks(pixels), scan, (scale, scale), upright)


def find_scan(grey: np.ndarray) -> np.ndarray:
    """Speckle tells a scan from the flat panels, and the thin text, of the frame around it."""
    square = np.ones((3, 3), np.uint8)
    # Opening wipes out text and rules; what still varies afterwards is speckle.
    plain = cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((4, 4), np.uint8))
    varies = cv2.morphologyEx(plain, cv2.MORPH_GRADIENT, square) > 0
    speckle = cv2.blur(varies.astype(np.float32), (9, 9)) > 0.5
    block = np.ones((13, 13), np.uint8)
    solid = cv2.morphologyEx(speckle.view(np.uint8), cv2.MORPH_OPEN, block).view(bool)
    if not solid.any():
        return solid
    # A shadow can cut a scan in two, and dual displays show two: keep every large part.
    _, parts, stats, _ = cv2.connectedComponentsWithStats(solid.view(np.uint8), connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    kept = (areas > 0.15 * areas.max())[parts]
    edges, _ = cv2.findContours(kept.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(np.concatenate(edges))
    scan = cv2.fillConvexPoly(np.zeros_like(grey), hull, 1)
    left, top, width, height = cv2.boundingRect(hull)
    if scan.sum() > 0.85 * width * height:  # a linear probe: its dark corners are scan too
        scan[top : top + height, left : left + width] = 1
    return scan.view(bool)


def _is_colour_coded(pixels: np.ndarray, scan: np.ndarray) -> bool:
    """Patches of colour beyond the scan's own tint. Coloured callipers are too thin to count."""
    if pixels.ndim == 2:
        return False
    coloured = (_off_tint(pixels, scan) > 32) & scan
    # Scanners put a coloured dot or logo at one top corner, to show which way the probe faces.
    left, top, width, height = cv2.boundingRect(scan.view(np.uint8))
    for start in (left, left + width - width // 10):
        coloured[top : top + height // 10, start : start + width // 10] = False
    patches = cv2.morphologyEx(coloured.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    red, green, blue = pixels[patches.view(bool)].T.astype(int)
    # Flow is red, orange or blue, in small patches. Bold captions are yellow, green or cyan.
    flow = np.count_nonzero(np.maximum(red, blue) > green + 40)
    return bool(flow > 0.0005 * scan.sum() or len(red) > 0.02 * scan.sum())


def _off_tint(pixels: np.ndarray, scan: np.ndarray) -> np.ndarray:
    """How far each pixel's colour is from the usual one at its brightness (grey, sepia, blue)."""
    luma, *chroma = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    level = luma[scan][::7].astype(np.float32) + 8
    distance = np.zeros(luma.shape, np.float32)
    for plane in chroma:
        tint = np.clip(np.median((plane[scan][::7] - 128.0) / level), -0.3, 0.3)
        # Tints fade towards white, so anything between grey and the full tint is on the scale.
        full = np.float32(tint) * (luma + np.float32(8))
        offset = plane - np.float32(128)
        distance += np.abs(offset - offset.clip(np.minimum(full, 0), np.maximum(full, 0)))
    return distance


def _without_marks(pixels: np.ndarray) -> np.ndarray:
    """Grey, with thin overlays painted out: they are far sharper and brighter than any echo."""
    grey = to_grey(pixels)
    brightest = np.maximum.reduce(cv2.split(pixels))
    # The background is smooth, so it is found on a copy small enough for the quick median.
    step = max(2, round(min(grey.shape) / 240))
    behind = resize_to(cv2.medianBlur(np.ascontiguousarray(grey[::step, ::step]), 5), grey.shape)
    marks = (brightest > 200) & (cv2.subtract(brightest, behind) > 100)
    if pixels.ndim == 3:
        marks |= brightest - np.minimum.reduce(cv2.split(pixels)) > 110
    grown = cv2.dilate(marks.view(np.uint8), np.ones((3, 3), np.uint8))
    return cv2.inpaint(grey, grown, 2, cv2.INPAINT_NS) if 0 < grown.mean() < 0.1 else grey
