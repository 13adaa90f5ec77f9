"""Draws random fields from a recipe's writers."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from samehand.pipeline.errors import UsageError
from samehand.pipeline.synthesis.compose import Layout, Line, compose
from samehand.pipeline.synthesis.fonts import font_hand
from samehand.pipeline.synthesis.hands import Hand, synthetic_hand
from samehand.pipeline.synthesis.wear import clean_scan, wear
from samehand.pipeline.training.characters import join, load_characters, validation_writers
from samehand.pipeline.training.difficulty import difficulties
from samehand.pipeline.training.recipe import Recipe, SourceRecipe
from samehand.stages.alphabet import BLOT, DIGITS, LOWER, UPPER
from samehand.stages.arrays import Array

SYNTHETIC_WRITERS = 4000
NEAT = 0.2  # the share of fields left as their characters were scanned
ALPHABETS = {"digits": DIGITS, "upper": UPPER, "lower": LOWER, "any": DIGITS + UPPER + LOWER}
LETTER_MIX = {"upper": 0.4, "lower": 0.35, "any": 0.25}
MARK_MIX = {".": 0.3, ",": 0.17, "-": 0.22, "/": 0.07, "+": 0.05, BLOT: 0.19}


@dataclass(frozen=True)
class Source:
    """One collection's writers, split for training."""

    recipe: SourceRecipe
    training: list[Hand]
    validation: list[Hand]
    rarity: dict[str, float]  # weights that even out the classes

    @cached_property
    def odds(self) -> dict[str, tuple[Array, list[Array]]]:
        """For each field type: running totals of the odds of the training writers, and of each one's characters."""
        hard, odds = difficulties(self.training), {}
        for kind, alphabet in ALPHABETS.items():
            even = [np.array([self.rarity[c] * (c in alphabet) for c in h.labels.tolist()]) for h in self.training]
            writers = [
                own @ by / own.sum() if np.count_nonzero(own) >= 10 else 0 for own, by in zip(even, hard, strict=True)
            ]
            odds[kind] = np.cumsum(writers), [np.cumsum(own * by) for own, by in zip(even, hard, strict=True)]
        return odds


def load_sources(recipe: Recipe, folder: Path) -> list[Source]:
    """Opens the recipe's files in `folder`. Test writers are left out."""
    rng = np.random.default_rng(recipe.seed)
    hands = [_hands(source, folder, rng) for source in recipe.source]
    populations: dict[str, set[str]] = {}
    for source, own in zip(recipe.source, hands, strict=True):
        populations.setdefault(source.population, set()).update(hand.writer for hand in own)
    return [
        split(source, own, validation_writers(populations[source.population], source.validation))
        for source, own in zip(recipe.source, hands, strict=True)
    ]


def _hands(source: SourceRecipe, folder: Path, rng: np.random.Generator) -> list[Hand]:
    if source.files:
        return join([load_characters(folder / file) for file in source.files]).hands()
    if source.fonts:
        if missing := [name for name in source.fonts if not (folder / f"fonts/{name}.woff").is_file()]:
            raise UsageError(
                f"{folder / 'fonts'} lacks {len(missing)} of the recipe's fonts, such as {missing[0]}.woff"
            )
        characters = ALPHABETS["any" if source.letters else "digits"]
        return [font_hand(folder / f"fonts/{name}.woff", characters, rng.uniform(1.3, 2.8)) for name in source.fonts]
    return [
        synthetic_hand(str(n), DIGITS * 2 + (UPPER + LOWER) * (n % 2), rng, rng.uniform(0.3, 0.75), rng.uniform(0, 0.5))
        for n in range(SYNTHETIC_WRITERS)
    ]


def split(recipe: SourceRecipe, hands: list[Hand], held_out: set[str]) -> Source:
    """Sets the `held_out` writers aside for validation."""
    labels, counts = np.unique(np.concatenate([hand.labels for hand in hands]), return_counts=True)
    rarity = dict(zip(labels.tolist(), (counts**-0.85).tolist(), strict=True))
    return Source(
        recipe, [h for h in hands if h.writer not in held_out], [h for h in hands if h.writer in held_out], rarity
    )


def random_layout(rng: np.random.Generator) -> Layout:
    """Anything from neat, spaced print to a slanted hand whose characters run together."""
    crowded = rng.random() < 0.35
    return Layout(
        height=rng.uniform(24, 38),
        gap=rng.uniform(-0.05, 0.14) if crowded else 0.1 + rng.exponential(0.18),
        gap_spread=rng.uniform(0.04, 0.14),
        slant=rng.normal(0.04, 0.17) + (rng.uniform(0.15, 0.5) if rng.random() < 0.12 else 0),
        breadth=np.exp(rng.normal(0.04, 0.17)),
        wobble=rng.uniform(0.015, 0.075),
        zeros=rng.uniform(0.55, 0.9) if rng.random() < 0.2 else 1,
        margin=rng.uniform(0.03, 0.3) if rng.random() < 0.4 else rng.uniform(0.3, 1.5),
        ligatures=0.3 if rng.random() < 0.14 else 0,
        taper=rng.uniform(0.65, 1) if rng.random() < 0.15 else 1,
    )


def with_marks(picks: list[int], share: float, rng: np.random.Generator) -> list[int | str]:
    """The picks with synthetic punctuation and blots put in at random."""
    mixed: list[int | str] = list(picks)
    for _ in range(rng.binomial(len(picks) + 1, share)):
        mixed.insert(rng.integers(len(mixed) + 1), str(rng.choice(list(MARK_MIX), p=list(MARK_MIX.values()))))
    if rng.random() < share:
        mixed += [".", "-"]  # how an amount is often closed
    return mixed


def random_field(sources: list[Source], rng: np.random.Generator) -> tuple[str, Line, Array]:
    """A field by a training writer: its type, what was written, and its grey scan."""
    weights = np.array([[source.recipe.digits, source.recipe.letters] for source in sources]).ravel()
    while True:
        index, letters = divmod(int(rng.choice(len(weights), p=weights / weights.sum())), 2)
        kind = str(rng.choice(list(LETTER_MIX), p=list(LETTER_MIX.values()))) if letters else "digits"
        writers, characters = sources[index].odds[kind]
        if writers[-1]:  # someone there writes this type
            break
    (writer,) = _drawn(writers, 1, rng)
    hand = sources[index].training[writer]
    picks = _drawn(characters[writer], int(rng.integers(1, 4) if rng.random() < 0.2 else rng.integers(4, 12)), rng)
    if not letters and rng.random() < 0.12:  # round amounts and repeated digits
        repeated = np.flatnonzero(hand.labels == ("0" if rng.random() < 0.7 else hand.labels[picks[-1]]))
        picks += rng.choice(repeated, 3 * bool(len(repeated))).tolist()
    layout, neat = random_layout(rng), rng.random() < NEAT
    if neat:
        layout = replace(
            layout, slant=layout.slant / 2, breadth=layout.breadth**0.5, zeros=1, ligatures=0, sharpen=False
        )
    line = compose(hand, with_marks(picks, 0.02 if letters else 0.06, rng), layout, rng)
    return kind, line, clean_scan(line, layout.height, blurred=False) if neat else wear(line, layout.height, rng)


def _drawn(totals: Array, count: int, rng: np.random.Generator) -> list[int]:
    return list(np.searchsorted(totals, rng.uniform(0, totals[-1], count), side="right").tolist())
