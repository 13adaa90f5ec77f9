"""Draws random lines for the word recogniser: real ones, spliced ones, and synthetic ones in several kinds of hand."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from samehand.pipeline.synthesis.compose import compose
from samehand.pipeline.synthesis.glyphs import font_glyphs
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.synthesis.scribe import Font, Scribe
from samehand.pipeline.synthesis.texts import Texts
from samehand.pipeline.synthesis.wear import reink
from samehand.pipeline.synthesis.words import Manner, Writing, measured, write
from samehand.pipeline.training.characters import validation_writers
from samehand.pipeline.training.corpus import random_layout
from samehand.pipeline.training.words.real_lines import Splicer, Transcribed, mislabelled, read_zip, straightened
from samehand.pipeline.training.words.recipe import LinesRecipe, WordsRecipe
from samehand.stages.alphabet import BLOT, FRACTIONS, RING, WORDS
from samehand.stages.arrays import Array

Item = TypeVar("Item")
IN_FONTS = "".join(c for c in WORDS if c not in (" ", RING, BLOT, *FRACTIONS) and (c < "Ā" or c in "œŒ€"))
REAL, SPLICED, NUMBERS = 0.16, 0.12, 0.4  # shares of the lines drawn. The rest are synthetic words
# Who writes synthetic words, words in capitals, and numbers.
SCRIBES = ("print font", "several fonts", "script font", "strokes", "real hand", "type")
MIXES = {
    "words": (0.2, 0.12, 0.24, 0.24, 0.13, 0.07),
    "capitals": (0.11, 0.11, 0.02, 0.4, 0.31, 0.05),
    "numbers": (0.05, 0.05, 0.06, 0.24, 0.56, 0.04),
}


def pick(items: Sequence[Item], rng: np.random.Generator, weights: Sequence[float] | None = None) -> Item:
    """One of the items, at random."""
    if weights is None:
        return items[int(rng.integers(len(items)))]
    totals = np.cumsum(weights)
    return items[int(totals.searchsorted(rng.uniform(0, totals[-1])))]


def transcribed(source: LinesRecipe, folder: Path, held_out: bool) -> list[Transcribed]:
    """The lines of a source's training writers, or of its validation writers, that the alphabet can spell."""
    spelling = str.maketrans(dict(source.spelling))
    lines = [
        replace(line, text=" ".join(line.text.translate(spelling).split()))
        for line in read_zip(folder / source.file, "train")
    ]
    validation = validation_writers({line.writer for line in lines}, source.validation) if source.validation else set()
    return [line for line in lines if (line.writer in validation) == held_out and set(line.text) <= set(WORDS)]


