"""The one place that gives a field its status: `accepted`, `review`, `empty` or `verified`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import xxhash

from samehand.stages.field.types import TYPES
from samehand.stages.form import Field
from samehand.stages.model import Calibration
from samehand.stages.records import Box, FieldResult, Reading

HELD_BACK = "audits found too many errors at this confidence"
DIFFERS = "another page of this form gives another value, and may be someone else's"
OUT_OF_ORDER = "this form's pages are out of order, so this one may be someone else's"
UNCLEAR_WRITER = "the writer's id is not clear enough by itself"


@dataclass(frozen=True)
class Policy:
    """What a field must reach to need no check."""

    calibration: Calibration
    max_error: float  # unless the field has its own
    audit: float  # the share of accepted fields that a person checks anyway
    floors: Mapping[float, float]  # for each max_error, the least confidence that audits still allow

    def status(self, reading: Reading, field: Field) -> str:
        """By the reading alone. Only writing has a calibrated confidence; other types give a reason when in doubt."""
        kind = TYPES[field.type]
        threshold = self.calibration.threshold(field.max_error or self.max_error, kind) if kind.written else 0
        if reading.reason or not reading.confidence >= threshold:
            return "review"
        return "empty" if reading.value == "" else "accepted"

    def result(self, reading: Reading, field: Field, box: Box, page_id: str) -> FieldResult:
        """The result of any field but the writer's id. One that is held back stays in the audit sample."""
        result = self._result(reading, field, box, page_id)
        if result.status == "accepted" and result.confidence < self.floors.get(field.max_error or self.max_error, 0):
            return replace(result, status="review", reason=HELD_BACK)
        return result

    def writer_id_result(self, reading: Reading, field: Field, box: Box, page_id: str, agrees: bool) -> FieldResult:
        """The result of the field that names the writer, given whether it `agrees` with whom the page went to.

        Audits do not hold it back, since it has been acted on by now.
        """
        if not agrees and self.status(reading, field) == "accepted":
            reading = replace(reading, reason=UNCLEAR_WRITER)
        return self._result(reading, field, box, page_id)

    def _result(self, reading: Reading, field: Field, box: Box, page_id: str) -> FieldResult:
        status = self.status(reading, field)
        picked = xxhash.xxh3_64_intdigest(f"{page_id} {field.name}".encode()) < self.audit * 2**64
        alternatives = [(value, round(chance, 5)) for value, chance in reading.alternatives if chance >= 1e-4]
        confidence = min(round(reading.confidence, 5), 0.99999)
        return FieldResult(
            reading.value, confidence, status, box, alternatives, reading.reason, picked and status == "accepted"
        )


def verified(result: FieldResult, value: str | bool) -> FieldResult:
    """The result once a person has given the value."""
    return replace(result, value=value, confidence=1.0, status="verified", reason=None)


def across_copy(pages: list[dict[str, FieldResult]], in_order: bool) -> list[dict[str, FieldResult]]:
    """The fields of one copy's pages, in order of arrival, with those in review that may be another person's.

    These are the fields of one name whose values differ, and all that follow the first page if the pages are out of
    order and no such field ties them together.
    """
    values: dict[str, list[str | bool]] = {}
    for name, result in (pair for page in pages for pair in page.items() if pair[1].status != "empty"):
        values.setdefault(name, []).append(result.value)
    tied = in_order or any(len(seen) == len(pages) and isinstance(seen[0], str) for seen in values.values())

    def checked(name: str, result: FieldResult, position: int) -> FieldResult:
        if result.status != "empty" and len(set(values[name])) > 1:
            return replace(result, status="review", reason=DIFFERS, audit=False)
        if position and not tied and result.status != "empty":
            return replace(result, status="review", reason=result.reason or OUT_OF_ORDER, audit=False)
        return result

    return [{name: checked(name, result, i) for name, result in page.items()} for i, page in enumerate(pages)]


def across_pages(first: FieldResult, second: FieldResult) -> FieldResult:
    """One result for a field that is on several pages of a form, such as an id. Those that differ need a person."""
    if "empty" in (first.status, second.status):
        return second if first.status == "empty" else first
    if first.value != second.value:
        return replace(first, status="review")
    return second if first.status == "review" else first
