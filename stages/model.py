"""Everything that training produces and reading needs."""

from dataclasses import dataclass

import numpy as np

from samehand.stages.adaptation.style import Style
from samehand.stages.arrays import Array
from samehand.stages.field.ngram import NGrams
from samehand.stages.field.types import TYPES
from samehand.stages.field.types.base import FieldType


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

    weights: Array  # (kinds of field, signals + 1); the last column is the intercept
    leeway: float  # a field is accepted if its risk is at most this many times the error rate allowed
    network: Perceptron | None = None  # adds to the log odds
    numeric_leeway: float | None = None  # for numeric fields, if it differs
    ceiling: float = 1.0  # the most confidence that the number of labelled fields could vouch for
    word_leeway: float | None = None  # for fields of words, if it differs

    def confidence(self, signals: Array, group: Array) -> Array:
        """(n, signals) and each one's (n,) row of the weights give (n,) probabilities."""
        weights, signals = self.weights[group.astype(int)], signals[:, : self.weights.shape[1] - 1]
        odds = (weights[:, :-1] * signals).sum(axis=1) + weights[:, -1] + (self.network(signals) if self.network else 0)
        return np.asarray(self.ceiling / (1 + np.exp(-odds)))

    def threshold(self, max_error: float, kind: FieldType) -> float:
        """The least confidence accepted. Most accepted fields are far surer, which pays for the leeway."""
        leeway = (self.numeric_leeway if kind.numeric else self.word_leeway if kind.words else None) or self.leeway
        return 1 - min(leeway * max_error, max(max_error, 0.25))


@dataclass(frozen=True)
class WordModel:
    """A recogniser of whole lines."""

    alphabet: str  # class 0 is the CTC blank, and class i + 1 is character i
    finder: bytes  # ONNX
    network: bytes  # ONNX
    step: float  # frames are rounded to this
    head: Array  # (features + 1, classes) the output layer; the last row is its bias
    centre: Array  # (features,) the mean frame
    whitening: Array  # (features, d)
    language: NGrams
    calibration: Calibration
    weights: dict[str, Array]  # the network's, before they were rounded to 8 bits, so that training can go on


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
    words: WordModel | None = None  # without it, words are read character by character

    def log_prior(self, type_name: str) -> Array:
        """(classes,) log probability of each class in a field of this type."""
        weights = np.array([TYPES[type_name].weight(label) for label in self.classes], np.float32)
        return np.log(weights / max(weights.sum(), 1e-9), where=weights > 0, out=np.full_like(weights, -1e4))
