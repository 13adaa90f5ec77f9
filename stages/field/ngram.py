"""Character n-gram models, interpolated as by Witten and Bell (1991)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samehand.stages.arrays import Array

END = 0  # the symbol before a string's first, and after its last
CONTEXT = 7  # symbols of a byte each, which with the next one fill a key


@dataclass(frozen=True)
class NGrams:
    """Counted n-grams, sorted so that those which share their latest symbols lie together, as in a suffix array.

    A key's bytes are, from the highest: the latest symbol, the one before it, and so on; the lowest is what followed.
    """

    keys: Array  # (n,) uint64
    counts: Array  # (n,)
    context: int  # the symbols of context that are kept

    @classmethod
    def of(cls, strings: Mapping[bytes, float], context: int = CONTEXT) -> "NGrams":
        """From strings of symbols, each with its count."""
        gap = bytes(context)
        text = np.frombuffer(gap + gap.join(strings) + gap, np.uint8).astype(np.uint64)
        lengths = np.array([len(string) for string in strings], int)
        within = np.arange((lengths + 1).sum()) - np.repeat(np.cumsum(lengths + 1) - lengths - 1, lengths + 1)
        places = within + np.repeat(np.cumsum(lengths + context) - lengths, lengths + 1)
        keys = text[places]
        for back in range(1, context + 1):
            keys |= text[places - back] << np.uint64(8 * (8 - back))
        distinct, which = np.unique(keys, return_inverse=True)
        counts = np.bincount(which, np.repeat(list(strings.values()), lengths + 1))
        return cls(distinct, counts.astype(np.float32), context)

    def pruned(self, context: int, least: float) -> "NGrams":
        """With n-grams rarer than `least` kept only to this much context."""
        forgotten = np.uint64((1 << 8 * (8 - context)) - 256)  # these bytes become 255, which is no symbol
        distinct, which = np.unique(
            np.where(self.counts < least, self.keys | forgotten, self.keys), return_inverse=True
        )
        return NGrams(distinct, np.bincount(which, self.counts).astype(np.float32), self.context)

    @cached_property
    def _following(self) -> Array:
        return self.keys.astype(np.uint8)

    def after(self, history: bytes, size: int) -> Array | None:
        """(size,) how often each symbol followed this context; None if it never occurred."""
        low = int.from_bytes(history[::-1].ljust(8, b"\0"))
        bounds = np.array([low, min(low + (1 << 8 * (8 - len(history))), 2**64 - 1)], np.uint64)
        start, stop = self.keys.searchsorted(bounds).tolist()
        return np.bincount(self._following[start:stop], self.counts[start:stop], size) if stop > start else None


def interpolated(counts: Array, shorter: Array, caution: float) -> Array:
    """Counts as probabilities, mixed with those after a shorter context by how many different symbols followed."""
    novelty = caution * np.count_nonzero(counts)
    return (counts + novelty * shorter) / (counts.sum() + novelty)
