"""What a field type has to say: which characters it expects, and how they make a value."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np

from samehand.stages.alphabet import BLOT
from samehand.stages.form import Field
from samehand.stages.records import Reading, Region

BLOTTED = 0.02  # the prior odds of a crossed-out character
# Form-file keys that only some types take.
TEXT_KEYS = ("length", "pattern", "lexicon", "check")
WRITTEN_KEYS = (*TEXT_KEYS, "cells")
RANGE_KEYS = (*WRITTEN_KEYS, "min", "max")
AMOUNT_KEYS = (*RANGE_KEYS, "sum_of")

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
    words: bool = False  # it is for letters, and its value keeps no spaces, accents or punctuation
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
    return symbols.replace(BLOT, ""), "something is crossed out, or is no character" if BLOT in symbols else None
