"""Decodes one field's lattice: Viterbi for the best path, and beam search for the best readings."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from samehand.stages.records import Lattice

MARGIN = 8.0  # nats behind the best at which a partial reading is dropped

Partial = tuple[float, str, tuple[int, ...]]  # the parts of a Hypothesis


class Edge(NamedTuple):
    """A candidate."""

    row: int
    start: int
    stop: int
    odds: float
    skip: float


@dataclass(frozen=True)
class Hypothesis:
    """One way to read a field."""

    score: float  # log probability
    symbols: str
    rows: tuple[int, ...]  # the candidates used


class Path(NamedTuple):
    """The likeliest way through a lattice, whatever the characters are."""

    rows: tuple[int, ...]
    score: float  # its log probability
    total: float  # the log of the summed odds of all paths


def edges_by_field(lattice: Lattice, fields: int) -> list[list[Edge]]:
    """The lattice as plain numbers, which loops handle faster than arrays."""
    columns = (lattice.start, lattice.stop, lattice.odds, lattice.skip)
    edges = list(map(Edge, range(len(lattice.field)), *(column.tolist() for column in columns)))
    bounds = np.searchsorted(lattice.field, np.arange(fields + 1)).tolist()
    return [edges[start:stop] for start, stop in pairwise(bounds)]


def add_logs(a: float, b: float) -> float:
    """log(exp a + exp b)."""
    high, low = (a, b) if a > b else (b, a)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


def viterbi(edges: list[Edge]) -> Path:
    """The best path, by the Viterbi algorithm. The same pass runs the forward algorithm for the sum over all."""
    best: dict[int, tuple[float, tuple[int, ...]]] = {0: (0.0, ())}
    total = {0: 0.0}
    for row, start, stop, odds, skip in edges:
        score, rows = best[start]
        arrival = (score + odds, (*rows, row)) if odds >= skip else (score + skip, rows)
        best[stop] = max(best.get(stop, arrival), arrival)
        total[stop] = add_logs(total.get(stop, -math.inf), total[start] + add_logs(odds, skip))
    end = max(best)
    return Path(best[end][1], best[end][0] - total[end], total[end])


def beam_search(edges: list[Edge], options: list[list[tuple[float, str]]], total: float, most: int) -> list[Hypothesis]:
    """The `most` likeliest readings, best first. `options` holds each candidate's (log probability, symbol) pairs."""
    beams: dict[int, list[Partial]] = {0: [(-total, "", ())]}
    node = 0
    for row, start, stop, odds, skip in edges:
        if start > node:
            node, beams[start] = start, _pruned(beams[start], most)
        beam, arrivals = beams[start], beams.setdefault(stop, [])
        floor = beam[0][0] + max(odds, skip) - MARGIN
        for chance, symbol in options[row]:
            gain = odds + chance
            arrivals += [
                (score + gain, text + symbol, (*rows, row)) for score, text, rows in beam if score + gain > floor
            ]
        if beam[0][0] + skip > floor:
            arrivals += [(score + skip, text, rows) for score, text, rows in beam]
    return [Hypothesis(*entry) for entry in _pruned(beams[max(beams)], most)]


def _pruned(beam: list[Partial], most: int) -> list[Partial]:
    if len(beam) == 1:
        return beam
    beam.sort(reverse=True)
    return [entry for entry in beam[:most] if entry[0] > beam[0][0] - MARGIN]
