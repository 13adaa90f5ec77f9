"""Forced alignment: finds which candidates spell a verified value, so that the writer's profile can learn from it."""

import math
import re

import numpy as np

from samehand.stages.arrays import Array, normalise
from samehand.stages.field.paths import add_logs, edges_by_field, viterbi
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field
from samehand.stages.records import NO_LABELS, Evidence, Lattice, SoftLabels
from samehand.stages.singlet.classifier import Singlet

SURE = 0.9  # the best alignment's share of the probability of all of them
FORCED = 9.0  # nats by which its path may trail the lattice's own best
WORST = -6.0  # the most that one character's shape may count against its verified label


def verified_labels(singlet: Singlet, evidence: Evidence, field: Field, value: str | bool) -> SoftLabels:
    """The labels of one field's candidates, now that its value is known."""
    kind = TYPES[field.type]
    if not kind.written or not value:
        return NO_LABELS
    scores = normalise(singlet.densities(evidence.features) + singlet.priors[field.type])
    symbols = [kind.symbol(label) if kind.weight(label) else "" for label in singlet.model.classes]
    silent = np.array([bool(symbol) and not kind.value(symbol, field)[0] for symbol in symbols])
    long_symbols = sorted({symbol for symbol in symbols if len(symbol) > 1}, key=len, reverse=True)
    parts = re.compile("|".join([*map(re.escape, long_symbols), "."]), re.DOTALL)
    alignments = [
        align(evidence.lattice, scores, symbols, list(map(kind.symbol, parts.findall(spelling))), silent)
        for spelling in kind.spellings(str(value), field)
    ]
    return max(alignments, key=lambda labels: (len(labels.rows) > 0, scores[labels.rows, labels.classes].sum()))


def align(lattice: Lattice, scores: Array, symbols: list[str], spelling: list[str], silent: Array) -> SoftLabels:
    """The labels of one field whose true symbols are `spelling`; empty if their places are in doubt.

    `scores` are (n, classes) log probabilities and `symbols` what each class is written as.
    `silent` marks the classes that leave no trace in the value.
    """
    edges = edges_by_field(lattice, 1)[0]
    fits = np.where(np.array(spelling)[:, None] == np.array(symbols), scores[:, None], -np.inf) if spelling else None
    if fits is None or not edges or not set(spelling) <= set(symbols):
        return NO_LABELS
    chance, unspoken = fits.max(axis=2).clip(WORST), scores[:, silent].max(axis=1, initial=-np.inf)

    # For each node and number of symbols spelt: the best score, its odds alone, its rows, and the summed score.
    states: dict[int, dict[int, tuple[float, float, tuple[int, ...], float]]] = {0: {0: (0.0, 0.0, (), 0.0)}}
    for row, start, stop, odds, skip in edges:
        arrivals = states.setdefault(stop, {})
        for spelt, (score, path_odds, rows, total) in states[start].items():
            moves = [(spelt, skip, skip, rows), (spelt, odds + unspoken[row], odds, rows)]
            if spelt < len(spelling):
                moves.append((spelt + 1, odds + chance[row, spelt], odds, (*rows, row)))
            for reached, gain, taken, path in moves:
                old = arrivals.get(reached, (-math.inf, -math.inf, (), -math.inf))
                arrivals[reached] = (
                    *max(old[:3], (score + gain, path_odds + taken, path)),
                    add_logs(old[3], total + gain),
                )
    score, path_odds, rows, total = states[max(states)].get(len(spelling), (-math.inf, 0, (), 0))
    if not score - total > math.log(SURE) or path_odds < viterbi(edges).total - FORCED:
        return NO_LABELS
    used = np.array(rows)
    return SoftLabels(used, fits[used, np.arange(len(used))].argmax(axis=1), np.ones(len(used), np.float32), True)
