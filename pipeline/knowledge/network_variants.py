"""The line network with one piece of prior knowledge or another, for the ablation. It needs PyTorch.

Only naming is trained: the characters' centres are given.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from samehand.pipeline.training.line_dataset import HEIGHT, LineDataset
from samehand.pipeline.training.network import EDGE, WIDTH, LineNetwork
from samehand.stages.arrays import Array

WINDOWS = 8
RATE = 0.004
INVARIANCE = 1.0  # the weight of the squared difference between the embeddings of a character and of its copy
COPIES = ((0, 0.0), (1, 0.0), (-1, 0.0), (0, 0.5), (0, -0.5))  # rows moved down, and how much bolder


@dataclass(frozen=True)
class Variant:
    """What is added to the network or its loss."""

    invariance: bool = False
    normalised: bool = False
    coordinates: bool = False


class Namer(nn.Module):  # type: ignore[misc]
    """Embeds and names the characters at given columns."""

    def __init__(self, variant: Variant) -> None:
        super().__init__()
        self.variant, self.line = variant, LineNetwork()
        if variant.coordinates:
            first = self.line.trunk[0][0]
            self.line.trunk[0][0] = nn.Conv2d(2, first.out_channels, first.kernel_size, first.stride, first.padding)

    def forward(self, ink: Tensor, windows: Array, columns: Array) -> tuple[Tensor, Tensor]:
        """(n, 1, HEIGHT, w) ink gives each character's embedding and class scores."""
        if self.variant.normalised:  # frozen: nothing here is learned
            ink = ink - _local_mean(ink)
            ink = ink / (_local_mean(ink**2).sqrt() + 0.1)
        if self.variant.coordinates:  # only the row: a place along a line means nothing
            ink = torch.cat([ink, torch.linspace(-1, 1, HEIGHT)[:, None].expand_as(ink)], dim=1)
        with torch.autocast("cpu"):
            frames = self.line.describe(self.line.trunk(ink.contiguous(memory_format=torch.channels_last)))
        embedding = frames.float()[windows, :, 0, np.rint((columns - 0.5) / 4).astype(int)]
        return embedding, self.line.classify(embedding)


def _local_mean(ink: Tensor) -> Tensor:
    return functional.avg_pool2d(functional.avg_pool2d(ink, (7, 1), 1, (3, 0)), (1, 7), 1, (0, 3))


def _copy(ink: Tensor, down: int, bolder: float) -> Tensor:
    """The ink moved and with another pen. Its columns stay where they were."""
    sign = 1 if bolder > 0 else -1
    return torch.lerp(ink, sign * functional.max_pool2d(sign * ink, 3, 1, 1), abs(bolder)).roll(down, 2)


def _batch(dataset: LineDataset, starts: Array) -> tuple[Tensor, Array, Array, Array]:
    """Stretches of the dataset, and the stretch, column and class of each character that is well inside one."""
    ink = torch.from_numpy(dataset.ink[starts[:, None] + np.arange(WIDTH)]).transpose(1, 2)[:, None] / 255
    offsets = dataset.centres - starts[:, None]
    windows, rows = np.nonzero((offsets >= EDGE) & (offsets < WIDTH - EDGE))
    return ink, windows, offsets[windows, rows], dataset.classes[rows]


def train_namer(dataset: LineDataset, variant: Variant, steps: int, seed: int) -> Namer:
    """Every variant sees WINDOWS stretches a step. Under the invariance loss, half are copies of the others."""
    torch.manual_seed(seed)
    rng, namer = np.random.default_rng(seed), Namer(variant).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(namer.parameters(), RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.15)
    for _ in range(steps):
        count = WINDOWS // 2 if variant.invariance else WINDOWS
        ink, windows, columns, classes = _batch(dataset, rng.integers(0, len(dataset.ink) - WIDTH, count))
        if variant.invariance:
            ink = torch.cat([ink, _copy(ink, int(rng.integers(-2, 3)), rng.uniform(-0.6, 0.8))])
            windows, columns, classes = np.append(windows, windows + count), np.tile(columns, 2), np.tile(classes, 2)
        embedding, scores = namer(ink, windows, columns)
        loss = functional.cross_entropy(scores, torch.from_numpy(classes))
        if variant.invariance:
            loss = loss + INVARIANCE * functional.mse_loss(*embedding.chunk(2))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return namer.eval()


def naming_error(namers: list[Namer], dataset: LineDataset, averaged: bool, classes: int) -> float:
    """Among the characters of the first `classes` classes, with the networks' probabilities averaged.

    If `averaged`, they are also averaged over COPIES of the ink.
    """
    starts, wrong = np.arange(0, len(dataset.ink) - WIDTH, WIDTH - 2 * EDGE), []
    for part in np.array_split(starts, len(starts) // WINDOWS + 1):
        ink, windows, columns, truth = _batch(dataset, part)
        copies = [_copy(ink, *change) for change in COPIES] if averaged else [ink]
        with torch.no_grad():
            chances = [namer(copy, windows, columns)[1][:, :classes].softmax(1) for namer in namers for copy in copies]
        wrong.append((torch.stack(chances).sum(0).argmax(1).numpy() != truth)[truth < classes])
    return float(np.concatenate(wrong).mean())
