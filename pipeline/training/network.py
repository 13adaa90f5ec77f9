"""Trains the line network. This needs PyTorch, which reading does not."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from samehand.pipeline.training.corpus import ALPHABETS
from samehand.pipeline.training.descent import Descent
from samehand.pipeline.training.layers import ResidualBlock, convolution
from samehand.pipeline.training.line_dataset import HEIGHT, KINDS, LineDataset
from samehand.pipeline.training.quantise import quantise
from samehand.pipeline.training.recipe import NetworkRecipe
from samehand.stages.alphabet import BUNDLED
from samehand.stages.arrays import Array

WINDOWS, WIDTH = 24, 384  # a batch is this many stretches of the dataset, each this many columns wide
EDGE = 12  # columns at each end of a stretch that may hold half a character
EMBEDDING = 192
# The ways in which one unbroken run can fill the three slots around a character's centre.
RUNS = torch.tensor([[1.0, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0, 1, 1], [1, 1, 1]])
# A field's type all but rules out the other classes, so little effort goes into telling O from 0 or o.
PRIORS = torch.tensor([[-4.0 * (c.isalnum() and c not in ALPHABETS[kind]) for c in BUNDLED] for kind in KINDS])


class LineNetwork(nn.Module):
    """For every fourth column of a strip: an embedding, and whether a character is centred there."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            convolution(1, 32, (6, 6), (2, 2), (2, 2)),
            convolution(32, 32, (3, 3), (1, 1), (1, 1)),
            convolution(32, 64, (3, 3), (2, 2), (1, 1)),
            convolution(64, 64, (3, 3), (1, 1), (1, 1)),
            convolution(64, 96, (3, 3), (2, 1), (1, 1)),
            convolution(96, 96, (3, 3), (1, 1), (1, 1)),
            ResidualBlock(96, 128, (3, 3), (1, 1)),
            convolution(96, 256, (HEIGHT // 8, 1), (1, 1), (0, 0)),
            ResidualBlock(256, 192, (1, 3), (1, 2)),
        )
        self.describe = convolution(256, EMBEDDING, (1, 3), (1, 1), (0, 1))
        self.locate = nn.Sequential(
            convolution(256, 96, (1, 3), (1, 1), (0, 1)),
            convolution(96, 96, (1, 3), (1, 1), (0, 1)),
            nn.Conv2d(96, 4, 1),
        )
        self.classify = nn.Linear(EMBEDDING, len(BUNDLED))

    def forward(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """(n, 1, HEIGHT, w) in 0..1 gives logits (n, w/2, 2), for any field and for digits, and (n, w/4, EMBEDDING)."""
        shared = self.trunk(ink)
        logits = self.locate(shared).squeeze(2).transpose(1, 2)
        return logits.reshape(ink.shape[0], -1, 2), self.describe(shared).squeeze(2).transpose(1, 2)


def _loss(network: LineNetwork, dataset: LineDataset, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """The cost, for each character of a random batch, of finding it and of naming it."""
    starts = rng.integers(0, len(dataset.ink) - WIDTH, WINDOWS)
    columns = starts[:, None] + np.arange(WIDTH)
    ink = torch.from_numpy(dataset.ink[columns]).transpose(1, 2)[:, None] / 255
    with torch.autocast("cpu"):
        logits, frames = network(ink.contiguous(memory_format=torch.channels_last))
    logits, frames = logits.float(), frames.float()

    bounds = np.searchsorted(dataset.centres, starts[:, None] + [EDGE, WIDTH - EDGE])
    rows = np.concatenate([np.arange(*pair) for pair in bounds])
    window = np.repeat(np.arange(WINDOWS), bounds[:, 1] - bounds[:, 0])
    centres = dataset.centres[rows] - starts[window]

    # Each character must light one run of slots beside its centre, and every other slot must stay dark.
    slots = np.round((centres - 0.5) / 2).astype(int)
    room = np.diff(slots + window * WIDTH, prepend=-9, append=WINDOWS * WIDTH)
    barred = torch.from_numpy(np.column_stack([room[:-1] < 4, np.zeros(len(rows), bool), room[1:] < 3]))
    counts = np.stack([np.ones((WINDOWS, WIDTH // 2)), dataset.kinds[columns[:, ::2]] == KINDS.index("digits")], axis=2)
    counted = np.zeros((WINDOWS, WIDTH // 2, 1))
    counted[:, EDGE // 2 + 2 : -EDGE // 2 - 2] = 1
    around = window[:, None], slots[:, None] + [-1, 0, 1]
    counted[around] = 1
    weights = torch.from_numpy((counts * counted).astype(np.float32))
    runs = torch.logsumexp(RUNS @ logits[around].masked_fill(barred[..., None], -1e4), dim=1)
    finding = (functional.softplus(logits) * weights).sum() - (runs * weights[window, slots]).sum()

    at = (centres + rng.normal(0, 1.0, len(rows)) - 0.5) / 4
    left = at.astype(int)
    share = torch.from_numpy((at - left).astype(np.float32))[:, None]
    scores = network.classify(torch.lerp(frames[window, left], frames[window, left + 1], share))
    scores += PRIORS[dataset.kinds[dataset.centres[rows].astype(int)].astype(int)]
    return finding / len(rows), functional.cross_entropy(scores, torch.from_numpy(dataset.classes[rows]))


def train_network(
    dataset: LineDataset,
    recipe: NetworkRecipe,
    seed: int,
    checkpoint: Path,
    report: Callable[[int, float, float], None],
) -> tuple[bytes, Array]:
    """The network as ONNX, and its classifier's weights. A run that was cut short resumes from `checkpoint`."""
    torch.manual_seed(seed)
    network = LineNetwork()
    descent = Descent(network, recipe.rate, recipe.steps, checkpoint)
    while descent.done < recipe.steps:
        finding, naming = _loss(network, dataset, np.random.default_rng([seed, descent.done + 1]))
        descent.step(0.6 * finding + naming)
        report(descent.done, finding.item(), naming.item())
    head = torch.vstack([network.classify.weight.T, network.classify.bias])
    stretches = np.array_split(dataset.ink[:16_000], max(min(len(dataset.ink), 16_000) // 1000, 1))
    inputs = [part[: len(part) // 4 * 4].T[None, None] / np.float32(255) for part in stretches]
    return quantise(export(network), inputs), head.detach().numpy()


def export(network: LineNetwork) -> bytes:
    """The network as ONNX, for strips of any width."""
    file = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 1, HEIGHT, WIDTH),),
        file,
        input_names=["ink"],
        output_names=["logits", "frames"],
        dynamic_axes={"ink": {3: "columns"}, "logits": {1: "slots"}, "frames": {1: "frames"}},
        dynamo=False,
    )
    return file.getvalue()
