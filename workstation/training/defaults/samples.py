"""Labelled cases in the working layout, and the crops that the dense network learns from."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from workstation.analysis.pipeline import find_tissue
from workstation.analysis.tissue import Tissue
from workstation.domain.errors import UnsupportedError
from workstation.domain.geometry import Shape
from workstation.domain.image import Modality
from workstation.imaging.resample import resize_to
from workstation.training.cache import progress
from workstation.training.datasets import Case, Lesion, read_mask
from workstation.training.defaults.fitting import Example
from workstation.training.pictures import picture_of


@dataclass(frozen=True)
class Trait:
    """Something that the network learns to say of a lesion: 0 to 1, or None where not labelled."""

    name: str
    read: Callable[[Case, Lesion], float | None]
    weight: float


@dataclass(frozen=True, eq=False)
class Sample:
    case: Case
    tissue: Tissue
    regions: tuple[np.ndarray, ...]  # one for each of the case's lesions; uint8, 255 inside

    @classmethod
    def of(cls, case: Case, tissue: Tissue) -> "Sample":
        return cls(case, tissue, tuple(_region(lesion, tissue) for lesion in case.lesions))

    def lesion_at(self, point: tuple[int, int]) -> int | None:
        x, y = self.tissue.to_stored(point)
        inside = (
            index
            for index, box in enumerate(self.case.lesions)
            if box.x <= x <= box.x + box.w and box.y <= y <= box.y + box.h
        )
        return next(inside, None)


def load_samples(cases: Sequence[Case], modality: Modality) -> list[Sample]:
    """Without the images that the pipeline would refuse, which are named."""
    samples = []
    with progress("images", len(cases)) as bar:
        for case in cases:
            try:
                samples.append(Sample.of(case, find_tissue(picture_of(case, modality), modality)))
            except UnsupportedError as error:
                bar.write(f"Left out {case.path.name}: {error}", sys.stderr)
            bar.update()
    return samples


def _region(lesion: Lesion, tissue: Tissue) -> np.ndarray:
    """The lesion's mask, or without one an ellipse that fades out towards its box."""
    rows, columns = tissue.mask.shape
    if lesion.mask:
        stored = tissue.to_stored(np.stack(np.meshgrid(range(columns), range(rows)), -1))
        mask = read_mask(lesion.mask).astype(np.uint8) * 255
        return cv2.remap(mask, stored.astype(np.float32), None, cv2.INTER_LINEAR)
    corners = tissue.to_working([(lesion.x, lesion.y), (lesion.x + lesion.w, lesion.y + lesion.h)])
    (x, y), (across, down) = corners.mean(0), np.maximum(np.ptp(corners, axis=0) / 2, 7)
    squared = ((np.arange(columns) - x) / across) ** 2 + (
        (np.arange(rows)[:, None] - y) / down
    ) ** 2
    return (255 * 0.5 ** ((squared / 0.62) ** 1.5)).astype(np.uint8)


def placement(centre: np.ndarray, shape: Shape, scale: np.ndarray, degrees: float) -> np.ndarray:
    """The affine map that puts `centre` in the middle of a crop. A negative scale flips."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]]) * scale
    return np.column_stack([linear, (np.array(shape[::-1]) - 1) / 2 - linear @ centre])


def warp(layer: np.ndarray, affine: np.ndarray, shape: Shape, outside: float = 0) -> np.ndarray:
    return cv2.warpAffine(layer, affine, shape[::-1], borderValue=outside)


def example(
    image: np.ndarray,
    regions: Mapping[int, np.ndarray],
    case: Case,
    traits: Sequence[Trait],
    stride: int,
) -> Example:
    """Targets for a crop. `regions` are already cropped, by the index of their lesion."""
    cells = (image.shape[0] // stride, image.shape[1] // stride)
    targets = np.zeros((1 + len(traits), *cells), np.float32)
    weights = np.zeros_like(targets)
    weights[0] = 1
    for index, region in regions.items():
        share = resize_to(region, cells) / np.float32(255)
        if region.max() > 240:
            share /= share.max()  # a lesion smaller than a cell still has a peak
        targets[0] = np.maximum(targets[0], share)
        if share.max() < 0.7:
            continue
        for channel, trait in enumerate(traits, 1):
            if (value := trait.read(case, case.lesions[index])) is not None:
                targets[channel][share > 0] = value
                weights[channel] += trait.weight * share / share.sum()
    return Example(image, targets, weights)


def random_curve(rng: np.random.Generator, strength: float) -> np.ndarray:
    """A lookup table for a random rising contrast curve."""
    slopes = np.exp(np.interp(np.arange(256), np.linspace(0, 255, 5), rng.normal(0, strength, 5)))
    return (255 * slopes.cumsum() / slopes.sum()).astype(np.float32)


def random_detail(values: np.ndarray, rng: np.random.Generator, noise: float) -> np.ndarray:
    """Another scanner's sharpness and grain."""
    blurred = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.7, 2.5))
    values = values + np.float32(rng.uniform(-0.6, 1.3)) * (values - blurred)
    if rng.random() < 0.4:
        grain = rng.random(values.shape, np.float32) - np.float32(0.5)
        values += grain * np.float32(rng.uniform(0, 3.5 * noise))
    return values


def word(column: str, *wanted: str) -> Callable[[Case, Lesion], float | None]:
    """Reads whether a descriptor column holds one of these words."""

    def read(_: Case, lesion: Lesion) -> float | None:
        text = lesion.columns.get(column, "").lower()
        return float(any(each in text for each in wanted)) if text else None

    return read


def malignant(_: Case, lesion: Lesion) -> float | None:
    return None if lesion.label is None else float(lesion.label == "malignant")
