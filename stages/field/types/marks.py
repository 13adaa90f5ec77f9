"""Check boxes and choices. A tick, a cross, a dot and a fill all count as a mark."""

import math
from dataclasses import replace

from samehand.stages.field.types.base import direct_reading, unwritten
from samehand.stages.form import Field
from samehand.stages.records import Reading, Region
from samehand.stages.singlet.marks import MARK, classify_mark

FILL = 0.7  # some forms ask for a wrong cross to be blacked out
JOIN = ";"
YES = ("true", "yes", "y", "x", "1", "✓", "checked", "wahr", "vrai", "verdadero")  # spreadsheets translate TRUE
NO = ("false", "no", "n", "", "0", "unchecked", "falsch", "faux", "falso")


def _look_at_checkbox(region: Region, field: Field) -> Reading:
    marked, sure, reason = classify_mark(region.cover[0])
    return replace(direct_reading(marked, sure, reason), alternatives=[(not marked, 1 - sure)] if reason else [])


def _look_at_choice(region: Region, field: Field) -> Reading:
    marks, sureness, reasons = zip(*map(classify_mark, region.cover), strict=True)
    chosen = [label for (label, _), marked in zip(field.options, marks, strict=True) if marked]
    if len(chosen) > 1 and not field.multiple:
        guess = direct_reading(chosen[0], 1 / len(chosen), f"more than one is marked: {', '.join(chosen)}")
        return replace(guess, alternatives=[(label, guess.confidence) for label in chosen[1:]])
    covers = [cover for cover in region.cover if cover > MARK]
    cancelled = (
        "one is blacked out, which may cancel it" if covers and min(covers) < FILL / 2 < FILL < max(covers) else None
    )
    return direct_reading(JOIN.join(chosen), math.prod(sureness), next(filter(None, reasons), cancelled))


def _typed_checkbox(text: str, field: Field) -> bool:
    if text.lower() not in YES + NO:
        raise ValueError("is neither true nor false")
    return text.lower() in YES


def _typed_choice(text: str, field: Field) -> str:
    labels = [label for label, _ in field.options]
    meant = {part.strip().casefold() for part in text.split(JOIN)} - {""}
    if meant - {label.casefold() for label in labels}:
        raise ValueError(f"is not one of {', '.join(labels)}")
    return JOIN.join(label for label in labels if label.casefold() in meant)


TYPES = {
    "checkbox": unwritten("marks", _look_at_checkbox, _typed_checkbox),
    "choice": unwritten("marks", _look_at_choice, _typed_choice, ("cells", "options", "multiple")),
}
