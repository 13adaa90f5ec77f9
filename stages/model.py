"""Everything that training produces and reading needs."""

from dataclasses import dataclass

import numpy as np

from samehand.stages.adaptation.style import Style
from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES


@dataclass(frozen=True)
class Perceptron:
    """One hidden layer of rectified units, and one output."""

    hidden: Array  # (inputs, units)
    hidden_bias: Array
    output: Array  # (units,)
    output_bias: float

    def __call__(self, inputs: Array) -> Array:
        """(n, inputs) give (n,) log odds."""
        return np.asarray(np.maximum(inputs @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias)


@dataclass(frozen=True)
class TieBreaker:
    """A cubic SVM for two classes."""

    pair: tuple[int, int]
    vectors: Array  # (m, pixels), with the kernel's scale for each pixel already in them
    weights: Array  # (m,)
    bias: float

    def __call__(self, pixels: Array) -> Array:
        """(n, pixels) give the (n,) log odds to add in favour of the second class."""
        return np.asarray((pixels @ self.vectors.T + 1) ** 3 @ self.weights + self.bias)


@dataclass(frozen=True)
class Calibration:
    """Turns a reading's signals into the probability that it is right."""

    weights: Array  # (2, signals + 1): for other fields and for numeric ones; the last column is the intercept
    leeway: float  # a field is accepted if its risk is at most this many times the error rate allowed
    network: Perceptron | None = None  # adds to the log odds
    numeric_leeway: float | None = None  # for numeric fields, if it differs
    ceiling: float = 1.0  # the most confidence that the number of labelled fields could vouch for

    def confidence(self, signals: Array, numeric: Array) -> Array:
        """(n, signals) and (n,) bool give (n,) probabilities."""
        weights, signals = self.weights[numeric.astype(int)], signals[:, : self.weights.shape[1] - 1]
        odds = (weights[:, :-1] * signals).sum(axis=1) + weights[:, -1] + (self.network(signals) if self.network else 0)
        return np.asarray(self.ceiling / (1 + np.exp(-odds)))

    def threshold(self, max_error: float, numeric: bool = False) -> float:
        """The least confidence accepted. Most accepted fields are far surer, which pays for the leeway."""
        leeway = (self.numeric_leeway if numeric else None) or self.leeway
        return 1 - min(leeway * max_error, max(max_error, 0.25))


@dataclass(frozen=True)
class Model:
    """A trained reader."""

    name: str
    classes: list[str]
    network: bytes | None  # ONNX; without it, cuts and joins make the lattice
    projection: Array  # (embedding + chain code, d)
    style: Style
    segment_scorer: Perceptron | None  # the odds of candidates made by cuts and joins
    calibration: Calibration
    version: str = ""  # a digest of the model's file
    tie_breakers: tuple[TieBreaker, ...] = ()
    head: Array | None = None  # (embedding + 1, classes) the line network's own classifier; the last row is its bias
    deslant: bool = False  # whether the model was trained on deslanted chain codes

    def log_prior(self, type_name: str) -> Array:
        """(classes,) log probability of each class in a field of this type."""
        weights = np.array([TYPES[type_name].weight(label) for label in self.classes], np.float32)
        return np.log(weights / max(weights.sum(), 1e-9), where=weights > 0, out=np.full_like(weights, -1e4))
