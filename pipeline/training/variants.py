"""Data augmentation: makes many writers out of a few by elastic distortion, and composes their fields."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from samehand.pipeline.synthesis.compose import Layout, Line, compose
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.synthesis.wear import clean_scan, wear
from samehand.pipeline.training.samples import Written, write_out
from samehand.stages.arrays import Array

HABIT, SLIP = 0.09, 0.03  # how far strokes move, in character heights: for a whole class, and for one sample
KNOTS = 0.55  # character heights between points that move independently
ALONE = 0.3  # the share of characters that get a field to themselves
TYPED = 0.3  # the share of lines of digits or Latin letters that keep their own type


def distorted(hand: Hand, rng: np.random.Generator) -> Hand:
    """Augments a writer with one elastic distortion for each class, and a smaller one for each sample."""
    rows, columns = hand.images.shape[1:]
    knots = (*(round(side / (KNOTS * hand.capital)) + 2 for side in (rows, columns)), 2)
    habits = {label: rng.normal(0, HABIT, knots) for label in np.unique(hand.labels).tolist()}
    border = round(2 * HABIT * hand.capital)
    grid = np.dstack(np.meshgrid(np.arange(-border, columns + border), np.arange(-border, rows + border)))
    images = []
    for image, label in zip(hand.images, hand.labels.tolist(), strict=True):
        moves = cv2.resize(habits[label] + rng.normal(0, SLIP, knots), grid.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        warped = cv2.remap(image, (grid + hand.capital * moves).astype(np.float32), None, cv2.INTER_CUBIC)
        images.append(warped if warped.max() > image.max() // 2 else np.pad(image, border))
    return replace(hand, images=np.array(images))


def some(hand: Hand, rows: Array) -> Hand:
    """Part of what a writer wrote."""
    return replace(hand, images=hand.images[rows], labels=hand.labels[rows])


def fields_by(hand: Hand, worn: float, rng: np.random.Generator) -> list[Written]:
    """Each of the hand's characters once, alone or in a line. A share `worn` is crowded or badly scanned."""
    alone = rng.random(len(hand.labels)) < ALONE
    fields = [*lines_by(some(hand, ~alone), worn, rng), *_lone_fields(some(hand, alone), worn, rng)]
    return [fields[index] for index in rng.permutation(len(fields))]


def lines_by(hand: Hand, worn: float, rng: np.random.Generator) -> list[Written]:
    """Most are of the type `any`, which is how a model of one's own reads unless it is told otherwise."""
    lines = write_out(hand, len(hand.labels), worn, 0, rng)
    return [line if rng.random() < TYPED else replace(line, type="any") for line in lines]


def as_they_are(hand: Hand, rng: np.random.Generator) -> list[Written]:
    """Each character's own image as a field, in random order."""
    return [
        Written(
            "any", Line(hand.images[row], [str(hand.labels[row])], np.zeros((1, 4)), 0), 255 - hand.images[row], False
        )
        for row in rng.permutation(len(hand.labels))
    ]


def _lone_fields(hand: Hand, worn: float, rng: np.random.Generator) -> Iterator[Written]:
    for pick in range(len(hand.labels)):
        layout = Layout(height=rng.uniform(14, 40), wobble=0.015, margin=rng.uniform(0.3, 0.8))
        line = compose(hand, [pick], layout, rng)
        is_worn = bool(rng.random() < worn / 2)
        grey = wear(line, layout.height, rng) if is_worn else clean_scan(line, layout.height, hand.blurred)
        yield Written("any", line, grey, is_worn)
