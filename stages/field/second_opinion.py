"""Joins the character reader's opinion of a field to the word network's, as a product of experts."""

import math
from collections.abc import Callable

from samehand.stages.field.rules import broken_rule
from samehand.stages.field.spelling import skeleton
from samehand.stages.field.types import TYPES
from samehand.stages.field.types.base import FieldType
from samehand.stages.field.types.number import DECIMALS
from samehand.stages.form import Field
from samehand.stages.records import Reading

# Each reader gives this share of its doubt to any value that it has not listed, and never less than the least.
UNLISTED, LEAST_IN_NUMBERS, LEAST_IN_WORDS = 0.03, 1e-4, 0.0005
IN_DIGITS = 0.3  # the word network's share among plain digits, which the character reader was made for
VOTE_IN_WORDS = 0.8  # both learned their separate letters from the same set, so they tend to err together


def by_characters(reading: Reading, value: str, kind: FieldType) -> float | None:
    """The character reader's probability of a value. It sees no spaces or accents, and has none for a fraction."""
    if kind.numeric and value.endswith(tuple(DECIMALS.values())) and value != reading.value:
        return None
    same, least = (skeleton, LEAST_IN_WORDS) if kind.words else (str, LEAST_IN_NUMBERS)
    known = [(reading.value, reading.confidence), *reading.alternatives]
    listed = max((chance for other, chance in known if same(str(other)) == same(value)), default=0)
    return min(listed + UNLISTED * (1 - reading.confidence) / max(len(value), 1) + least * (1 - listed), 1)


def with_second_opinion(
    scores: dict[str, float], reading: Reading, field: Field, value_of: Callable[[str], str]
) -> dict[str, float]:
    """The word network's log scores of strings, with the character reader's added."""
    kind, theirs, best = TYPES[field.type], str(reading.value), max(scores.values())
    chances = {text: math.exp(score - best) for text, score in scores.items()}
    if kind.numeric and theirs and not broken_rule(theirs, field):  # its own value stays in the running
        text = next((text for text in scores if value_of(text) == theirs), kind.spellings(theirs, field)[0])
        unlisted = (IN_DIGITS if kind.verbatim else UNLISTED) * (1 - min(math.exp(best), 1)) + LEAST_IN_NUMBERS
        chances[text] = chances.get(text, 0) + unlisted / max(math.exp(best), 1e-9)
    vote = 1 if kind.numeric else VOTE_IN_WORDS
    seconds = {text: by_characters(reading, value_of(text), kind) for text in chances}
    judged = [(chances[text], second) for text, second in seconds.items() if second]
    neutral = sum(a * b for a, b in judged) / sum(a for a, _ in judged) if any(a for a, _ in judged) else 1
    return {text: math.log(chance * (seconds[text] or neutral) ** vote + 1e-30) for text, chance in chances.items()}
