"""Propose a modality for a file that does not name one."""

from contextlib import suppress

from workstation.analysis.catalogue import shipped
from workstation.analysis.encoder import overview
from workstation.analysis.familiarity import Familiarity
from workstation.analysis.pipeline import find_tissue
from workstation.domain.errors import UnsupportedError
from workstation.domain.image import Modality, Picture


def propose_modality(picture: Picture) -> Modality | None:
    """The modality whose training images this one is most like; None if it is like none."""
    likeness = {}
    for modality in Modality:
        with suppress(UnsupportedError):
            familiarity = Familiarity.of(shipped(modality))
            view = overview(find_tissue(picture, modality))
            familiarity.check(view)
            likeness[modality] = familiarity.likeness(view)
    return max(likeness, key=likeness.__getitem__, default=None)
