"""Trains the word network by connectionist temporal classification (Graves et al., 2006)."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from samehand.pipeline.synthesis.words import Writing
from samehand.pipeline.training.descent import Descent
from samehand.pipeline.training.words.corpus import Corpus
from samehand.pipeline.training.words.networks import WordNetwork
from samehand.pipeline.training.words.recipe import WordsRecipe
from samehand.pipeline.training.words.samples import line_sample
from samehand.stages.alphabet import WORDS
from samehand.stages.arrays import Array
from samehand.stages.segmentation.line_image import EDGE, HEIGHT, SPREAD, STRIDE, network_input, widening

COLUMNS = 12288  # in a batch, which is lines laid end to end
ECHO = 20_000  # new lines between the two showings of one
ROUNDS = (0.05, 0.25, 1)  # shares of the steps. Between rounds, the real lines are aligned and cut again
Draw = Callable[[np.random.Generator], Writing]
Batch = tuple[Tensor, list[int], list[str]]  # the network's input, each line's frames, and its text


class Batches(IterableDataset):
    """An endless stream of worn lines. Every batch is equally wide, so that PyTorch plans its convolutions once."""

    def __init__(self, draw: Draw, seed: list[int]) -> None:
        self.draw, self.seed = draw, seed

    def __iter__(self) -> Iterator[Batch]:
        lines: list[Array] = []
        texts: list[str] = []
        for line, text in self._lines():
            if lines and sum(part.shape[1] + 2 * EDGE for part in (*lines, line)) > COLUMNS:
                ink = torch.from_numpy(network_input(lines))
                frames = [(part.shape[1] + 2 * EDGE) // STRIDE for part in lines]
                yield functional.pad(ink, (0, max(COLUMNS - ink.shape[3], 0))), frames, texts
                lines, texts = [], []
            lines.append(line)
            texts.append(text)

    def _lines(self) -> Iterator[tuple[Array, str]]:
        """Making a line costs nearly half as much as learning from it, so each is shown again much later."""
        rng = np.random.default_rng(self.seed)
        other, shown = self.draw(rng), deque[tuple[Array, str]]()
        while True:
            writing = self.draw(rng)
            shown.append((line_sample(writing, other, rng), writing.text))
            other = writing
            yield shown[-1]
            if len(shown) > ECHO:
                yield shown.popleft()


def descend(
    descent: Descent, draw: Draw, alphabet: str, stop: int, seed: int, report: Callable[[int, float], None]
) -> None:
    """Trains until step `stop`. A second process makes the batches."""
    batches = iter(DataLoader(Batches(draw, [seed, descent.done]), None, num_workers=1, prefetch_factor=16))
    descent.network.train()
    while descent.done < stop:
        loss = _loss(descent.network, next(batches), alphabet)
        descent.step(loss)
        report(descent.done, loss.item())


def _loss(network: WordNetwork, batch: Batch, alphabet: str) -> Tensor:
    """Nats for each character."""
    ink, frames, texts = batch
    with torch.autocast("cpu"):
        described = network(ink.contiguous(memory_format=torch.channels_last))[0]
    scores = network.scores(described).log_softmax(1)
    losses = [
        functional.ctc_loss(
            own, torch.tensor([alphabet.index(c) + 1 for c in text], dtype=torch.long), (len(own),), (len(text),),
            reduction="sum", zero_infinity=True,
        )
        for own, text in zip(scores[: sum(frames)].split(frames), texts, strict=True)
    ]  # fmt: skip
    return torch.stack(losses).sum() / max(sum(map(len, texts)), 1)


def train_word_network(
    corpus: Corpus, recipe: WordsRecipe, seed: int, checkpoint: Path, report: Callable[[int, float], None]
) -> WordNetwork:
    """A run that was cut short resumes from `checkpoint`."""
    torch.manual_seed(seed)
    network = WordNetwork(WORDS)
    descent = Descent(network, recipe.rate, recipe.steps, checkpoint, hold=0.25)
    for stop in (round(share * recipe.steps) for share in ROUNDS):
        if descent.done < stop:
            if descent.done >= round(ROUNDS[0] * recipe.steps):
                corpus.align(partial(best_path, network.eval()))
            descend(descent, corpus.draw, WORDS, stop, seed, report)
    return network.eval()


def best_path(network: WordNetwork, line: Writing) -> tuple[str, Array]:
    """What the network reads in a real line, and the column of each character."""
    scale = SPREAD / line.spread
    columns = 32 * int(np.ceil(line.ink.shape[1] * scale * widening(line.pitch) / 32))
    rows = round(HEIGHT / scale / 2)
    band = line.ink[round(line.middle) - rows : round(line.middle) + rows]
    image = np.pad(cv2.resize(band, (columns, HEIGHT), interpolation=cv2.INTER_AREA), ((0, 0), (8, 8)))
    with torch.no_grad(), torch.autocast("cpu"):
        path = network.scores(network(torch.from_numpy(network_input([image])))[0]).argmax(1).numpy()
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    centres, inked = (starts + np.append(starts[1:], len(path))) / 2, path[starts] > 0
    at = (centres[inked] * STRIDE - EDGE - 8) * line.ink.shape[1] / columns
    return "".join(WORDS[c - 1] for c in path[starts][inked]), at
