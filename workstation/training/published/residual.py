"""A residual CNN, trained from scratch on whole images."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from workstation.analysis.card import Stage
from workstation.analysis.published.activation import NETWORK, network_input
from workstation.domain.analysis import Analysis
from workstation.domain.errors import WorkstationError
from workstation.domain.image import Modality
from workstation.training import curves
from workstation.training.cache import progress
from workstation.training.datasets import Case
from workstation.training.figures import auc
from workstation.training.published.classifying import as_analyses, at_least, coded_labels
from workstation.training.published.extraction import from_tissue
from workstation.training.published.folders import finish, new_card
from workstation.training.published.networks import Standardise, device, export_network
from workstation.training.recipes import Options
from workstation.training.splits import validation_part

SETTINGS = {"epochs": 15, "width": 16, "blocks": 1, "scale": 0.4, "crop": 64, "rate": 0.003}
_BATCH = 32


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    convolve = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolve, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    """x + g(x), where g is two convolutions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.g = nn.Sequential(_convolution(width, width), nn.ReLU(), _convolution(width, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.g(x)


def residual_network(classes: int, width: int, blocks: int) -> nn.Module:
    """Bytes to class activation maps, whose means are the logits.

    The fully connected layer is applied to each cell and pooling follows: the order makes no
    difference to the logits.
    """
    layers = [Standardise(), _convolution(3, width, stride=2), nn.ReLU()]
    for stage in (width, 2 * width, 4 * width):
        if stage > width:
            layers += [nn.MaxPool2d(2), _convolution(stage // 2, stage, 1), nn.ReLU()]
        layers += [Block(stage) for _ in range(blocks)]
    return nn.Sequential(*layers, nn.ReLU(), nn.Conv2d(4 * width, classes, 1))


def _images(cases: Sequence[Case], options: Options) -> dict[Case, np.ndarray]:
    scale, modality = options.settings["scale"], options.modality or Modality.HISTOLOGY
    what = f"images at scale {scale}"
    return from_tissue(what, cases, modality, lambda _, t: network_input(t, scale), options.jobs)


def _logits(network: nn.Module, images: np.ndarray) -> torch.Tensor:
    return network(torch.from_numpy(images).to(device())).mean((2, 3)).cpu()


def _probabilities(network: nn.Module, images: Sequence[np.ndarray]) -> np.ndarray:
    network.eval()
    with torch.no_grad():
        return torch.cat([_logits(network, image[None]) for image in images]).softmax(1).numpy()


def _random_crop(image: np.ndarray, side: int, random: np.random.Generator) -> np.ndarray:
    if min(image.shape[:2]) < side:
        image = np.pad(image, [(0, max(0, side - s)) for s in image.shape[:2]] + [(0, 0)], "wrap")
    top, left = (random.integers(length - side + 1) for length in image.shape[:2])
    crop = np.rot90(image[top : top + side, left : left + side], int(random.integers(4)))
    return crop[:: random.choice([1, -1])]


class _Training:
    """Epochs on three quarters of the patients; the rest choose which epoch is kept."""

    def __init__(self, cases: Sequence[Case], options: Options) -> None:
        at_least(options.settings, epochs=1, width=1, blocks=1, scale=0.05, crop=16, rate=1e-6)
        images = _images(cases, options)
        self.classes, self.labels = coded_labels(images)
        self.images, self.options = [*images.values()], options
        held = validation_part([c.patient for c in images], self.labels.tolist(), options.seed)
        self.fitted, self.held = np.flatnonzero(~held), np.flatnonzero(held)
        torch.manual_seed(options.seed)
        shape = len(self.classes), options.settings["width"], options.settings["blocks"]
        self.network = residual_network(*shape).to(device(), memory_format=torch.channels_last)
        self.optimiser = torch.optim.AdamW(self.network.parameters(), weight_decay=0.05)

    def run(self) -> nn.Module:
        path, epochs = self.options.work / "residual.pt", self.options.settings["epochs"]
        done, least, best = 0, np.inf, None
        if path.exists():
            done, least, best, weights, moments = torch.load(path, device(), weights_only=True)
            self.network.load_state_dict(weights)
            self.optimiser.load_state_dict(moments)
        with progress("epochs", epochs - done) as bar:
            for epoch in range(done, epochs):
                measured = {"training_loss": self._epoch(epoch, epochs)} | self._validate()
                curves.record(self.options.work, epoch + 1, **measured)
                loss = measured.get("validation_loss", measured["training_loss"])
                if loss <= least:
                    least, best = loss, copy.deepcopy(self.network.state_dict())
                state = self.network.state_dict(), self.optimiser.state_dict()
                torch.save((epoch + 1, least, best, *state), path.with_suffix(".partial"))
                path.with_suffix(".partial").replace(path)
                bar.update()
        if best is None:
            raise WorkstationError("Training diverged. Try a lower rate.")
        self.network.load_state_dict(best)
        return self.network.eval()

    def _epoch(self, epoch: int, epochs: int) -> float:
        settings, random = self.options.settings, np.random.default_rng([self.options.seed, epoch])
        self.optimiser.param_groups[0]["lr"] = settings["rate"] * (1 - epoch / epochs)
        self.network.train()
        losses = []
        order = random.permutation(self.fitted)
        for batch in np.array_split(order, max(1, len(order) // _BATCH)):
            crops = np.stack(
                [_random_crop(self.images[i], settings["crop"], random) for i in batch]
            )
            loss = cross_entropy(_logits(self.network, crops), torch.from_numpy(self.labels[batch]))
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            losses.append(loss.item())
        return float(np.mean(losses))

    def _validate(self) -> dict[str, float]:
        if not len(self.held):
            return {}
        chances = _probabilities(self.network, [self.images[i] for i in self.held])
        labels = self.labels[self.held]
        measured = {
            "validation_loss": -np.log(chances[range(len(labels)), labels].clip(1e-6)).mean(),
            "validation_accuracy": np.mean(chances.argmax(1) == labels),
        }
        is_malignant = np.equal(self.classes, "malignant")
        if 0 < is_malignant[labels].sum() < len(labels):
            measured["validation_auc"] = auc(is_malignant[labels], chances @ is_malignant)
        return {name: float(value) for name, value in measured.items()}


def train(cases: Sequence[Case], out: Path, options: Options) -> None:
    training = _Training(cases, options)
    export_network(training.run(), out / NETWORK, any_size=True)
    stage = Stage("activation", {"classes": training.classes, "scale": options.settings["scale"]})
    card = new_card("residual-cnn", options.modality or Modality.HISTOLOGY, stage, stage)
    finish(out, card, cases, options)


def predict(training: Sequence[Case], held_out: Sequence[Case], options: Options) -> list[Analysis]:
    fold, images = _Training(training, options), _images(held_out, options)
    return as_analyses(
        held_out, images, _probabilities(fold.run(), [*images.values()]), fold.classes
    )
