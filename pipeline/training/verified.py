"""Cuts the fields verified in a state folder into labelled characters.

The model that read them may know none of their characters, so the cuts go by the gaps in the ink alone.
"""

import unicodedata
from pathlib import Path

import cv2
import numpy as np

from samehand.pipeline.errors import UsageError
from samehand.pipeline.store.fields import ink_of, verified
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.pictures import from_png
from samehand.pipeline.training.characters import Characters, Cutting, framed
from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES
from samehand.stages.segmentation.glyphs import TRACE

CLEAR = 1.25  # every gap between characters must be this much wider than any inside one
WIDEST = 1.7  # line heights; anything wider is likely two characters that touch
SPECK = 0.004  # blobs with less than this share of the line's squared height are dust


def verified_characters(folder: Path) -> tuple[Characters, list[str]]:
    """The characters, and a note on how many fields gave them."""
    samples, fields, used = [], 0, 0
    with Ledger(folder) as ledger:
        for stored in verified(ledger):
            if TYPES[stored.field.type].verbatim:
                labels, writer = letters(str(stored.value)), stored["writer"] or ""
                parts = split_at_gaps(from_png(ink_of(ledger, stored.number).ink), len(labels))
                samples += [(Cutting.of(part), label, writer) for part, label in zip(parts, labels, strict=False)]
                fields, used = fields + 1, used + bool(parts)
    if not samples:
        raise UsageError(
            f"{folder} has no verified field of text with clear gaps between its characters: "
            "verify some with samehand review or samehand correct"
        )
    names, writers = (np.array([sample[column] for sample in samples]) for column in (1, 2))
    images = framed([sample[0] for sample in samples], writers)
    note = f"Verified fields with clear gaps between their characters: {used} of {fields}."
    return Characters(images, names, writers, np.zeros(len(names), bool)), [note]


def letters(value: str) -> list[str]:
    """The characters of a value, each with the combining marks that follow it. Spaces are not written."""
    found: list[str] = []
    for character in unicodedata.normalize("NFC", "".join(value.split())):
        if found and unicodedata.category(character).startswith("M"):
            found[-1] += character
        else:
            found.append(character)
    return found


def split_at_gaps(ink: Array, count: int) -> list[Array]:
    """The ink in `count` parts from left to right, or nothing if its widest gaps do not settle where they are."""
    _, blobs, stats, _ = cv2.connectedComponentsWithStats((ink > TRACE).view(np.uint8))
    if len(stats) < 2 or not count:
        return []
    writing = stats[:, 4] >= min(SPECK * stats[1:, 3].max() ** 2, stats[1:, 4].max())
    writing[0] = False
    strokes = writing[blobs]
    ink = ink * cv2.dilate(strokes.view(np.uint8), np.ones((3, 3), np.uint8))
    columns = np.flatnonzero(strokes.any(axis=0))
    gaps = np.append(np.diff(columns) - 1, 0)
    widest = np.argsort(-gaps, kind="stable")
    if count == 1:
        return [ink]
    if len(gaps) < count or gaps[widest[count - 2]] <= CLEAR * gaps[widest[count - 1]]:
        return []
    groups = np.split(columns, np.sort(widest[: count - 1]) + 1)
    if max(np.ptp(group) for group in groups) > WIDEST * np.ptp(np.flatnonzero(strokes.any(axis=1))):
        return []
    return [ink[:, max(group[0] - 1, 0) : group[-1] + 2] for group in groups]