class Corpus:
    """Everything that lines are made from: the training writers and fonts, or those held out for validation."""

    def __init__(
        self, recipe: WordsRecipe, folder: Path, hands: list[list[Hand]], seed: int, held_out: bool = False
    ) -> None:
        def fonts(names: list[str], by_pen: bool) -> list[Font]:
            validation = validation_writers(set(names), 0.06)
            own = [name for name in names if (name in validation) == held_out]
            return [font_glyphs(folder / f"fonts/{name}.woff", IN_FONTS, by_pen) for name in own]

        self.sources = recipe.lines
        self.real = self.trusted = [
            [(line.writer, straightened(line.grey, line.text)) for line in transcribed(source, folder, held_out)]
            for source in recipe.lines
        ]
        self.splicers: list[Splicer] = []  # one for each source, once the network can align its lines
        self.print, self.script = fonts(recipe.print_fonts, True), fonts(recipe.script_fonts, True)
        self.type = fonts(recipe.type_fonts, False)
        self.hands = hands
        self.lettering = [hand for own in hands for hand in own if np.char.isupper(hand.labels).sum() > 20]
        rng = np.random.default_rng([seed, held_out])
        texts = Texts(rng)
        makers = [texts.entry] * 4 + [lambda: texts.prose(int(rng.integers(1, 5)), 0.45)] * 4 + [texts.code] * 2
        self.words = [pick(makers, rng)()[:40] for _ in range(recipe.texts // (20 if held_out else 1))]
        self.numbers = [texts.number() for _ in range(len(self.words) // 2 + 1)]

    def align(self, read: Callable[[Writing], tuple[str, Array]]) -> None:
        """Cuts the real lines into pieces where `read` finds their characters, and drops the mislabelled ones."""
        self.splicers, self.trusted = [Splicer() for _ in self.real], []
        for lines, splicer in zip(self.real, self.splicers, strict=True):
            readings = [(writer, line, *read(line)) for writer, line in lines]
            readings = [entry for entry in readings if not mislabelled(entry[1].text, entry[2])]
            self.trusted.append([(writer, line) for writer, line, _, _ in readings])
            for entry in readings:
                splicer.add(*entry)

    def draw(self, rng: np.random.Generator) -> Writing:
        """A line of any kind."""
        chance = rng.random()
        weights = [source.weight * bool(lines) for source, lines in zip(self.sources, self.trusted, strict=True)]
        if chance < REAL and any(weights):
            return pick(pick(self.trusted, rng, weights), rng)[1]
        if chance < REAL + SPLICED and self.splicers and any(source.spliced for source in self.sources):
            splicer = pick(self.splicers, rng, [source.spliced for source in self.sources])
            return splicer.write(pick(self.words, rng).upper() if rng.random() < 0.12 else pick(self.words, rng), rng)
        if chance > 1 - NUMBERS / 5 and self.hands:
            return self._crowded(pick(pick(self.hands, rng), rng), rng)
        if chance > 1 - NUMBERS:
            number = self.synthetic(pick(self.numbers, rng), "numbers", rng)
            return replace(number, text="") if rng.random() < 0.03 else number  # only its paper is then drawn
        if rng.random() < 0.36:
            return self.synthetic(pick(self.words, rng).upper(), "capitals", rng)
        return self.synthetic(pick(self.words, rng), "words", rng)

    def _crowded(self, hand: Hand, rng: np.random.Generator) -> Writing:
        """Digits as the line network learns them, which may touch, lean and shrink. Many are round amounts."""
        digits, zeros = np.flatnonzero(np.char.isdigit(hand.labels)), np.flatnonzero(hand.labels == "0")
        if not len(zeros):
            return self.draw(rng)
        picks: list[int | str] = rng.choice(digits, rng.integers(1, 6)).tolist()
        picks += ["."] * (rng.random() < 0.2) + rng.choice(zeros, pick([0, 0, 2, 3], rng)).tolist()
        layout = replace(random_layout(rng), ligatures=0.3 * (rng.random() < 0.4))
        line = compose(hand, picks + [".", "-"] * (rng.random() < 0.1), layout, rng)
        return measured(reink(line.ink, layout.height, rng.uniform(0.55, 0.8)), "".join(line.labels))

    def synthetic(self, text: str, kind: str, rng: np.random.Generator) -> Writing:
        """The text by a made-up writer. `kind` is one of MIXES."""
        who = pick(SCRIBES, rng, MIXES[kind])
        hands = pick(self.hands, rng) if kind == "numbers" and self.hands else self.lettering
        fonts = {"print font": self.print, "script font": self.script, "type": self.type}.get(who, [])
        scribe = Scribe(
            rng,
            pick(self.print, rng) if self.print else {},
            self.print if who == "several fonts" else [pick(fonts, rng)] if fonts else [],
            pick(hands, rng) if who == "real hand" and hands else None,
        )
        if who == "type":
            return write(text, scribe, Manner(gap=rng.uniform(-0.5, 1.5), slant=0.2 * (rng.random() < 0.1)))
        joined = rng.random() < {"words": 0.45, "capitals": 0, "numbers": 0.1}[kind]
        apart = rng.random() < {"words": 0.08, "capitals": 0.45, "numbers": 0.25}[kind]
        manner = Manner(
            gap=rng.uniform(4, 20) if apart else rng.uniform(-2.5, 4),
            wobble=rng.uniform(0.02, 0.085),
            slant=rng.normal(0.03, 0.15),
            small=np.exp(rng.normal(0.03, 0.13)),
            joins=rng.uniform(0.3, 1.2) if joined else 0,
            cell=rng.uniform(28, 46) if apart and rng.random() < 0.5 else 0,
            cents=bool(re.fullmatch(r"\d+\.\d\d", text)) and rng.random() < 0.35,
            slips=rng.random() < (0.09 if kind == "numbers" else 0.045),
        )
        if who == "script font" and kind == "words":
            manner = replace(manner, gap=rng.uniform(-0.5, 1.5), wobble=manner.wobble / 1.6, cell=0)
        return write(text, scribe, manner)
