"""ImageNet networks as feature extractors."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import timm
import torch
import torchvision
from torch import nn

from workstation import __version__
from workstation.domain.errors import WorkstationError
from workstation.features.patches import PATCH_SIDE
from workstation.training.cache import cache_folder


def _pooled(name: str, pretrained: bool) -> nn.Module:
    return timm.create_model(name, pretrained=pretrained, num_classes=0)


def _vgg16(pretrained: bool) -> nn.Module:
    """Up to the first fully connected layer."""
    vgg = timm.create_model("vgg16.tv_in1k", pretrained=pretrained)
    return nn.Sequential(vgg.features, vgg.pre_logits.fc1, nn.ReLU(), nn.Flatten())


def _alexnet(pretrained: bool) -> nn.Module:
    """Up to the second fully connected layer."""
    net = torchvision.models.alexnet(weights="IMAGENET1K_V1" if pretrained else None)
    return nn.Sequential(net.features, nn.Flatten(), net.classifier[:-1])


NETWORKS: dict[str, Callable[[bool], nn.Module]] = {
    "alexnet": _alexnet,
    "mobilenetv2": partial(_pooled, "mobilenetv2_100.ra_in1k"),
    "resnet50": partial(_pooled, "resnet50.a1_in1k"),
    "densenet161": partial(_pooled, "densenet161.tv_in1k"),
    "vgg16": _vgg16,
}


class Standardise(nn.Module):
    """Bytes (image, row, column, RGB) to the range and layout of ImageNet networks."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(timm.data.IMAGENET_DEFAULT_MEAN))
        self.register_buffer("deviation", 255 * torch.tensor(timm.data.IMAGENET_DEFAULT_STD))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_network(name: str) -> nn.Module:
    build = NETWORKS[name]
    try:
        network = build(True)
    except (OSError, RuntimeError) as error:
        raise WorkstationError(
            f"The pretrained weights of {name} could not be loaded: {error}\n"
            "Go online once to fetch them, or choose other features with --set features=..."
        ) from error
    return nn.Sequential(Standardise(), network).eval()


def export_network(network: nn.Module, pixels: np.ndarray, path: Path) -> None:
    """Write an ONNX graph that takes any number of images shaped like `pixels`."""
    unfinished = path.with_name(f"{os.getpid()}-{path.name}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tracing is deprecated, but takes a tenth of the time
        torch.onnx.export(
            network.cpu().eval(),
            (torch.from_numpy(pixels),),
            unfinished,
            input_names=["pixels"],
            dynamic_axes={"pixels": {0: "images"}},
            dynamo=False,
        )
    unfinished.replace(path)


def network_graph(name: str) -> Path:
    """The network as ONNX, exported on first use."""
    path = cache_folder() / f"{name}-{__version__}.onnx"
    if not path.exists():
        blank = np.zeros((1, PATCH_SIDE, PATCH_SIDE, 3), np.uint8)
        export_network(load_network(name), blank, path)
    return path


def extractor(name: str, threads: int) -> Callable[[np.ndarray], np.ndarray]:
    """Patches to features: by PyTorch on a GPU, else by the graph that models will carry."""
    if device().type == "cuda":
        network = load_network(name).to(device())
        forward = torch.no_grad()(network)
        return lambda patches: forward(torch.from_numpy(patches).to(device())).cpu().numpy()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(network_graph(name), options)
    return lambda patches: session.run(None, {"pixels": patches})[0]
