"""The prior over what a field says: a mixture of language in general, of random codes, and of its verified values."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.field.ngram import CONTEXT, END, NGrams, interpolated

WEIGHT, BONUS = 0.55, 1.9  # of the log prior against the network's scores, and the nats added for each character
CODES = 0.15  # the prior odds that a value follows no language
GENERAL_CAUTION, VALUES_CAUTION = 8.0, 1.5
HANDOVER = 3  # contexts shorter than this say less about a new value than language in general does
# The chance that a letter is a capital, by the two characters before it: A a capital, a small, _ a space or a start.
CAPITALS = {"AA": 0.97, "_A": 0.3, "aA": 0.1, "A_": 0.9, "a_": 0.2, "__": 0.7, "Aa": 0.01, "aa": 0.002, "_a": 0.01}
CAPITALS |= {"_Aa": 0.02, "AAa": 0.6, "A_a": 0.4}  # the last a says that there are small letters not far before them
Scores = tuple[float, float, float]  # the share of each part of the mixture, given a prefix


def folded(character: str) -> str:
    """What the general model counts a character as. It knows neither case nor one digit from another."""
    return "0" if character.isdigit() else character.lower()[0]


def folded_codes(alphabet: str) -> dict[str, int]:
    """The general model's symbol for each character."""
    kinds = sorted(set(map(folded, alphabet)))
    return {character: kinds.index(folded(character)) + 1 for character in alphabet}


class Language:
    """What is likely to come next in text at large, among the symbols of one field type. Index 0 is the end."""

    def __init__(self, ngrams: NGrams, alphabet: str, symbols: Sequence[str]) -> None:
        self.ngrams, self.codes = ngrams, folded_codes(alphabet)
        self.index = {symbol: number for number, symbol in enumerate(symbols)}
        self.columns = np.array([self.codes.get(symbol, END) for symbol in symbols])
        capital, small = (np.array([test(symbol) for symbol in symbols]) for test in (str.isupper, str.islower))
        share = np.array([0.1 if symbol.isdigit() else 1 for symbol in symbols])
        cased = capital.any() and small.any()
        self.shares = {
            before: share * np.where(capital & cased, chance, np.where(small & cased, 1 - chance, 1))
            for before, chance in CAPITALS.items()
        }
        plain = np.array(
            [1 if s.isascii() and (s.isalnum() or not s) else 0.3 if s.isascii() else 0.03 for s in symbols]
        )
        self.even = plain / plain.sum()
        self.following = lru_cache(8192)(self._following)
        self._folded = lru_cache(16384)(self._folded_following)

    def _following(self, history: str) -> Array:
        """(symbols,) after these last few characters."""
        context = bytes(self.codes.get(c, END) for c in history[-self.ngrams.context :]).rjust(
            self.ngrams.context, b"\0"
        )
        before = "".join("A" if c.isupper() else "a" if c.islower() else "_" for c in history[-2:]).rjust(2, "_")
        chances = self._folded(context)[self.columns] * self.shares.get(
            before + "a" * any(map(str.islower, history)), self.shares[before]
        )
        return chances * (0.99 / chances.sum()) + 0.01 * self.even

    def _folded_following(self, context: bytes) -> Array:
        size = max(self.codes.values()) + 1
        shorter = self._folded(context[1:]) if context else np.full(size, 1 / size)
        counts = self.ngrams.after(context, size)
        return shorter if counts is None else interpolated(counts, shorter, GENERAL_CAUTION)


class ValueModel:
    """What is likely to come next in one field, from the values verified there."""

    def __init__(self, language: Language, values: Mapping[str, int]) -> None:
        """`values` are spelt in the language's symbols, and counted."""
        self.language, self.known = language, values
        self.ngrams = NGrams.of({self._coded(value): count for value, count in values.items()})
        seen = sum(values.values())
        self.share = 0.9 * seen / (seen + 5)
        self.following = lru_cache(4096)(self._following)
        self._counts = lru_cache(8192)(lambda context: self.ngrams.after(context, len(language.index)))

    def _coded(self, text: str) -> bytes:
        return bytes(self.language.index[c] for c in text if c in self.language.index)

    def _following(self, history: str) -> Array:
        context, chances = self._coded(history).rjust(self.ngrams.context, b"\0"), self.language.even
        for length in range(len(context) + 1):
            counts = self._counts(context[len(context) - length :])
            if counts is not None:
                chances = interpolated(counts, chances, VALUES_CAUTION)
            if length == HANDOVER - 1:
                chances = (chances + self.language.following(history)) / 2
        return chances


class Prior:
    """Weighs the prefixes of one search, and remembers them."""

    def __init__(self, language: Language, values: ValueModel | None = None) -> None:
        self.language, self.values = language, values
        share = values.share if values else 0
        start = (1 - share) * (1 - CODES), (1 - share) * CODES, share
        self.known: dict[str, tuple[float, Scores]] = {"": (0.0, start)}

    def __call__(self, prefix: str) -> float:
        """The prefix's weight, in nats."""
        if prefix not in self.known:
            self.known[prefix] = self._extended(prefix[:-1], prefix[-1])
        return self.known[prefix][0]

    def whole(self, text: str) -> float:
        """The weight of a text that ends here."""
        for length in range(0 if text[:-1] not in self.known else len(text), len(text) + 1):
            self(text[:length])
        return self._extended(text, "")[0]

    def _extended(self, prefix: str, symbol: str) -> tuple[float, Scores]:
        """Each part of the mixture counts by how well it has foretold the prefix."""
        (weight, (general, code, own)), column, history = (
            self.known[prefix],
            self.language.index[symbol],
            prefix[-CONTEXT:],
        )
        general *= self.language.following(history).item(column)
        code *= self.language.even.item(column)
        own *= self.values.following(history).item(column) if self.values else 0
        total = general + code + own
        return weight + WEIGHT * math.log(total) + BONUS, (general / total, code / total, own / total)
