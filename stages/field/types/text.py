"""Fields of words: `text` as it is written, and `upper`, `lower` and `alnum` with their case folded."""

import re
from collections.abc import Callable
from dataclasses import replace

from samehand.stages.alphabet import BLOT, DIGITS, LOWER, RING, SEPARATORS, UPPER
from samehand.stages.field.types import characters
from samehand.stages.field.types.base import BLOTTED, SEPARATOR, FieldType, without_blots, without_separators
from samehand.stages.form import Field

OTHER_CASE = 0.04
# A mild lean toward the common letters of Latin-script words. It decides only between look-alikes, such as U and V.
RARER = dict.fromkeys("bfgkpwy", 0.6) | dict.fromkeys("jqvxz", 0.3)
# A bare upright stroke is an I among capitals and an l among small letters. Many samples of i have lost their dot.
BARE_STROKE = {UPPER: {"l": 0.002}, LOWER: {"I": 0.003, "i": 0.15}}
# What the word recogniser's classes mean in a field of letters, if not themselves.
LOOK_ALIKE = {UPPER: dict(zip("0124568", "OIZYSGB", strict=True)), LOWER: dict(zip("012569", "olzsbg", strict=True))}
ALIKE, FOREIGN = 0.3, 0.02  # the weights of those, and of what the type cannot hold
EMAIL = re.compile(r"[\w+-]+( ?\. ?[\w+-]+)* ?@ ?[\w-]+( ?\. ?[\w-]+)+")  # the room round its signs is no space


def _as_written(symbols: str, field: Field) -> tuple[str, str | None]:
    text, reason = without_blots(symbols)
    text = " ".join(text.split())
    return text.replace(" ", "") if "@" in text and EMAIL.fullmatch(text) else text, reason


def _folded(usual: str, other_case: str, fold: Callable[[str], str], signs: str) -> FieldType:
    """Letters in one case, with spaces and these signs. Dots and commas that are not among them are left out."""
    weights = dict.fromkeys(usual, 1.0) | dict.fromkeys(other_case, OTHER_CASE)
    if usual.isalpha():
        weights = {label: weight * RARER.get(label.lower(), 1) for label, weight in weights.items()}
        weights |= BARE_STROKE[usual]
    weights |= dict.fromkeys(SEPARATORS + signs, SEPARATOR) | {BLOT: BLOTTED}

    def symbol(label: str) -> str:
        return "." if label in ".," and label not in signs else label if label == "ß" else fold(label)

    def in_line(label: str) -> tuple[str, float]:
        if label.isalpha() or label in f" {usual}{signs}{RING}{BLOT}.,":
            return symbol(label)[0], OTHER_CASE**0.5 if label in other_case and label in "Il" else 1
        return (alike, ALIKE) if (alike := LOOK_ALIKE.get(usual, {}).get(label)) else (BLOT, FOREIGN)

    def value(symbols: str, field: Field) -> tuple[str, str | None]:
        text, reason = without_blots(symbols) if "." in signs else without_separators(symbols, field)
        alone = "there is a mark but no character" if text and not any(map(str.isalnum, text)) else None
        return fold(" ".join(text.split())), reason or alone

    return FieldType(
        weight=lambda label: weights.get(label, 0),
        symbol=symbol,
        value=value,
        typed=lambda text, field: fold(" ".join(text.split())),  # people write signs that no model has
        verbatim=True,
        words=True,
        in_line=in_line,
    )


TYPES = {
    "text": replace(
        characters.TYPES["any"],
        value=_as_written,
        typed=lambda text, field: " ".join(text.split()),
        words=True,
        in_line=lambda label: (label, 1),
        joined=True,
    ),
    "upper": _folded(UPPER, LOWER, str.upper, "-'"),
    "lower": _folded(LOWER, UPPER, str.lower, "-'"),
    "alnum": _folded(DIGITS + UPPER, LOWER, str.upper, "-'.,/#"),
}
