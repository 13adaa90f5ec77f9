"""What is settled once every field of a page has a reading: marks, flaws in the ink, `required`, and sums."""

from dataclasses import replace
from decimal import Decimal

from samehand.stages.field.rules import CLEAR_INK, broken_rule
from samehand.stages.field.spelling import spaced
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field
from samehand.stages.records import Reading, Region


def conclude(readings: list[Reading], fields: list[Field], regions: list[Region]) -> list[Reading]:
    """The page's final readings, from those of the field stage."""
    final = {f.name: _alone(reading, f, region) for f, reading, region in zip(fields, readings, regions, strict=True)}
    by_name = {field.name: field for field in fields}
    for total in fields:
        if total.sum_of and final[total.name].value:
            final |= _summed(final, [by_name[name] for name in (total.name, *total.sum_of)])
    return list(final.values())


def _for_review(reading: Reading, reason: str | None) -> Reading:
    return replace(reading, reason=reading.reason or reason) if reason else reading


def _alone(reading: Reading, field: Field, region: Region) -> Reading:
    if region.reading:
        reading = region.reading
        if isinstance(reading.value, str):
            reading = _for_review(reading, broken_rule(reading.value, field))
    elif region.cells and not (TYPES[field.type].numeric or field.lexicon):
        reading = replace(reading, value=spaced(str(reading.value), region.cells))
    missing = "required: nothing is filled in" if field.required and not reading.value else None
    return _for_review(reading, region.flaw or missing)


def _amount(value: str | bool, field: Field) -> Decimal | None:
    measure = TYPES[field.type].measure
    return measure(str(value)) if measure and value else Decimal(0)


def _summed(readings: dict[str, Reading], fields: list[Field]) -> dict[str, Reading]:
    """The readings that change because the first field should be the sum of the others.

    If one doubtful field has a second reading that makes the sum right, it gets that and goes to review alone.
    """

    def adds_up(changed: dict[str, str | bool]) -> bool:
        total, *parts = (_amount(changed.get(field.name, readings[field.name].value), field) for field in fields)
        return None not in parts and total == sum(filter(None, parts))

    if adds_up({}):
        return {}
    rule = f"sum: {fields[0].name} is not {' + '.join(field.name for field in fields[1:])}"
    mends = [
        (field.name, value, chance)
        for field in fields
        for value, chance in readings[field.name].alternatives
        if chance * CLEAR_INK > readings[field.name].confidence and adds_up({field.name: value})
    ]
    if len(mends) != 1:
        return {field.name: _for_review(readings[field.name], rule) for field in fields}
    name, value, chance = mends[0]
    old = readings[name]
    others = [(old.value, old.confidence), *(pair for pair in old.alternatives if pair[0] != value)]
    mended = replace(old, value=value, confidence=chance, alternatives=others)
    return {name: _for_review(mended, f"the ink says {old.value}, which breaks a rule ({rule})")}
