"""What a field type has to say: which characters it expects, and how they make a value."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np

from samehand.stages.alphabet import BLOT, DIGITS, RING
from samehand.stages.form import Field
from samehand.stages.records import Reading, Region

BLOTTED = 0.02  # the prior odds of a crossed-out character
SEPARATOR = 0.03  # and of a dot, comma or dash
# The digits that the word recogniser's letters stand for among digits.
AS_DIGITS = dict(zip("OoDQIli|ZzSsbGTBgq", "000011112255667899", strict=True))
# Form-file keys that only some types take.
TEXT_KEYS = ("length", "pattern", "lexicon", "check")
WRITTEN_KEYS = (*TEXT_KEYS, "cells")
RANGE_KEYS = (*WRITTEN_KEYS, "min", "max")
AMOUNT_KEYS = (*RANGE_KEYS, "sum_of")

Meaning = Callable[[str], tuple[str, float]]  # a class's symbol, which "" leaves out, and its prior odds
Content = Literal["writing", "marks", "code", "picture"]


@dataclass(frozen=True)
class FieldType:
    """A kind of field."""

    weight: Callable[[str], float]  # a class's prior odds against an ordinary character; 0 bars it
    symbol: Callable[[str], str]  # what a class is written as, with case folded
    value: Callable[[str, Field], tuple[str, str | None]]  # the symbols' value, and any reason for review
    typed: Callable[[str, Field], str | bool]  # the value that a person means by a text; raises ValueError
    numeric: bool = False  # no letters are expected, which helps to tell "13" from "B"
    spellings: Callable[[str, Field], list[str]] = lambda value, field: [value.replace(" ", "")]  # ways to write it
    measure: Callable[[str], Decimal | None] | None = None  # orders values; gives None for a malformed one
    look: Callable[[Region, Field], Reading] | None = None  # reads a field that holds no characters
    content: Content = "writing"  # what segmentation looks for; a code is cut out at the scan's full resolution
    keys: tuple[str, ...] = WRITTEN_KEYS
    verbatim: bool = False  # any string of its characters is a value
    words: bool = False  # it is for words: it may have spaces and several lines, and its verified values are learned
    in_line: Meaning | None = None  # what the word recogniser's classes mean; None if that does not read the type
    joined: bool = False  # it may be joined up, so the character reader has no say where there is a word recogniser
    decimal_comma: bool = False  # a comma can be part of a value, and so separates nothing

    @property
    def written(self) -> bool:
        """Whether the field holds characters for the model to read."""
        return self.content == "writing"

    @property
    def has_options(self) -> bool:
        """Whether its values are labels that the form file gives."""
        return "options" in self.keys


def unwritten(
    content: Content,
    look: Callable[[Region, Field], Reading],
    typed: Callable[[str, Field], str | bool],
    keys: tuple[str, ...] = (),
) -> FieldType:
    """A type that is read straight from its picture."""
    return FieldType(
        lambda label: 0, str, lambda symbols, field: ("", None), typed, look=look, content=content, keys=keys
    )


def direct_reading(value: str | bool, confidence: float, reason: str | None = None) -> Reading:
    """The reading of such a type."""
    return Reading(value, confidence, reason, [], np.zeros(0))


def without_blots(symbols: str) -> tuple[str, str | None]:
    """The legible symbols, and a reason for review if there were others."""
    blotted = "something is crossed out, or is no character" if BLOT in symbols else None
    circled = "the writing is circled" if RING in symbols else None
    return symbols.replace(BLOT, "").replace(RING, ""), blotted or circled


def without_separators(symbols: str, field: Field) -> tuple[str, str | None]:
    """The legible symbols without their dots, and a reason for review if one stood between them."""
    text, blotted = without_blots(symbols)
    between = "a dot, comma or dash stands between the characters" if re.search(r"\w\.+\w", text) else None
    alone = "there is a mark but no character" if symbols and not text.strip(".") else None
    return text.replace(".", ""), blotted or between or alone


def among_digits(signs: Mapping[str, str]) -> Meaning:
    """For a type that holds digits and these signs. Any other sign is read as a blot, and so goes to review."""

    def in_line(label: str) -> tuple[str, float]:
        if label in DIGITS + RING + BLOT or label == " ":
            return label.strip(), 1
        if label in signs or label in AS_DIGITS:
            return signs.get(label) or AS_DIGITS[label], 0.4
        return BLOT, 0.002 if label.isalpha() else 0.1

    return in_line
