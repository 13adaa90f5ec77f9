"""Test fields pasted together from a character set, and read through the product's own path.

The pasting shares no code with the composer that makes training fields, so that a habit of one
cannot flatter the other. Characters keep their own contrast, size and height on the line.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from samehand.pipeline.evaluation.scoring import Score
from samehand.pipeline.intake import Scan
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import PageJob, scan_job
from samehand.pipeline.run.reader import Reader
from samehand.pipeline.run.settings import make_settings
from samehand.pipeline.run.stages import advance
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.synthesis.pen import smooth, trace
from samehand.pipeline.training.samples import type_of
from samehand.stages.arrays import Array
from samehand.stages.records import FieldResult

CAPITAL = 40  # pixels


@dataclass(frozen=True)
class Pasted:
    """One field."""

    writer: str
    truth: str
    grey: Array


@dataclass(frozen=True)
class Run:
    """How one method read some fields."""

    fields: list[Pasted]
    results: list[FieldResult]

    def score(self, rows: Array | None = None) -> Score:
        """Over all fields, or over the given ones."""
        total = Score()
        for row in range(len(self.fields)) if rows is None else rows:
            total.add(str(self.results[row].value), self.fields[row].truth, self.results[row].status != "review")
        return total

    def by_writer(self) -> dict[str, Score]:
        """Each writer's own score."""
        writers = np.array([field.writer for field in self.fields])
        return {writer: self.score(np.flatnonzero(writers == writer)) for writer in dict.fromkeys(writers.tolist())}

    @property
    def wrong(self) -> Array:
        """(fields,) bool."""
        return np.array([result.value != field.truth for field, result in zip(self.fields, self.results, strict=True)])


def paste(hand: Hand, rows: Array, rng: np.random.Generator, touching: float = 0) -> Pasted:
    """These characters of the hand in a row. About the `touching` share of neighbours are pushed into contact."""
    scale = CAPITAL / hand.capital
    cells = [cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC) for image in hand.images[rows]]
    height, width = cells[0].shape
    ink = np.zeros((height, (len(cells) + 2) * (width + CAPITAL)), np.uint8)
    x, right = width, width + CAPITAL // 2
    for number, cell in enumerate(cells):
        strokes = cell > 0.4 * cell.max()
        left, _, across, _ = cv2.boundingRect(strokes.view(np.uint8))
        x = right - left + round(rng.uniform(0.12, 0.45) * CAPITAL)
        if number and rng.random() < touching:
            placed, furthest = ink > 0.4 * ink.max(), right - left - across // 2
            while x > furthest and not (placed[:, x : x + width] & strokes).any():
                x -= 1
        np.maximum(ink[:, x : x + width], cell, out=ink[:, x : x + width])
        right = max(right, x + left + across)
    return Pasted(hand.writer, "".join(hand.labels[rows]), 255 - ink[:, width : right + CAPITAL // 2])


def paste_fields(hands: list[Hand], length: int, touching: float = 0, seed: int = 0) -> list[Pasted]:
    """Every writer's characters, shuffled, each used once, in fields of `length`."""
    rng = np.random.default_rng(seed)
    return [
        paste(hand, rows, rng, touching)
        for hand in hands
        for rows in _groups(rng.permutation(len(hand.labels)), length)
    ]


def _groups(rows: Array, length: int) -> Iterator[Array]:
    return (rows[at : at + length] for at in range(0, len(rows) - length + 1, length))


def scribble(rng: np.random.Generator) -> Array:
    """A field of aimless loops, which holds no character."""
    ink = np.zeros((2 * CAPITAL, 6 * CAPITAL), np.uint8)
    for _ in range(rng.integers(1, 5)):
        steps = rng.normal((rng.uniform(0, 0.3), 0), 0.4, (rng.integers(5, 16), 2)) * CAPITAL
        knots = np.column_stack([rng.uniform(0.5, 4) * CAPITAL + steps[:, 0].cumsum(), CAPITAL + steps[:, 1]])
        trace(ink, [smooth(knots)], 3)
    return 255 - ink


def type_for(hands: list[Hand]) -> str:
    """The field type that suits a set's labels."""
    types = {type_of(label) for hand in hands for label in np.unique(hand.labels).tolist()}
    return types.pop() if len(types) == 1 else "any"


class Bench:
    """Observes fields once, so that any number of methods can then read them."""

    def __init__(self, fields: list[Pasted], **settings: Any) -> None:
        self.fields, self.settings = fields, settings
        self.engine = Engine(make_settings(**settings))
        self.seen = [self._observe(number, field) for number, field in enumerate(fields)]

    def _observe(self, number: int, field: Pasted) -> PageJob:
        seen = advance(self.engine, scan_job(Scan(str(number), 1, field.grey)))
        return replace(seen, result=replace(seen.result, writer=field.writer))

    def run(self, order: list[int] | None = None, writer: str | None = None, **settings: Any) -> Run:
        """Reads the fields, or those in `order`, each under its own writer's id or all under `writer`."""
        rows = range(len(self.fields)) if order is None else order
        pages = (
            replace(self.seen[row], result=replace(self.seen[row].result, writer=writer or self.fields[row].writer))
            for row in rows
        )
        with Reader(**self.settings, **settings) as reader:
            return Run([self.fields[row] for row in rows], [page.fields["text"] for page in reader.run(pages)])
