"""Trains the line finder on made-up fields: one line or several, among borders and rows that the crop cuts off."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from samehand.pipeline.synthesis.paper import penned, ruling, scanned, soiled, warped
from samehand.pipeline.synthesis.words import Writing
from samehand.pipeline.training.descent import Descent
from samehand.pipeline.training.words.corpus import Corpus, pick
from samehand.pipeline.training.words.networks import FinderNetwork
from samehand.stages.arrays import Array
from samehand.stages.segmentation.line_image import EDGE, STRIDE
from samehand.stages.segmentation.lines import framed

SHELVES, WIDTH = (20, 28, 36, 56, 104), 448  # a batch is one mosaic, with a shelf of fields of each of these heights
RATE = 0.008


def _field(rows: int, room: int, pool: list[Writing], rng: np.random.Generator) -> tuple[Array, Array]:
    """A field no wider than `room`, framed, and the four numbers that each of its cells should give."""
    unit = float(np.exp(rng.uniform(np.log(1.7), np.log(min(9, rows / 4.3)))))
    step = rng.uniform(5.4, 10) * unit
    fitting = int((rows - 4.6 * unit) // step) + 1
    count = 0 if rng.random() < 0.07 else max(int(rng.integers(1, fitting + 2)) - 1, 1) if fitting > 1 else 1
    lines = [pick(pool, rng) for _ in range(max(count, 1))]
    if count == 1 and rng.random() < 0.35:  # a table's cell
        lines = [next((line for _ in range(30) if len((line := pick(pool, rng)).text) < 3), lines[0])]
    scales = [unit * np.exp(rng.normal(0, [0.14, 0.07])) / line.spread for line in lines]
    widths = [line.ink.shape[1] * scale[0] for line, scale in zip(lines, scales, strict=True)]
    before, after = rng.exponential(2.5 * unit, 2) * (4 if rng.random() < 0.25 else 1)
    columns = STRIDE * int(np.clip((before + max(widths) + after) / STRIDE + 1, 3, room // STRIDE))
    before, shape = min(before, columns / 3), (rows, columns)
    span = step * (len(lines) - 1)
    first = 1.9 * unit + rng.beta(1.6, 1.6) * max(rows - span - 3.8 * unit, 0)
    slope = rng.normal(0, min(0.05, 0.8 * unit / columns) * (3 if len(lines) > 1 else 1))

    y, x = np.ogrid[-EDGE : rows + EDGE : STRIDE, -EDGE : columns + EDGE : STRIDE]
    y, x = y + STRIDE / 2 - 0.5, x + STRIDE / 2 - 0.5
    ink, target = np.zeros(shape, np.float32), np.zeros((4, y.size, x.size), np.float32)
    for number, (line, scale, width) in enumerate(zip(lines[:count], scales, widths, strict=False)):
        left = before + (rng.exponential(2 * unit) if number else 0)
        corner = np.array([left, first + number * step - slope * min(width, columns) / 2])
        np.maximum(ink, warped(line, scale, corner, shape, slope, rng), out=ink)
        lower = corner[1] + slope * (x - left) - y
        inside = (np.abs(lower) < max(1.5 * unit, 3)) & (x > left - 2) & (x < min(left + width, columns) + 2)
        sizes = np.log([line.spread * scale[1], line.pitch * scale[0] / scale[1]])
        target[:, inside] = np.array(np.broadcast_arrays(1, lower[inside] / STRIDE, *sizes))
    for edge, side, nearest in ((0, -1, first), (rows, 1, first + span)):
        size = unit * np.exp(rng.normal(0, 0.15))
        middle = edge + side * rng.triangular(-1.4, -1, 2) * size  # the crop's edge runs through it
        if rng.random() < 0.5 and abs(middle - nearest) > 4.2 * unit and (count or side * (middle - edge) > 0):
            other = pick([line for line in (pick(pool, rng) for _ in range(4)) if line.text.isupper()] or pool, rng)
            other = other if rng.random() < 0.5 else pick(pool, rng)
            corner = np.array([before if rng.random() < 0.5 else rng.uniform(-0.2, 0.6) * columns, middle])
            np.maximum(ink, warped(other, np.full(2, size / other.spread), corner, shape, 0, rng), out=ink)
    ink = penned(ink / max(float(ink.max()), 0.3), unit, rng)
    if rng.random() < 0.06:
        other, corner = pick(pool, rng), np.array([0, rng.uniform(0, rows)])
        ink += warped(other, np.full(2, unit / other.spread), corner, shape, 0, rng)[:, ::-1] * rng.uniform(0.05, 0.2)
    box = np.array([before, first - 2 * unit, before + max(widths), first + span + 2 * unit])
    if cells := lines[0].cells and count <= 1 and rng.random() < 0.7 and lines[0].cells:
        walls = before + scales[0][0] * (cells[0] + cells[1] * np.arange(-3, 60))
        ink = np.maximum(ink, ruling(shape, box, unit, walls, rng))
    elif rng.random() < 0.35:
        ink = np.maximum(ink, ruling(shape, box, unit, None, rng))
    if rng.random() < 0.35:  # a border along the crop's own edges
        inset = np.array([1, 1, -1, -1]) * rng.uniform(0.8, 1.6) * unit
        ink = np.maximum(ink, ruling(shape, np.array([0, 0, columns, rows]) + inset, unit, None, rng))
    return framed(scanned(soiled(ink, unit, rng), unit, shape, rng)), target


def _mosaic(pool: list[Writing], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    inks, targets = [], []
    for rows in SHELVES:
        ink = np.zeros((rows + 2 * EDGE, WIDTH), np.float32)
        target, left = np.zeros((4, len(ink) // STRIDE, WIDTH // STRIDE), np.float32), 0
        while WIDTH - left >= 32:
            own, wanted = _field(rows, min(WIDTH - left - 2 * EDGE, 220), pool, rng)
            right = left + own.shape[1]
            ink[:, left:right], target[:, :, left // STRIDE : right // STRIDE], left = own, wanted, right
        inks.append(ink)
        targets.append(target)
    return torch.from_numpy(np.vstack(inks))[None, None], torch.from_numpy(np.concatenate(targets, axis=1))


def train_finder(
    corpus: Corpus, steps: int, seed: int, checkpoint: Path, report: Callable[[int, float], None]
) -> FinderNetwork:
    """A run that was cut short resumes from `checkpoint`."""
    torch.manual_seed(seed)
    network, rng = FinderNetwork(), np.random.default_rng(seed)
    descent = Descent(network, RATE, steps, checkpoint)
    pool = [line for _ in range(3 * (steps - descent.done)) if (line := corpus.draw(rng)).text]
    while descent.done < steps:
        ink, target = _mosaic(pool, rng)
        with torch.autocast("cpu"):
            cells = network(ink.contiguous(memory_format=torch.channels_last))[0].float()
        inside = target[0] > 0
        finding = functional.binary_cross_entropy_with_logits(cells[0], target[0])
        loss = 4 * finding + 3 * functional.smooth_l1_loss(cells[1:, inside], target[1:, inside], beta=0.05)
        descent.step(loss)
        report(descent.done, loss.item())
    return network.eval()
