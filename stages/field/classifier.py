"""What every field classifier is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samehand.stages.adaptation.style import Style, StylePosterior
from samehand.stages.arrays import Array

MARGIN = 8.0  # nats: labellings further behind the best are of no interest


@dataclass(frozen=True)
class FieldGlyphs:
    """A field's L characters, each with s classes to choose from."""

    style: Style
    posterior: StylePosterior  # about the writer, from everything but this field
    u: Array  # (L, s, d) each character in each class's coordinates
    classes: Array  # (L, s)
    scores: Array  # (L, s) log probabilities under the posterior, one character at a time; -inf bars a choice
    weights: Array  # (L, s) how far each character may be relied on as a sample of each class


@dataclass(frozen=True)
class Labellings:
    """Ways to label a field, best first."""

    choices: Array  # (m, L) indices into each character's s classes
    scores: Array  # (m,) log probabilities, up to a constant
    visited: int = 0  # partial labellings that were scored


FieldClassifier = Callable[[FieldGlyphs], Labellings]


def ranked(choices: Array, scores: Array, visited: int = 0) -> Labellings:
    """The labellings within MARGIN of the best, in order."""
    order = np.argsort(-scores, kind="stable")
    order = order[scores[order] >= scores.max() - MARGIN]
    return Labellings(choices[order], scores[order], visited)


def product(scores: Array, most: int = 64) -> Labellings:
    """The best labellings when the (L, s) scores of the characters simply add up."""
    found = Labellings(np.zeros((1, 0), int), np.zeros(1))
    for row in scores:
        parents, options = np.divmod(np.arange(len(found.scores) * len(row)), len(row))
        found = ranked(np.column_stack([found.choices[parents], options]), found.scores[parents] + row[options])
        found = Labellings(found.choices[:most], found.scores[:most])
    return found


def marginals(found: Labellings, options: int) -> Array:
    """(L, s) log probability of each character's classes, summed over the labellings."""
    chance = np.exp(found.scores - found.scores[0])
    return np.asarray(np.log(np.tensordot(chance / chance.sum(), np.eye(options)[found.choices], 1) + 1e-12))
