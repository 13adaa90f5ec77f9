"""The characters that were read as one class, side by side, with the oddest first."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from fastapi import APIRouter

from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.store import fields, writers
from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.pictures import glyphs_from_png, to_png
from samehand.pipeline.web.card import data_url
from samehand.pipeline.web.ledger_thread import LedgerThread
from samehand.pipeline.web.queue import RowNumber
from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES

SHEET = 200  # fields whose characters are shown at once
RECENT = 5000  # fields from which the list of characters is made
LIKELY = 0.3  # the least soft label at which a glyph counts as read
FEW = 5  # fewer glyphs than this say nothing of what is usual, so the model's own idea stands in


@dataclass(frozen=True)
class Tile:
    """One character of one field."""

    stored: StoredField
    glyph: Array
    label: tuple[str, int]  # the model, and its class
    shape: Array  # the features, in the coordinates of that class


def sheet(corrector: Corrector, character: str, writer: str | None, before: int) -> dict[str, Any]:
    """The latest examples of a character, from fields numbered below `before`, and the characters on offer."""
    ledger = corrector.ledger
    recent = fields.holding(ledger, "", writer, before, RECENT)
    counts = Counter(symbol for _, text in recent for symbol in text if symbol.isalnum())
    character = character or min(counts, default="0")
    numbers = [number for number, _ in fields.holding(ledger, character, writer, before, SHEET)]
    tiles = [tile for number in numbers for tile in _tiles(corrector, number, character)]
    return {
        "character": character,
        "characters": sorted({*counts, character}),
        "writers": writers.with_profiles(ledger),
        "older": numbers[-1] if len(numbers) == SHEET else None,
        "tiles": [
            {name: tiles[index].stored[name] for name in ("name", "writer", "status")}
            | {"field": tiles[index].stored.number, "value": tiles[index].stored.value}
            | {"picture": data_url(to_png(255 - tiles[index].glyph))}
            for index in np.argsort(-_oddness(tiles), kind="stable")
        ],
    }


def _tiles(corrector: Corrector, number: int, character: str) -> list[Tile]:
    """Aligns the field's present value to its ink. Where that is in doubt, the reading's own labels will do."""
    ledger = corrector.ledger
    stored = StoredField(ledger, number)
    model, soft_labels = ledger.model(stored["model"]), corrector.profiles.verified_labels(stored, stored.value)
    if not len(soft_labels.rows):
        soft_labels = stored.soft_labels.part(stored.soft_labels.weights > LIKELY)
    glyphs = glyphs_from_png(fields.ink_of(ledger, number).glyphs)
    shapes = model.style.whitened(stored.evidence.features[soft_labels.rows], soft_labels.classes)
    return [
        Tile(stored, glyphs[row], (stored["model"], int(label)), shape)
        for row, label, shape in zip(soft_labels.rows, soft_labels.classes, shapes, strict=True)
        if TYPES[stored.field.type].symbol(model.classes[label]) == character
    ]


def _oddness(tiles: list[Tile]) -> Array:
    """How far each glyph lies from the usual one of its class on this sheet, and from its own writer's."""
    everyone, own = [tile.label for tile in tiles], [(tile.label, tile.stored["writer"]) for tile in tiles]
    return _from_usual(tiles, everyone) + _from_usual(tiles, own)


def _from_usual(tiles: list[Tile], groups: Sequence[Hashable]) -> Array:
    oddness = np.zeros(len(tiles))
    for group in set(groups):
        members = [index for index, own in enumerate(groups) if own == group]
        shapes = np.array([tiles[index].shape for index in members])
        oddness[members] = ((shapes - (np.median(shapes, axis=0) if len(members) >= FEW else 0)) ** 2).mean(axis=1)
    return oddness


def routes(in_thread: LedgerThread) -> APIRouter:
    """The grid's request."""
    router = APIRouter()

    @router.get("/grid")
    def grid(character: str = "", writer: str | None = None, before: RowNumber = 2**62) -> Any:
        return in_thread(sheet, character, writer, before)

    return router
