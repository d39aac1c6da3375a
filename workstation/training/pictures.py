"""A labelled image as a model will see it."""

from collections.abc import Sequence
from dataclasses import replace

from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality, Picture
from workstation.imaging.files import load_picture, read_info
from workstation.training.datasets import Case

_PUBLIC = {
    "cbis-mass": Modality.MG,
    "mias": Modality.MG,
    "busi": Modality.US,
    "breast-usg": Modality.US,
    "breakhis": Modality.HISTOLOGY,
}


def stated_modality(cases: Sequence[Case]) -> Modality | None:
    """What the public sets' names, or the first header of any other set, tell."""
    first = {case.source: case for case in reversed(cases)}
    stated = {_PUBLIC.get(name.lower()) or _header_modality(case) for name, case in first.items()}
    known = sorted(filter(None, stated))
    if len(known) > 1:
        raise WorkstationError(f"These sets are of different modalities: {', '.join(known)}")
    return known[0] if known else None


def _header_modality(case: Case) -> Modality | None:
    try:
        return read_info(case.path).modality
    except WorkstationError:
        return None


def picture_of(case: Case, modality: Modality) -> Picture:
    try:
        return load_picture(case.path, replace(read_info(case.path), modality=modality))
    except WorkstationError as error:
        raise type(error)(f"{case.path}: {error}") from error
