"""Training data for the line network: many composed fields, joined end to end."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samehand.pipeline.synthesis.compose import Line
from samehand.pipeline.training.corpus import ALPHABETS, Source, random_field
from samehand.stages.alphabet import BUNDLED
from samehand.stages.arrays import Array
from samehand.stages.segmentation.lone_field import lone_ink
from samehand.stages.segmentation.strip import to_strip

HEIGHT = 32
BATCH = 2000
KINDS = list(ALPHABETS)
Draw = Callable[[list[Source], np.random.Generator], tuple[str, Line, Array]]


@dataclass(frozen=True)
class LineDataset:
    """Strips in a row, and the characters on them."""

    ink: Array  # (columns, HEIGHT) uint8
    kinds: Array  # (columns,) the type of the column's field, as an index into KINDS
    centres: Array  # (characters,) ascending columns
    classes: Array  # (characters,) indices into BUNDLED


def make_dataset(
    sources: list[Source], lines: int, seed: int, advance: Callable[[int], None], draw: Draw = random_field
) -> LineDataset:
    """Composes about `lines` fields."""
    parts = []
    for first in range(0, lines, BATCH):
        rng = np.random.default_rng([seed, first])
        parts.append(_splice([_one_field(sources, rng, draw) for _ in range(min(BATCH, lines - first))]))
        advance(BATCH)
    return _splice(parts)


def _one_field(sources: list[Source], rng: np.random.Generator, draw: Draw) -> LineDataset:
    while True:
        kind, line, grey = draw(sources, rng)
        strip = to_strip(lone_ink(grey), HEIGHT, 7 * np.exp(rng.uniform(0, 1)))
        if strip is not None:
            width = len(strip.columns)
            centres = np.interp(line.spans[:, 1], strip.columns, np.arange(width))
            classes = np.array([BUNDLED.index(label) for label in line.labels])
            return LineDataset(strip.ink.T, np.full(width, KINDS.index(kind), np.uint8), centres, classes)


def _splice(datasets: list[LineDataset]) -> LineDataset:
    starts = np.cumsum([0] + [len(dataset.ink) for dataset in datasets])
    return LineDataset(
        np.concatenate([dataset.ink for dataset in datasets]),
        np.concatenate([dataset.kinds for dataset in datasets]),
        np.concatenate([dataset.centres + start for dataset, start in zip(datasets, starts, strict=False)]),
        np.concatenate([dataset.classes for dataset in datasets]),
    )
