"""Features of labelled images and lesions, each computed once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.features.descriptors import DESCRIPTORS
from workstation.features.patches import Bounds, patch
from workstation.training.cache import remembered, stamp
from workstation.training.datasets import Case
from workstation.training.pictures import picture_of
from workstation.training.published.networks import NETWORKS, extractor

Features = dict[str, np.ndarray]  # a row for each case, by the feature's name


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


def extract(
    cases: Sequence[Case], names: Sequence[str], modality: Modality, lesions: bool, jobs: int
) -> Features:
    """Describe each case's whole image or, with `lesions`, its first lesion."""

    def bounds(case: Case) -> Bounds | None:
        if not lesions:
            return None
        box = case.lesions[0]
        return box.x - 0.5, box.y - 0.5, box.x + box.w - 0.5, box.y + box.h - 0.5

    def key(case: Case) -> object:
        return stamp(case.path), bounds(case), modality.value

    def patches(batch: Sequence[Case]) -> np.ndarray:
        return np.stack([patch(picture_of(case, modality), bounds(case)) for case in batch])

    return {name: np.array(_describe(name, cases, key, patches, jobs)) for name in names}


def _describe(
    name: str,
    cases: Sequence[Case],
    key: Callable[[Case], object],
    patches: Callable[[Sequence[Case]], np.ndarray],
    jobs: int,
) -> list[np.ndarray]:
    if describe := DESCRIPTORS.get(name):
        return remembered(name, cases, key, lambda batch: [*map(describe, patches(batch))], jobs)
    # One batch at a time: the network uses every thread itself, and loads only if it is needed.
    network = cache(lambda: extractor(name, jobs))
    return remembered(name, cases, key, lambda batch: network()(patches(batch)))
