"""The training loop of the shipped networks, with checkpoints."""

import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from workstation.training import curves

_CHECKPOINT_EVERY = 100


@dataclass(frozen=True)
class Example:
    """One crop. Channel 0 of the targets is the lesion; the rest say what it is like."""

    image: np.ndarray  # (rows, columns), then the colours if it has any
    targets: np.ndarray  # (channels, rows / stride, columns / stride)
    weights: np.ndarray  # like targets; zero where nothing is known


Batches = Callable[[np.random.Generator, float], list[Example]]  # given the share of steps done


def fit(
    network: torch.nn.Module,
    batches: Batches,
    steps: int,
    rate: float,
    seed: int,
    checkpoint: Path,
    loss_of: Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor],
) -> torch.nn.Module:
    """Train, or go on from the checkpoint. Returns the running average of the weights."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = network.to(device, memory_format=torch.channels_last).train()
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - min(1, 12 / steps)))
    rates = [rate, 3 * rate]  # the new layers learn faster than the pretrained ones
    groups: list[list[torch.Tensor]] = [[], []]
    for name, parameter in network.named_parameters():
        groups[not name.startswith("backbone")].append(parameter)
    optimiser = torch.optim.AdamW([{"params": g} for g in groups], weight_decay=0.05, fused=True)
    parts = {"network": network, "average": average, "optimiser": optimiser}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    # Compiling takes a minute and saves a third of the time; it needs a C++ compiler.
    run = torch.compile(network, dynamic=False) if steps > 300 and shutil.which("g++") else network
    halved = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    losses = []
    for step in tqdm(range(done, steps), checkpoint.stem, steps, initial=done, mininterval=10):
        torch.manual_seed(seed * 1_000_003 + step)
        examples = batches(np.random.default_rng([seed, step]), step / steps)
        images, targets, weights = (
            torch.from_numpy(np.stack([getattr(each, name) for each in examples])).to(device)
            for name in ("image", "targets", "weights")
        )
        warmth = min(1.0, (step + 1) / (0.05 * steps))
        for group, peak in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = peak * warmth * (0.51 + 0.49 * math.cos(math.pi * step / steps))
        planes = images.reshape(*images.shape[:3], -1).permute(0, 3, 1, 2)
        with torch.autocast(device, torch.bfloat16, enabled=halved):
            logits = run(planes.contiguous(memory_format=torch.channels_last))
        loss = loss_of(logits.float(), targets, weights)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        average.update_parameters(network)
        losses.append(loss.item())
        if (step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == steps:
            curves.record(checkpoint.parent, step + 1, **{checkpoint.stem: float(np.mean(losses))})
            losses.clear()
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step + 1} | {n: p.state_dict() for n, p in parts.items()}, partial)
            partial.replace(checkpoint)
    return average.module.cpu().eval()
