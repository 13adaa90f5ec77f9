"""All that a reviewer is shown of one field."""

import base64
import json
from typing import Any

from samehand.pipeline.store import changes, pages
from samehand.pipeline.store.fields import StoredField, ink_of
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.pictures import from_png
from samehand.stages.records import Box

HISTORY = 8  # the latest changes that are shown


def data_url(png: bytes) -> str:
    """A picture that travels inside a reply, and so shows with it."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def shares(box: Box, shape: tuple[int, ...]) -> list[float]:
    """A box as shares of its picture's width and height."""
    return [side / whole for side, whole in zip(box, shape[::-1] * 2, strict=True)]


def card(ledger: Ledger, number: int) -> dict[str, Any]:
    """The field's crop, place, readings and record."""
    seen = changes.latest_of(
        ledger, number
    )  # a reviewer sends it back; read first, so that it is never newer than what is shown
    stored = StoredField(ledger, number)
    field, blank = stored.field, stored.form.blank
    ink, page = ink_of(ledger, number), pages.row(ledger, stored["page"])
    assert page is not None
    shape = from_png(ink.crop).shape
    return {
        **{name: stored[name] for name in ("name", "writer", "status", "confidence", "reason", "audit")},
        **{name: json.loads(stored[name]) for name in ("value", "alternatives", "first_value")},
        "field": number,
        "seen": seen,
        "page": {name: page[name] for name in ("number", "source", "page")},
        "type": field.type,
        "options": [label for label, _ in field.options],
        "crop": data_url(ink.crop),
        "aspect": shape[1] / shape[0],
        "inside": shares(json.loads(ink.inside), shape),
        "place": None if blank is None else shares(field.box, blank.shape),
        "history": [
            {"at": at, "author": author, "value": json.loads(value), "status": status}
            for at, author, value, status in changes.history(ledger, number, HISTORY)
        ],
    }
