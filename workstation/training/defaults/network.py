"""The dense network: a map of lesion evidence, and maps of what the lesion is like."""

import timm
import torch
from torch import nn
from torch.nn import functional

_WIDTH = 64


class DenseNetwork(nn.Module):
    """A pretrained backbone whose maps are summed from its first `stages` down to `stride`."""

    def __init__(
        self, backbone: str, channels: int, stride: int, pretrained: bool = True, stages: int = 4
    ) -> None:
        super().__init__()
        self.stride = stride
        self.backbone = timm.create_model(
            backbone,
            pretrained=pretrained,
            features_only=True,
            in_chans=1,
            drop_path_rate=0.1,
            out_indices=range(1 if stride == 8 else 0, stages),
        )
        self.laterals = nn.ModuleList(
            nn.Sequential(timm.layers.LayerNorm2d(width), nn.Conv2d(width, _WIDTH, 1))
            for width in self.backbone.feature_info.channels()[::-1]
        )
        self.blends = nn.ModuleList(
            _blend(light=index > 1) for index in range(len(self.laterals) - 1)
        )
        self.head = nn.Conv2d(_WIDTH, channels, 1)
        nn.init.constant_(self.head.bias[:1], -4.0)  # lesions are rare
        # The first stage sees every pixel: it costs a quarter of the time and has little to learn.
        for stage in list(self.backbone.children())[:3]:
            stage.requires_grad_(False)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        maps = self.backbone(images)[::-1]
        summed = self.laterals[0](maps[0])
        for finer, lateral, blend in zip(maps[1:], self.laterals[1:], self.blends, strict=True):
            summed = blend(lateral(finer) + functional.interpolate(summed, scale_factor=2.0))
        return self.head(summed)


def _blend(light: bool) -> nn.Module:
    """The finest level has the most cells, so it gets a depthwise filter."""
    return nn.Sequential(
        nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1, groups=_WIDTH if light else 1), nn.ReLU()
    )


def dense_loss(logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    entropy = entropy * weights
    evidence, lesion = logits[:, 0].flatten(1), targets[:, 0].flatten(1)
    present = lesion.amax(1) > 0.7
    found = evidence.sigmoid()
    overlap = (2 * (found * lesion).sum(1) + 1) / ((found**2).sum(1) + (lesion**2).sum(1) + 1)
    # A finding is a peak, so the best point in each lesion and the worst outside count again.
    hit = evidence.masked_fill(lesion < 0.5, -30).amax(1)
    near = functional.max_pool2d(targets[:, :1], 5, 1, 2).flatten(1) > 0.05
    stray = evidence.masked_fill(near, -30).amax(1)
    peaks = functional.softplus(-hit) * present + functional.softplus(stray)
    traits = entropy[:, 1:].sum((2, 3)).sum(1)
    return (
        4 * entropy[:, 0].mean() + ((1 - overlap) * present).mean() + 0.25 * peaks.mean()
    ) + traits.mean()
