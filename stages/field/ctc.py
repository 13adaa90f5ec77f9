"""Decoding and alignment for connectionist temporal classification (Graves et al., 2006).

Each function takes (frames, symbols) probabilities, whose column 0 is the blank.
"""

import math
from collections.abc import Callable, Sequence
from heapq import nlargest

import numpy as np

from samehand.stages.arrays import Array

SLACK = 0.05  # a prefix is dropped once it trails the best by this times the floor


def prefix_search(
    chances: Array, symbols: Sequence[str], prior: Callable[[str], float], width: int, floor: float
) -> dict[str, float]:
    """Prefix beam search (Hannun et al., 2014): the likeliest strings, with their log probabilities by the ink.

    `prior` gives a prefix's weight in nats; -inf bars it. In each frame, only symbols above `floor` are tried.
    Spaces at either end, or after another, are left out.
    """
    rows, columns = np.nonzero(chances[:, 1:] > floor)
    options: list[list[tuple[str, float]]] = [[] for _ in chances]
    for row, column, chance in zip(rows.tolist(), columns.tolist(), chances[rows, columns + 1].tolist(), strict=True):
        options[row].append((symbols[column + 1], chance))
    # For each prefix: its chance of ending in a blank, and in its last symbol, and the least worth trying after it.
    beam, scale, paused = {"": (1.0, 0.0, floor)}, 0.0, False
    for blank, tried in zip(chances[:, 0].tolist(), options, strict=True):
        if paused and not tried:
            scale += math.log(blank + 1e-30)
            continue
        paused = not tried
        grown = {text: [(closed + running) * (blank + 1e-30), 0.0] for text, (closed, running, _) in beam.items()}
        for text, (closed, running, least) in beam.items():
            last = text[-1:] or " "
            for symbol, chance in tried:
                if symbol == last:
                    grown[text][1] += (closed + running if symbol == " " else running) * chance
                if chance > least and (symbol != last or (closed and symbol != " ")):
                    grown.setdefault(text + symbol, [0.0, 0.0])[1] += (closed + running * (symbol != last)) * chance
        ranked = nlargest(width, ((math.log(a + b) + prior(text), text) for text, (a, b) in grown.items() if a + b))
        best, total = ranked[0][0], sum(grown[ranked[0][1]])
        scale += math.log(total)
        beam = {
            text: (grown[text][0] / total, grown[text][1] / total, floor * SLACK * math.exp(best - score))
            for score, text in ranked
            if score > best + math.log(floor * SLACK)
        }
    found: dict[str, float] = {}
    for text, (closed, running, _) in beam.items():
        found[text.rstrip()] = found.get(text.rstrip(), 0) + closed + running
    return {text: math.log(chance) + scale for text, chance in found.items()}


def forward_backward(chances: Array, target: Sequence[int]) -> tuple[float, Array]:
    """The log probability of the target's symbols, and (frames, symbols) the chance of each in each frame, given it."""
    states = np.zeros(2 * len(target) + 1, int)
    states[1::2] = target
    emitted = chances[:, states].astype(float) + 1e-12
    forward, evidence = _forward(emitted, states)
    backward = _forward(emitted[::-1, ::-1], states[::-1])[0][::-1, ::-1]
    both = forward * backward / emitted
    both /= both.sum(axis=1, keepdims=True) + 1e-300
    return evidence, both @ np.eye(chances.shape[1])[states]


def _forward(emitted: Array, states: Array) -> tuple[Array, float]:
    """The forward variables, scaled to sum to 1 in each frame, and the log probability of the whole."""
    skips = (states[2:] != states[:-2]).astype(float)
    table, totals = np.zeros_like(emitted), np.zeros(len(emitted))
    reached = (np.arange(len(states)) < 2).astype(float)
    for frame, row in enumerate(table):
        np.multiply(reached, emitted[frame], out=row)
        totals[frame] = row.sum()
        row /= totals[frame]
        reached = row.copy()
        reached[1:] += row[:-1]
        reached[2:] += skips * row[:-2]
    return table, float(np.log(totals).sum() + np.log(table[-1, -2:].sum() + 1e-300))
