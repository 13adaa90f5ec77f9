"""The word network's output layer: what each frame of a line shows, among the symbols of one field type."""

import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES
from samehand.stages.model import WordModel
from samehand.stages.records import WordFrames


def softmax(logits: Array) -> Array:
    """Probabilities along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True, initial=-np.inf))
    return odds / odds.sum(axis=-1, keepdims=True)


class FrameScorer:
    """Symbol 0 is the CTC blank. Several classes may stand for one symbol, as `a` and `A` do among capitals."""

    def __init__(self, model: WordModel, type_name: str) -> None:
        in_line = TYPES[type_name].in_line
        assert in_line is not None
        meanings = [("", 1.0), *map(in_line, model.alphabet)]
        self.model, self.symbols = model, sorted({symbol for symbol, _ in meanings})
        self.index = {symbol: number for number, symbol in enumerate(self.symbols)}
        self.meaning = np.array([self.index[symbol] for symbol, _ in meanings])  # (classes,) each one's symbol
        self.gather = np.eye(len(self.symbols), dtype=np.float32)[self.meaning]
        self.bias = model.head[-1] + np.log([weight for _, weight in meanings], dtype=np.float32)

    def logits(self, words: WordFrames) -> Array:
        """(frames, classes), with the type's prior in them."""
        return (words.frames * np.float32(self.model.step)) @ self.model.head[:-1] + self.bias

    def whitened(self, words: WordFrames) -> Array:
        """(frames, d): the coordinates in which writers are learned."""
        return (words.frames * np.float32(self.model.step) - self.model.centre) @ self.model.whitening

    def chances(self, logits: Array, breaks: Array) -> Array:
        """(frames, symbols) probabilities. The first frame of each further line stands for a space."""
        chances = softmax(logits) @ self.gather
        chances[breaks] = np.arange(len(self.symbols)) == self.index.get(" ", 0)
        return chances
