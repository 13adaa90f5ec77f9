"""A field's rules, as the prior over its readings."""

import math
import re
from dataclasses import dataclass

from samehand.stages.alphabet import MARKS
from samehand.stages.arrays import Array
from samehand.stages.field.check_digits import checks_out
from samehand.stages.field.paths import Hypothesis
from samehand.stages.field.spelling import indexed
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field
from samehand.stages.records import Reading

SLIP = 0.01  # the prior odds of a value that breaks a rule: writers do make mistakes
ALTERNATIVES = 3
HINT = 0.1  # a separator or a blot at least this likely, against its absence, is reason for review
CLEAR_INK = 4  # a rule may not overturn, unseen, a reading this many times likelier


@dataclass(frozen=True)
class ScoredValues:
    """A field's possible values with their probabilities, best first."""

    values: list[tuple[str, float]]
    reason: str | None  # why a person must look, however sure the reading
    rows: tuple[int, ...]  # the candidates that spell the best value
    by_ink: float  # the best value's probability before the rules were weighed


def broken_rule(value: str, field: Field) -> str | None:
    """The first rule that a value breaks. An empty field breaks none, and words may keep them without their spaces."""
    if not value or (TYPES[field.type].words and not _broken_rule(value.replace(" ", ""), field)):
        return None
    return _broken_rule(value, field)


def _broken_rule(value: str, field: Field) -> str | None:
    measure = TYPES[field.type].measure
    if measure and (amount := measure(value)) is None:
        return f"type: not a {field.type}"
    if measure and field.min and (amount or 0) < (measure(field.min) or 0):
        return f"min: below {field.min}"
    if measure and field.max and (amount or 0) > (measure(field.max) or 0):
        return f"max: above {field.max}"
    if field.check and not checks_out(value, field.check):
        return f"check: the {field.check} check digit is wrong"
    if field.length and not field.length[0] <= len(value) <= field.length[1]:
        return f"length: {len(value)} characters"
    if field.pattern and not re.fullmatch(field.pattern, value):
        return f"pattern: does not match {field.pattern}"
    if field.lexicon is not None and value not in field.lexicon:
        return "lexicon: not in the list"
    return None


def value_of(symbols: str, field: Field) -> tuple[str, str | None]:
    """The symbols' value, and any reason for review. Words are spelt as the field's lexicon or pattern has them."""
    value, reason = TYPES[field.type].value(symbols, field)
    if not (TYPES[field.type].words and value and _broken_rule(value, field)):
        return value, reason
    if field.lexicon and (entry := indexed(field.lexicon).entry(value)):
        return entry, reason
    closed = value.replace(" ", "")
    return value if field.cells or _broken_rule(closed, field) else closed, reason


def could_become(symbols: str, field: Field) -> bool:
    """Whether a value that starts with these symbols may yet keep the field's lexicon and pattern."""
    if not TYPES[field.type].verbatim:
        return True
    if field.lexicon:
        return indexed(field.lexicon).has_prefix(symbols)
    import regex  # unlike `re`, it can match the start of a pattern

    starts = {symbols, symbols.replace(" ", "")}
    return any(regex.fullmatch(field.pattern or ".*", start, partial=True) for start in starts)


def _misfit(symbols: str, field: Field) -> str | None:
    """How a reading fails to suit its comb. Separators may be printed, or squeezed in between the cells."""
    if not field.cells:
        return None
    symbols = symbols.replace(" ", "")
    characters = sum(symbol not in MARKS + "'" for symbol in symbols)
    if characters > field.cells:
        return f"cells: more than {field.cells} characters"
    if field.inked and (characters > field.inked[1] or len(symbols) < field.inked[0]):
        return f"cells: {field.inked[0]} hold ink, but {characters} characters were read"
    return None


def apply_rules(found: list[Hypothesis], field: Field, slip: float = SLIP) -> ScoredValues:
    """Gathers the hypotheses by value, and weighs each by whether it keeps the rules."""
    ink: dict[str, float] = {}
    first: dict[str, tuple[str | None, Hypothesis]] = {}
    for hypothesis in found:
        value, reason = value_of(hypothesis.symbols, field)
        ink[value] = ink.get(value, 0) + math.exp(hypothesis.score)
        known, leader = first.setdefault(value, (reason, hypothesis))
        if reason and not known and hypothesis.score > leader.score + math.log(HINT):
            first[value] = reason, leader
    broken = {value: broken_rule(value, field) or _misfit(first[value][1].symbols, field) for value in ink}
    weighed = {value: chance * (slip if broken[value] else 1) for value, chance in ink.items()}
    total = sum(weighed.values()) + max(1 - sum(ink.values()), 0)  # readings never listed might keep the rules
    values = sorted(((value, chance / total) for value, chance in weighed.items()), key=lambda pair: -pair[1])
    best, clearest = values[0][0], max(ink, key=ink.__getitem__)
    reason, hypothesis = first[best]
    if ink[clearest] > CLEAR_INK * ink[best]:
        reason = reason or f"the ink says {clearest}, which breaks a rule ({broken[clearest]})"
    return ScoredValues(values, broken[best] or reason, hypothesis.rows, ink[best])


def reading_of(scored: ScoredValues, confidence: float, signals: Array) -> Reading:
    """The best value at this calibrated confidence. The others share what is left."""
    (value, chance), *others = scored.values
    share = (1 - confidence) / max(1 - chance, 1e-9)
    alternatives = [(other, min(odds * share, confidence)) for other, odds in others[:ALTERNATIVES]]
    return Reading(value, confidence, scored.reason, alternatives, signals)
