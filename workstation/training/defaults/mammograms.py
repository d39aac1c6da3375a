"""Crops of mammograms for the dense network, varied towards other scanners."""

from collections.abc import Sequence

import cv2
import numpy as np

from workstation.analysis.contrast import local_mean, standardise
from workstation.domain.geometry import Shape
from workstation.imaging.resample import resize, resize_to
from workstation.training.datasets import Case, Lesion
from workstation.training.defaults.erasing import with_decoy, without_masses
from workstation.training.defaults.fitting import Example
from workstation.training.defaults.samples import (
    Sample,
    Trait,
    example,
    malignant,
    placement,
    random_curve,
    random_detail,
    warp,
    word,
)

STRIDE = 8
FLATTEN = 0.7
_CROP, _WHOLE = (192, 192), (576, 320)


def _assessment(_: Case, lesion: Lesion) -> float | None:
    """The radiologist's suspicion: a second, graded teacher beside the biopsy."""
    return {"2": 0.0, "3": 0.1, "4": 0.5, "5": 1.0}.get(lesion.columns.get("birads", ""))


TRAITS = (
    Trait("malignancy", malignant, 0.4),
    Trait("assessment", _assessment, 0.25),
    Trait("shape:oval", word("shape", "oval", "lobulated"), 0.08),
    Trait("shape:round", word("shape", "round"), 0.04),
    Trait("shape:irregular", word("shape", "irregular", "distortion"), 0.08),
    Trait("margin:circumscribed", word("margin", "circumscribed"), 0.08),
    Trait("margin:obscured", word("margin", "obscured"), 0.04),
    Trait("margin:microlobulated", word("margin", "microlobulated"), 0.04),
    Trait("margin:indistinct", word("margin", "ill_defined", "indistinct"), 0.04),
    Trait("margin:spiculated", word("margin", "spiculated"), 0.08),
)


def batch(samples: Sequence[Sample], rng: np.random.Generator, progress: float) -> list[Example]:
    """Small crops teach lesions cheaply; whole breasts, later on, teach what is not one."""
    whole = rng.random() < (0.1 if progress < 0.5 else 0.45)
    return _examples(_draw(samples, whole, rng), whole, rng)


def batch_with_normals(
    samples: Sequence[Sample], rng: np.random.Generator, _progress: float
) -> list[Example]:
    """Mostly whole breasts, half of them with their masses covered."""
    whole = rng.random() < 0.65
    drawn = _draw(samples, whole, rng)
    if whole:
        drawn = [(with_decoy, without_masses)[i % 2](each, rng) for i, each in enumerate(drawn)]
    return _examples(drawn, whole, rng)


def _draw(samples: Sequence[Sample], whole: bool, rng: np.random.Generator) -> list[Sample]:
    return [samples[index] for index in rng.integers(len(samples), size=4 if whole else 10)]


def _examples(samples: Sequence[Sample], whole: bool, rng: np.random.Generator) -> list[Example]:
    examples = []
    for sample in samples:
        image = standardise(other_scanner(sample, rng), sample.tissue.mask, FLATTEN)
        image *= np.float32(np.exp(rng.normal(0, 0.15)))
        if whole:
            middle = np.array(image.shape[::-1]) / 2 + rng.normal(0, 20, 2)
            examples.append(_crop(sample, image, middle, _WHOLE, rng.normal(0, 8), rng))
            continue
        for centre in (_near_lesion(sample, image, rng), _dense_spot(sample, image, rng)):
            examples.append(_crop(sample, image, centre, _CROP, rng.uniform(0, 360), rng))
    return examples


def other_scanner(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """The breast under another contrast curve, half the time processed as digital systems do."""
    mask = sample.tissue.mask
    values = cv2.LUT(sample.tissue.grey, random_curve(rng, 0.45))
    if rng.random() < 0.5:
        values += _thickness_correction(values, mask, rng)
        detail = values - local_mean(values, mask, rng.uniform(6, 20))
        values += np.float32(rng.uniform(0, 1.0)) * detail
    return random_detail(values, rng, noise=2.0)


def _thickness_correction(
    values: np.ndarray, mask: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Lifts the dark rim of a film mammogram, and gives it a bright skin line."""
    coarse = np.pad(resize(mask.view(np.uint8), 1 / 4), ((0, 0), (0, 1)))
    depth = resize_to(cv2.distanceTransform(coarse, cv2.DIST_L2, 3)[:, :-1], mask.shape)
    bands = np.minimum(2 * depth, 255).astype(np.uint8)  # each two pixels wide
    inside = bands[mask][::3]
    rim = (np.bincount(inside, values[mask][::3]) / np.maximum(np.bincount(inside), 1))[:40]
    lift = np.zeros(256, np.float32)
    lift[: len(rim)] = (rim[-1] - rim) * rng.uniform(0.5, 1.0)
    lift[:3] += rng.uniform(0, 30) * np.array([1, 0.7, 0.3])
    return cv2.LUT(bands, lift)


def _near_lesion(sample: Sample, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if not sample.regions:
        return _dense_spot(sample, image, rng)
    peak = cv2.minMaxLoc(sample.regions[rng.integers(len(sample.regions))])[3]
    return np.array(peak) + rng.uniform(-48, 48, 2)


def _dense_spot(sample: Sample, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The brightest of a few random places away from lesions: false marks come from there."""
    rows, columns = rng.integers(image.shape, size=(4, 2)).T
    brightness = image[rows, columns] - sum(region[rows, columns] / 16 for region in sample.regions)
    return np.array([columns[brightness.argmax()], rows[brightness.argmax()]])


def _crop(
    sample: Sample,
    image: np.ndarray,
    centre: np.ndarray,
    shape: Shape,
    degrees: float,
    rng: np.random.Generator,
) -> Example:
    scale = np.exp(rng.uniform(-0.35, 0.22) + rng.normal(0, 0.06, 2)) * (1, rng.choice([-1, 1]))
    affine = placement(centre, shape, scale, degrees)
    regions = {index: warp(region, affine, shape) for index, region in enumerate(sample.regions)}
    return example(warp(image, affine, shape, -2), regions, sample.case, TRAITS, STRIDE)
