"""A made-up writer of words, who has a glyph for every character of the alphabet."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samehand.pipeline.synthesis.glyphs import X_HEIGHT, Glyph, drawn, hand_glyph, overlaid, scaled
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.synthesis.pen import CAPITAL, SyntheticWriter
from samehand.stages.alphabet import FRACTIONS

Font = dict[str, Glyph]
BELOW = "\u0326\u0327\u0328"  # accents that hang under their letter
BARRED = {"ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "Ð": "D"}


def split_accent(character: str) -> tuple[str, str]:
    """A letter and its combining accent, which may be ""."""
    parts = unicodedata.normalize("NFD", character)
    return parts[0], parts[1:2]


class Scribe:
    """Takes each character from a real hand, else from one of `fonts`, else from the stroke prototypes."""

    def __init__(self, rng: np.random.Generator, spare: Font, fonts: Sequence[Font] = (), hand: Hand | None = None):
        self.rng, self.spare, self.fonts, self.hand = rng, spare, fonts, hand
        self.pen = SyntheticWriter(rng, rng.uniform(0.3, 0.8), rng.uniform(0, 0.35), words=True)
        self.chosen: dict[str, Font] = {}
        self.small_capitals = {c for c in "abdefghlmnrt" if rng.random() < 0.4} if rng.random() < 0.09 else set()

    def glyph(self, character: str) -> Glyph | None:
        """None if the character cannot be written."""
        if character in self.small_capitals and (capital := self.glyph(character.upper())):
            return scaled(capital, 0.68)
        if character in FRACTIONS and not (character in self.pen.shapes and self.rng.random() < 0.22):
            return self._fraction(*FRACTIONS[character].split("/"))
        if self.hand and len(own := np.flatnonzero(self.hand.labels == character)):
            return hand_glyph(self.hand, own[self.rng.integers(len(own))])
        if self.fonts:
            font = self.chosen.setdefault(character, self.fonts[int(self.rng.integers(len(self.fonts)))])
            if character in font:
                return font[character]
        if character in self.pen.shapes:
            return drawn(self.pen.strokes(character))
        letter, accent = split_accent(character)
        if (accent or character in BARRED) and (plain := self.glyph(BARRED.get(character, letter))):
            return self.accented(plain, letter, accent) if accent else self._barred(plain, character)
        return drawn([np.array([[0.8, 4.4], [0.7, 10]])]) if character == "ı" else self.spare.get(character)

    def accented(self, plain: Glyph, letter: str, accent: str) -> Glyph:
        """The glyph of a letter, with this combining accent drawn on it."""
        mark = drawn([curve * self.rng.uniform(0.8, 1.3) for curve in self.pen.strokes(accent)])
        if letter == "i" and accent not in BELOW:
            dot = min(max(round(-X_HEIGHT - 1 - plain.top), 0), len(plain.ink) - 1)
            plain = Glyph(plain.ink[dot:], plain.top + dot, plain.bearings)
        top = -1.0 if accent in BELOW else plain.top - len(mark.ink) - self.rng.uniform(0.5, 4.5)
        x = (plain.ink.shape[1] - mark.ink.shape[1]) / 2 + self.rng.normal(0.7, 1.5)
        return replace(overlaid([(plain, 0, 0), (mark, x, top - mark.top)]), bearings=plain.bearings)

    def _barred(self, plain: Glyph, character: str) -> Glyph:
        rise, row = (1.2, 4.5) if character in "łŁ" else (0.1, 2.2 if character == "đ" else 5)
        bar = drawn([np.array([[0, row + rise], [4, row - rise]])])
        return overlaid([(plain, 0, 0), (bar, plain.ink.shape[1] - 9 if character == "đ" else -4, 0)])

    def _fraction(self, above: str, below: str) -> Glyph | None:
        """Over a level bar, or on either side of a slanting one."""
        rng, size = self.rng, self.rng.uniform(0.45, 1)
        first, second = self.glyph(above), self.glyph(below)
        if above == "1" and rng.random() < 0.6:  # so small a 1 is mostly a bare stroke
            first = drawn([np.array([[rng.normal(0.5, 0.8), rng.uniform(0, 3)], [0, 10]])])
        if first is None or second is None:
            return None
        first, second = scaled(first, size * rng.uniform(0.75, 1.1)), scaled(second, size * rng.uniform(0.8, 1.1))
        wide, narrow = second.ink.shape[1], first.ink.shape[1]
        if rng.random() < 0.25:
            bar = drawn([np.array([[0, 5], [wide * 10 / CAPITAL + rng.uniform(0, 3), rng.normal(4.8, 0.5)]])])
            middle, clear = bar.ink.shape[1] / 2, rng.uniform(-2, 6, 2)
            lead = (first, middle - narrow / 2, -16 - clear[0])
            return overlaid([(bar, 0, 0), lead, (second, middle - wide / 2, size * CAPITAL - 12 + clear[1])])
        lean, reach = rng.uniform(1.5, 8), rng.uniform(4.5, 9)
        bar = drawn([np.array([[lean, 5.5 - reach], [lean * rng.uniform(0.4, 0.65), 5.5], [0, 5.5 + reach]])])
        middle, apart = bar.ink.shape[1] / 2, rng.uniform(0, 12)
        level = size * CAPITAL / 2 - 13
        lead = (first, middle - narrow - rng.uniform(0, 8), level - apart)
        return overlaid(
            [(bar, 0, 0), lead, (second, middle + rng.uniform(-1, 8), level + apart * rng.uniform(0.3, 1.2))]
        )
