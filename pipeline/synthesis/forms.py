"""A small printed form, and scans of it filled in by any hand."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from samehand.pipeline.store.pictures import to_png
from samehand.pipeline.synthesis.compose import Layout, compose
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.synthesis.wear import clean_scan
from samehand.stages.alphabet import DIGITS, UPPER
from samehand.stages.arrays import Array
from samehand.stages.form import Field, Form

SHAPE = (1100, 1400)


def survey_form() -> Form:
    """A field survey with twelve boxes."""
    blank = np.full(SHAPE, 255, np.uint8)
    print_text(blank, "BIRD SURVEY (synthetic sample)", 100, 110, 1.5)
    names = [
        "site",
        "observer",
        "grid",
        "visit",
        "robins",
        "wrens",
        "finches",
        "swifts",
        "gulls",
        "crows",
        "minutes",
        "total",
    ]
    fields = []
    for number, name in enumerate(names):
        row, column = divmod(number, 2)
        box = (100 + 620 * column + 30 * (row % 2), 200 + 140 * row, 540 - 45 * (row % 3), 80)
        cv2.rectangle(blank, (box[0] - 2, box[1] - 2), (box[0] + box[2] + 1, box[1] + box[3] + 1), 0, 2)
        print_text(blank, name.capitalize(), box[0], box[1] - 16, 0.9)
        fields.append(Field(name, "upper" if number < 2 else "digits", box))
    return Form("survey", fields, blank)


def print_text(page: Array, text: str, x: int, y: int, size: float) -> None:
    """Prints a label, whose baseline starts at (x, y)."""
    cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, 0, 2, cv2.LINE_AA)


def save_form(form: Form, folder: Path) -> Path:
    """Writes the form file and its blank, and returns the form file's path."""
    assert form.blank is not None
    (folder / f"{form.name}-blank.png").write_bytes(to_png(form.blank))
    tables = (f'\n[[field]]\nname = "{f.name}"\ntype = "{f.type}"\nbox = {list(f.box)}\n' for f in form.fields)
    path = folder / f"{form.name}.toml"
    path.write_text(f'name = "{form.name}"\nblank = "{form.name}-blank.png"\n' + "".join(tables), "utf-8")
    return path


def random_values(form: Form, rng: np.random.Generator) -> dict[str, str]:
    """Three to six random characters for each field."""
    return {
        f.name: "".join(rng.choice(list(DIGITS if f.type == "digits" else UPPER), rng.integers(3, 7)))
        for f in form.fields
    }


def write_text(hand: Hand, text: str, layout: Layout, rng: np.random.Generator) -> Array:
    """A grey image of the text. Characters that the hand lacks come from the synthesiser."""
    found = [np.flatnonzero(hand.labels == character) for character in text]
    picks: list[int | str] = [int(rng.choice(own)) if len(own) else c for c, own in zip(text, found, strict=True)]
    return clean_scan(compose(hand, picks, layout, rng), layout.height, hand.blurred)


@dataclass(frozen=True)
class Filling:
    """How a form is filled in and scanned."""

    size: float = 0.55  # of a capital, in box heights
    sink: float = 0.0  # how far the writing sits below the middle of the box, in box heights
    layout: Layout = Layout(gap=0.25, margin=0.4)  # noqa: RUF009
    skew: float = 1.0  # the most, in degrees
    shift: float = 0.015  # the most, as a share of the page


def fill(form: Form, values: dict[str, str], hand: Hand, rng: np.random.Generator, how: Filling | None = None) -> Array:
    """A scan of the form with the values written in."""
    assert form.blank is not None
    how, page = how or Filling(), form.blank.copy()
    for field in form.fields:
        if values.get(field.name):
            x, y, width, height = field.box
            line = write_text(hand, values[field.name], replace(how.layout, height=how.size * height), rng)
            line = cv2.resize(line, (min(line.shape[1], width), len(line)), interpolation=cv2.INTER_AREA)
            top = y + round((0.5 + how.sink - 1.15 * how.size) * height)
            window = page[top : top + len(line), x : x + line.shape[1]]
            np.minimum(window, line, out=window)
    return fed_through(page, how, rng)


def fed_through(page: Array, how: Filling, rng: np.random.Generator) -> Array:
    """The page a little turned, scaled and shifted, as a sheet feeder leaves it."""
    size = np.array(page.shape[::-1])
    matrix = cv2.getRotationMatrix2D(
        (size / 2).tolist(), rng.uniform(-1, 1) * how.skew, 1 + rng.uniform(-1, 1) * how.shift
    )
    matrix[:, 2] += rng.uniform(-1, 1, 2) * how.shift * size
    return cv2.warpAffine(page, matrix, size.tolist(), borderValue=255)
