"""A date in digits, with or without separators. Its value is ISO 8601."""

import re
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import product

from samehand.stages.alphabet import BLOT, DIGITS
from samehand.stages.field.types.base import BLOTTED, RANGE_KEYS, FieldType, among_digits, without_blots
from samehand.stages.form import Field

ORDERS = ("dmy", "mdy", "ymd")
SEPARATORS = "/.-,"
WEIGHTS = dict.fromkeys(DIGITS, 1.0) | {"/": 1.0, ".": 0.5, "-": 0.5, ",": 0.03, BLOT: BLOTTED}
YEARS = range(1800, 2200)
SHORT_YEARS = range(1940, 2070)  # what two digits may mean, where neither `min` nor `max` says


def _iso(value: str) -> date | None:
    try:
        return date.fromisoformat(value) if re.fullmatch(r"\d{4}-\d\d-\d\d", value) else None
    except ValueError:
        return None


def _parts(text: str, order: str) -> dict[str, str] | None:
    """The digits of the day, month and year."""
    for gap, short in (("/", "{1,2}"), ("", "{2}")):
        pattern = gap.join(r"(?P<y>\d{4}|\d\d)" if part == "y" else rf"(?P<{part}>\d{short})" for part in order)
        if found := re.fullmatch(pattern, text):
            return found.groupdict()
    return None


def _meanings(text: str, field: Field) -> list[str]:
    """Every real date that the text can be, with those that keep within the field's bounds if any do."""
    found: list[str] = []
    for order in [field.order] if field.order else ORDERS:
        if parts := _parts(text, order):
            short = len(parts["y"]) == 2
            span = SHORT_YEARS if short and not (field.min or field.max) else YEARS
            years = [century + int(parts["y"]) for century in ((1900, 2000) if short else (0,))]
            found += [f"{year}-{parts['m']:0>2}-{parts['d']:0>2}" for year in years if year in span]
    real = [value for value in dict.fromkeys(found) if _iso(value)]
    return [value for value in real if (field.min or value) <= value <= (field.max or value)] or real


def _value(symbols: str, field: Field) -> tuple[str, str | None]:
    text, reason = without_blots(symbols)
    first, *others = _meanings(text.removesuffix("/"), field) or [text]
    return first, reason or (f"it may also mean {others[0]}; give the field order, min and max" if others else None)


def _typed(text: str, field: Field) -> str:
    text = re.sub(r"[ T]0?0:00(:00)?$", "", text)  # as a spreadsheet may add
    if not text or _iso(text):
        return text
    year_first = re.match(r"\d{4}\D", text)
    meanings = _meanings(re.sub(r"[-./ ]+", "/", text), replace(field, order="ymd") if year_first else field)
    if len(meanings) != 1:
        problem = f"may mean {' or '.join(meanings)}" if meanings else "is not a date in this field's order"
        raise ValueError(f"{problem}; write it as YYYY-MM-DD")
    return meanings[0]


def _spellings(value: str, field: Field) -> list[str]:
    year, month, day = value.split("-")
    ways = product([field.order] if field.order else ORDERS, (year, year[2:]), ("/", ""), (False, True))
    spelt = []
    for order, y, gap, bare in ways:
        parts = {"y": y, "m": month.lstrip("0") if bare else month, "d": day.lstrip("0") if bare else day}
        spelt.append(gap.join(parts[part] for part in order))
    return list(dict.fromkeys(spelt))


DATE = FieldType(
    weight=lambda label: WEIGHTS.get(label, 0),
    symbol=lambda label: "/" if label in SEPARATORS else label,
    value=_value,
    typed=_typed,
    numeric=True,
    in_line=among_digits(dict.fromkeys(SEPARATORS, "/")),
    keys=(*RANGE_KEYS, "order"),
    spellings=_spellings,
    measure=lambda value: Decimal(day.toordinal()) if (day := _iso(value)) else None,
)
TYPES = {"date": DATE}
