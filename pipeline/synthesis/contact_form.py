"""A small form of words, and scans of it filled in by a made-up scribe."""

import textwrap

import cv2
import numpy as np

from samehand.pipeline.synthesis.forms import Filling, fed_through, print_text
from samehand.pipeline.synthesis.pen import CAPITAL
from samehand.pipeline.synthesis.scribe import Scribe
from samehand.pipeline.synthesis.words import Manner, write
from samehand.stages.arrays import Array
from samehand.stages.form import Field, Form

LINE = 36  # characters after which the scribe starts a new line
SAMPLES = {
    "first_name": ["Anna Maé", "Jürgen", "Chloé", "Oliver", "Martina", "José", "Ingrid", "Pavel"],
    "surname": ["O'BRIEN", "MÜLLER", "VAN DAM", "GARCÍA", "MARTIN", "NOWAK", "SMITH-JONES", "ROSSI"],
    "street": ["12 Orchard Lane", "Lindenweg 4", "7, rue des Écoles", "Via Roma 31", "85 Station Road"],
    "town": ["Little Harbour", "Neustadt", "Saint-Denis"],
    "remarks": [
        "Please call after five, or leave a message.",
        "The gate is open on Monday and Friday.",
        "We would like two more copies of the report, if there are any left.",
    ],
}


def contact_form() -> Form:
    """Names, an address and a box for prose."""
    blank = np.full((1000, 1400), 255, np.uint8)
    print_text(blank, "CONTACT CARD (synthetic sample)", 100, 110, 1.5)
    fields = [
        Field("first_name", "text", (100, 200, 520, 90)),
        Field("surname", "upper", (700, 200, 600, 90)),
        Field("street", "text", (100, 380, 680, 90)),
        Field("town", "text", (850, 380, 450, 90)),
        Field("remarks", "text", (100, 580, 1200, 260)),
    ]
    for field in fields:
        x, y, width, height = field.box
        cv2.rectangle(blank, (x - 2, y - 2), (x + width + 1, y + height + 1), 0, 2)
        print_text(blank, field.name.replace("_", " ").capitalize(), x, y - 16, 0.9)
    return Form("contact", fields, blank)


def handwritten(text: str, scribe: Scribe, manner: Manner, size: float = 36) -> Array:
    """A grey image of the text, in as many lines as it needs, `size` pixels to a capital."""
    lines = [write(line, scribe, manner).ink[16:80] for line in textwrap.wrap(text, LINE)]
    width = max(line.shape[1] for line in lines)
    ink = np.vstack([np.pad(line, ((0, 0), (12, 12 + width - line.shape[1]))) for line in lines])
    return 255 - cv2.resize(ink, None, fx=size / CAPITAL, fy=size / CAPITAL, interpolation=cv2.INTER_CUBIC)


def fill_in_words(form: Form, values: dict[str, str], scribe: Scribe, manner: Manner) -> Array:
    """A scan of the form with the values written in."""
    assert form.blank is not None
    page = form.blank.copy()
    for field in form.fields:
        if values.get(field.name):
            x, y, width, _ = field.box
            lines = handwritten(values[field.name], scribe, manner)
            lines = cv2.resize(lines, (min(lines.shape[1], width), len(lines)), interpolation=cv2.INTER_AREA)
            window = page[y + 4 : y + 4 + len(lines), x : x + lines.shape[1]]
            np.minimum(window, lines, out=window)
    return fed_through(page, Filling(), scribe.rng)
