"""The part of an image that a research export keeps. Labels and scanner panels lie outside it."""

import cv2
import numpy as np

from workstation.analysis.breast import find_breast
from workstation.analysis.scan import find_scan
from workstation.analysis.tissue import to_grey
from workstation.domain.image import ImageInfo, Modality
from workstation.imaging.resample import resize, resize_to

_SEARCH_PIXELS = 640


def find_anatomy(shown: np.ndarray, info: ImageInfo) -> np.ndarray:
    """A mask in the stored layout; empty where it cannot be told."""
    if info.modality in (Modality.HISTOLOGY, None):
        return np.full(info.shape, info.modality is not None)
    small = resize(to_grey(shown), min(1.0, _SEARCH_PIXELS / max(info.shape)))
    if info.modality == Modality.MG:  # grown a little, to keep the skin
        found = cv2.dilate(find_breast(small).astype(np.uint8), np.ones((5, 5), np.uint8))
    else:
        found = find_scan(small).astype(np.uint8)
    kept = resize_to(found * 255, info.shape) > 127
    if not info.regions:
        return kept
    stated = np.zeros(info.shape, bool)
    for region in info.regions:
        stated[region.top : region.bottom + 1, region.left : region.right + 1] = True
    return kept & stated
