"""The histology network. Nearly every crop that it learns from is in another slide's stain."""

import collections
import functools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from torch import nn
from torch.nn import functional

from workstation.domain.analysis import Label
from workstation.training.defaults.export import export_dense
from workstation.training.defaults.fitting import Example, fit
from workstation.training.defaults.samples import Sample, placement
from workstation.training.defaults.stains import restained
from workstation.training.recipes import Options

_BACKBONE = "convnext_tiny.fb_in22k"
_STEPS, _BATCH, _RATE = 400, 20, 1.5e-4
_CROP = (128, 128)


class FieldNetwork(nn.Module):
    """RGB from 0 to 255 to a map of logits. It is taught only their mean over a crop."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        whole = timm.create_model(_BACKBONE, pretrained=pretrained, drop_path_rate=0.2)
        # Deeper blocks know objects, which tissue lacks.
        whole.stages[2].blocks = whole.stages[2].blocks[:6]
        self.backbone = nn.Sequential(whole.stem, *whole.stages[:3])
        self.backbone[:2].requires_grad_(False)
        self.head = nn.Sequential(nn.BatchNorm2d(384, affine=False), nn.Conv2d(384, 1, 1))
        nn.init.zeros_(self.head[1].weight)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        cells = self.backbone((images / 255 - 0.45) / 0.225).float()
        with torch.autocast(images.device.type, enabled=False):
            # The factor lets a head that starts from zero keep up with the backbone.
            return 4 * self.head(cells.mean((2, 3), keepdim=True) if self.training else cells)


def train_field_network(samples: Sequence[Sample], path: Path, options: Options) -> None:
    torch.manual_seed(options.seed)
    network = FieldNetwork(options.settings["pretrained"])
    steps = max(1, round(_STEPS * options.settings["effort"]))
    batches = functools.partial(_batch, samples, _chances(samples))
    checkpoint = options.work / f"{path.stem}.pt"
    export_dense(fit(network, batches, steps, _RATE, options.seed, checkpoint, _loss), path, 3)


def images_of_patient(samples: Sequence[Sample]) -> np.ndarray:
    counts = collections.Counter(sample.case.patient for sample in samples)
    return np.array([counts[sample.case.patient] for sample in samples])


def _chances(samples: Sequence[Sample]) -> np.ndarray:
    """Each label is drawn as often as the other, and no patient much more than the next."""
    weights = images_of_patient(samples) ** -0.7
    labels = np.array([sample.case.label is Label.MALIGNANT for sample in samples], int)
    weights /= np.bincount(labels, weights)[labels]
    return weights / weights.sum()


def _batch(
    samples: Sequence[Sample], chances: np.ndarray, rng: np.random.Generator, _progress: float
) -> list[Example]:
    examples = []
    for own, other in rng.choice(len(samples), (_BATCH, 2), p=chances):
        pixels = samples[own].tissue.pixels
        if rng.random() < 0.9:
            pixels = restained(pixels, samples[other].tissue.pixels)
        target = np.full((1, 1, 1), 0.95 if samples[own].case.label is Label.MALIGNANT else 0.05)
        examples.append(Example(_other_camera(_crop(pixels, rng), rng), target, np.ones(1)))
    return examples


def _crop(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    scale, size = np.exp(rng.uniform(-0.45, 0.35)), np.array(pixels.shape[1::-1])
    rim = np.minimum(_CROP[0] / 2 / scale, size / 2)
    mirrored = scale * np.array([1, rng.choice([-1, 1])])
    affine = placement(rng.uniform(rim, size - rim), _CROP, mirrored, rng.uniform(0, 360))
    return cv2.warpAffine(pixels, affine, _CROP, borderMode=cv2.BORDER_REFLECT)


def _other_camera(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another focus, contrast and colour balance."""
    values = crop.astype(np.float32)
    values += rng.uniform(-0.8, 0.8) * (values - cv2.GaussianBlur(values, (0, 0), 1))
    mixing = np.exp(rng.normal(0, 0.2)) * np.eye(3) + rng.normal(0, 0.07, (3, 3))
    mean = values.mean((0, 1))
    values = (values - mean) @ mixing + mean + rng.normal(0, 6, 3) + rng.normal(0, 10)
    return values.clip(0, 255).astype(np.float32)


def _loss(logits: torch.Tensor, targets: torch.Tensor, _weights: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets.float())
