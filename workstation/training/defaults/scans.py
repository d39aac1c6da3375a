"""Ultrasound scans for the dense network, varied towards other scanners and painted over."""

from collections.abc import Sequence

import cv2
import numpy as np

from workstation.analysis.contrast import OUTSIDE, standardise
from workstation.imaging.resample import resize_to
from workstation.training.datasets import Case, Lesion
from workstation.training.defaults.callipers import paint_marks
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

STRIDE = 4
SCALE = 0.5
FLATTEN = 0.0
_CROP = (192, 256)


def _assessment(case: Case, _: Lesion) -> float | None:
    grades = {"2": 0.0, "3": 0.05, "4a": 0.2, "4b": 0.5, "4c": 0.8, "5": 1.0}
    return grades.get(case.columns.get("birads", "").lower())


def _circumscribed(_: Case, lesion: Lesion) -> float | None:
    margin = lesion.columns.get("margin", "").lower()
    return float(margin.startswith("circumscribed")) if margin else None


TRAITS = (
    Trait("malignancy", malignant, 0.4),
    Trait("assessment", _assessment, 0.3),
    Trait("irregular", word("shape", "irregular"), 0.15),
    Trait("circumscribed", _circumscribed, 0.15),
)


def batch(samples: Sequence[Sample], rng: np.random.Generator, _progress: float) -> list[Example]:
    # Normal scans are rare in the sets and common in the clinic.
    odds = np.array([1.0 if sample.regions else 1.6 for sample in samples])
    return [_crop(samples[i], rng) for i in rng.choice(len(samples), 12, p=odds / odds.sum())]


def other_scanner(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """The scan with another grey map, depth gain and speckle filter, and often with marks."""
    values = cv2.LUT(sample.tissue.grey, random_curve(rng, 0.4))
    gain = np.exp(rng.normal(0, 0.15, (4, 2))).astype(np.float32)
    values = values * resize_to(gain, values.shape)
    if rng.random() < 0.4:
        values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.6, 2.0))
    elif rng.random() < 0.4:
        coarse = (values.shape[0] // 2, values.shape[1] // rng.integers(2, 6))
        speckle = resize_to(rng.standard_normal(coarse, np.float32), values.shape)
        values *= 1 + np.float32(rng.uniform(0.05, 0.2)) * speckle
    grey = random_detail(values, rng, noise=4.0).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        boxes = [cv2.boundingRect(region) for region in sample.regions]
        paint_marks(grey, boxes[0] if boxes and rng.random() < 0.5 else None, rng)
    return grey


def _crop(sample: Sample, rng: np.random.Generator) -> Example:
    image = standardise(other_scanner(sample, rng), sample.tissue.mask, FLATTEN)
    image = cv2.blur(image, (2, 2)) * np.float32(np.exp(rng.normal(0, 0.12)))
    size = np.array(image.shape[::-1])
    scale = SCALE * np.exp(rng.uniform(-0.3, 0.3) + rng.normal(0, 0.06, 2))
    centre = size * (0.5 + rng.normal(0, (0.1, 0.07)))
    affine = placement(centre, _CROP, scale * (rng.choice([-1, 1]), 1), rng.normal(0, 6))
    regions = {index: warp(region, affine, _CROP) for index, region in enumerate(sample.regions)}
    # The even-sized blur moved the image half a pixel right and down.
    affine[:, 2] -= affine[:, :2].sum(1) / 2
    return example(warp(image, affine, _CROP, OUTSIDE), regions, sample.case, TRAITS, STRIDE)
