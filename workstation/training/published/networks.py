"""ImageNet networks as feature extractors."""

import os
import threading
import warnings
from collections.abc import Callable
from functools import cache, partial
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

_loading = threading.Lock()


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


def export_network(network: nn.Module, path: Path, any_size: bool = False) -> None:
    """Write an ONNX graph that takes any number of patches, or of images of any size."""
    free = ["images", "rows", "columns"] if any_size else ["images"]
    unfinished = path.with_name(f"{os.getpid()}-{path.name}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tracing is deprecated, but takes a tenth of the time
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros((1, PATCH_SIDE, PATCH_SIDE, 3), dtype=torch.uint8),),
            unfinished,
            input_names=["pixels"],
            dynamic_axes={"pixels": dict(enumerate(free))},
            dynamo=False,
        )
    unfinished.replace(path)


def network_graph(name: str) -> Path:
    """The network as ONNX, exported on first use."""
    path = cache_folder() / f"{name}-{__version__}.onnx"
    if not path.exists():
        export_network(load_network(name), path)
    return path


def network_features(name: str, patches: np.ndarray) -> np.ndarray:
    """By PyTorch on a GPU, else on this one thread by the graph that models will carry."""
    with _loading:
        run = _runner(name)
    return run(patches)


@cache
def _runner(name: str) -> Callable[[np.ndarray], np.ndarray]:
    if device().type == "cuda":
        network = load_network(name).to(device()).requires_grad_(False)
        return lambda patches: network(torch.from_numpy(patches).to(device())).cpu().numpy()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(network_graph(name), options)
    return lambda patches: np.vstack([session.run(None, {"pixels": p[None]})[0] for p in patches])
