import functools

import pytest

from workstation.domain.image import ImageInfo, Modality, Picture
from workstation.imaging.phantoms.histology import histology
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.imaging.phantoms.ultrasound import ultrasound


@pytest.fixture(scope="session")
def picture():
    return lambda pixels, **facts: Picture(pixels, ImageInfo(pixels.shape[:2], **facts))


@pytest.fixture(scope="session")
def generated():
    """The 8-bit pixels of a generated image of a modality, and where its lesion is."""

    @functools.cache
    def make(modality):
        if modality is Modality.MG:
            made = mammogram("L", "MLO", (1040, 800), mass=18)
            return (made.pixels >> 4).astype("uint8"), made.lesion
        made = ultrasound() if modality is Modality.US else histology((460, 700))
        return made.pixels, made.lesion

    return make
