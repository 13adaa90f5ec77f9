"""Labelled candidates for training, got by running segmentation on composed fields."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from samehand.pipeline.synthesis.compose import Layout, Line, compose
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.synthesis.wear import clean_scan, wear
from samehand.pipeline.training.corpus import ALPHABETS, random_layout, with_marks
from samehand.stages.arrays import Array
from samehand.stages.records import Candidates
from samehand.stages.segmentation.lone_field import lone_ink
from samehand.stages.segmentation.segmenter import Segmenter
from samehand.stages.segmentation.strip import Strip, to_strip

# A candidate is a given character if their centres and spreads differ by less than SAME strip heights,
# and is no character if it differs from every one by more than OTHER.
SAME, OTHER = 0.03, 0.055
SAME_CENTRE = 0.11  # the line network's candidates are known by their centre alone


@dataclass(frozen=True)
class Written:
    """A composed field."""

    type: str
    line: Line
    grey: Array
    worn: bool


@dataclass(frozen=True)
class Labelled:
    """The candidates of some fields."""

    candidates: Candidates
    types: list[str]  # of the fields
    labels: Array  # (n,) the character that each candidate best matches, or ""
    whole: Array  # (n,) 1 for one whole character, 0 for anything else, and -1 if it is unclear


def type_of(label: str) -> str:
    """The narrowest field type that expects this class."""
    return next((name for name, alphabet in ALPHABETS.items() if len(label) == 1 and label in alphabet), "any")


def write_out(hand: Hand, most: int, worn: float, marks: float, rng: np.random.Generator) -> Iterator[Written]:
    """Up to `most` of the writer's characters, each used once, in fields of one type and in random order."""
    habit = Layout(
        height=rng.uniform(28, 40), slant=rng.normal(0, 0.06), breadth=np.exp(rng.normal(0, 0.06)), wobble=0.015
    )
    chosen = rng.permutation(len(hand.labels))[:most]
    types = np.array([type_of(label) for label in hand.labels[chosen].tolist()])
    fields = []
    for name in np.unique(types).tolist():
        own = chosen[types == name]
        cuts = rng.integers(1, 11, len(own)).cumsum()
        fields += [(name, picks.tolist()) for picks in np.split(own, cuts[cuts < len(own)])]
    for index in rng.permutation(len(fields)):
        name, picks = fields[index]
        is_worn = bool(rng.random() < worn)
        layout = replace(habit, gap=0.15 + rng.exponential(0.2))
        if is_worn:
            layout = replace(random_layout(rng), slant=habit.slant, breadth=habit.breadth, wobble=0.03)
        line = compose(hand, with_marks(picks, marks, rng), layout, rng)
        spoilt = is_worn and rng.random() < 0.6
        yield Written(
            name,
            line,
            wear(line, layout.height, rng) if spoilt else clean_scan(line, layout.height, hand.blurred),
            is_worn,
        )


def label_candidates(segmenter: Segmenter, fields: list[Written]) -> Labelled:
    """Segments the fields, and says which candidates are their characters."""
    height = segmenter.proposer.height
    strips = [to_strip(lone_ink(field.grey), height, 7) for field in fields]
    candidates = segmenter.propose(strips, [f.type == "digits" for f in fields])
    labels = np.full(len(candidates.centres), "", object)
    whole = np.zeros(len(labels), int)
    for number, (field, strip) in enumerate(zip(fields, strips, strict=True)):
        rows = np.flatnonzero(candidates.lattice.field == number)
        if strip and len(rows):
            mismatch = _mismatch(candidates, rows, field.line, strip) / height
            nearest = mismatch.min(axis=1)
            whole[rows] = np.where(nearest < SAME, 1, np.where(nearest > OTHER, 0, -1))
            found = mismatch.min(axis=0) < (OTHER + SAME) / 2
            best = rows[mismatch.argmin(axis=0)[found]]
            labels[best], whole[best] = np.array(field.line.labels)[found], 1
    return Labelled(candidates, [field.type for field in fields], labels.astype(str), whole)


def _mismatch(candidates: Candidates, rows: Array, line: Line, strip: Strip) -> Array:
    """(candidates, characters), in strip pixels."""
    centres = np.interp(line.spans[:, 1], strip.columns, np.arange(len(strip.columns)))
    apart = np.abs(candidates.centres[rows, None] - centres)
    if candidates.embedding.shape[1]:
        return np.where(candidates.lattice.odds[rows, None] > -1, apart * SAME / SAME_CENTRE, np.inf)
    return np.asarray(apart + np.abs(candidates.geometry[rows, :1] * len(strip.ink) - line.spans[:, 3] * strip.scale))
