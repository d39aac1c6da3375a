"""What the recipes take from labelled images and lesions, each computed once."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

import numpy as np
from tqdm import tqdm

from workstation.analysis.pipeline import find_tissue
from workstation.analysis.tissue import Tissue
from workstation.domain.errors import UnsupportedError, WorkstationError
from workstation.domain.image import Modality
from workstation.features.descriptors import DESCRIPTORS
from workstation.features.patches import as_rgb, patch
from workstation.training.cache import remembered, stamp
from workstation.training.datasets import Case
from workstation.training.pictures import picture_of
from workstation.training.published.networks import NETWORKS, network_features


@dataclass(frozen=True)
class Described:
    cases: Sequence[Case]  # those that a model can read
    features: dict[str, np.ndarray]  # by the feature's name, a row for each of them


def feature_names(listing: str) -> list[str]:
    names, known = [name.strip() for name in listing.split(",")], [*DESCRIPTORS, *NETWORKS]
    if not set(names) <= set(known) or len(set(names)) < len(names):
        raise WorkstationError(
            f"features is '{listing}'. Name some of these, once each: {','.join(known)}"
        )
    return names


def lesion_cases(cases: Sequence[Case]) -> list[Case]:
    """A case for each lesion whose pathology is known."""
    return [
        replace(case, label=lesion.label, lesions=(lesion,))
        for case in cases
        for lesion in case.lesions
        if lesion.label
    ]


def from_tissue(
    what: str,
    cases: Sequence[Case],
    modality: Modality,
    make: Callable[[Case, Tissue], np.ndarray],
    jobs: int,
) -> dict[Case, np.ndarray]:
    """An array for each case, but for those that reading would refuse. `what` names it fully."""

    def one(case: Case) -> np.ndarray | str:
        picture = picture_of(case, modality)
        try:
            return make(case, find_tissue(picture, modality))
        except UnsupportedError as refusal:
            return str(refusal)

    def key(case: Case) -> object:
        truth = [(b.x, b.y, b.w, b.h, b.label, b.mask and stamp(b.mask)) for b in case.lesions]
        return repr((stamp(case.path), modality, truth))

    results = remembered(what, cases, key, lambda batch: [*map(one, batch)], jobs)
    arrays = {}
    for case, result in zip(cases, results, strict=True):
        if isinstance(result, str):
            _tell_once(case.path, result)
        else:
            arrays[case] = result
    if not arrays:
        raise WorkstationError(f"None of these images can be read as {modality.display_name}")
    return arrays


@cache
def _tell_once(path: Path, refusal: str) -> None:
    tqdm.write(f"Not trained on, and a miss where it is scored: {path}: {refusal}", sys.stderr)


def extract(
    cases: Sequence[Case], names: Sequence[str], modality: Modality, lesions: bool, jobs: int
) -> Described:
    """Describe each case's whole tissue or, with `lesions`, its first lesion."""
    what, cut = ("lesion patches", _lesion_patch) if lesions else ("patches", _whole_patch)
    patches = from_tissue(what, cases, modality, cut, jobs)

    def rows(name: str) -> np.ndarray:
        describe = partial(_describe, name)
        return np.array(remembered(name, [*patches.values()], _key, describe, jobs, portable=True))

    return Described([*patches], {name: rows(name) for name in names})


def _whole_patch(_case: Case, tissue: Tissue) -> np.ndarray:
    return patch(tissue.pixels)


def _lesion_patch(case: Case, tissue: Tissue) -> np.ndarray:
    box = case.lesions[0]
    corners = np.array([(box.x, box.y), (box.x + box.w, box.y + box.h)]) - 0.5
    return patch(tissue.pixels, tissue.to_working(corners))


def _key(square: np.ndarray) -> str:
    return sha256(square.tobytes()).hexdigest()


def _describe(name: str, squares: Sequence[np.ndarray]) -> list[np.ndarray]:
    coloured = [as_rgb(square) for square in squares]
    if name in DESCRIPTORS:
        return [*map(DESCRIPTORS[name], coloured)]
    return [*network_features(name, np.stack(coloured))]
