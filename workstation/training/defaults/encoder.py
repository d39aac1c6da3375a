"""Makes the shared encoder from DINOv2-small: `python -m workstation.training.defaults.encoder`."""

from pathlib import Path

import timm
import torch
from torch.nn import functional

from workstation.analysis.encoder import ENCODER, PATCH
from workstation.training.defaults.export import save_quantised, trace_graph

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
_DEPTHS = (6, 9, 12)


class Encoder(torch.nn.Module):
    """uint8 RGB images to tokens, the class token first; a token joins those of three depths."""

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        self.vit = timm.create_model(BACKBONE, pretrained=pretrained)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        vit, config = self.vit, self.vit.pretrained_cfg
        pixels = (images.float() / 255 - torch.tensor(config["mean"])) / torch.tensor(config["std"])
        patches = vit.patch_embed.proj(pixels.permute(0, 3, 1, 2))
        places = vit.pos_embed[:, 1:].unflatten(1, vit.patch_embed.grid_size).permute(0, 3, 1, 2)
        patches = patches + functional.interpolate(places, patches.shape[2:], mode="bilinear")
        first = (vit.cls_token + vit.pos_embed[:, :1]).expand(images.shape[0], -1, -1)
        tokens = torch.cat([first, patches.flatten(2).transpose(1, 2)], 1)
        kept = []
        for depth, block in enumerate(vit.blocks, 1):
            tokens = block(tokens)
            if depth in _DEPTHS:
                kept.append(vit.norm(tokens))
        return torch.cat(kept, -1)


def export_encoder(encoder: Encoder, path: Path) -> None:
    example = torch.zeros(2, 4 * PATCH, 4 * PATCH, 3, dtype=torch.uint8)
    graph = trace_graph(encoder, example, {0: "images", 1: "rows", 2: "columns"})
    save_quantised(graph, path)


if __name__ == "__main__":
    export_encoder(Encoder(), ENCODER)
