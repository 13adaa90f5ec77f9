"""Scores page results against a truth file."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from samehand.pipeline.errors import UsageError
from samehand.pipeline.evaluation.scoring import Score, interval
from samehand.pipeline.forms.typed import AmbiguousError, LostZerosError, cell_value, unmarked
from samehand.pipeline.intake.truth import PageIndex, Truth
from samehand.pipeline.terminal import console, print_table, printable
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field, Form

Line = dict[str, Any]  # a page's result, as in a JSON line
SHOWN = 30  # wrong fields listed


@dataclass
class Report:
    """Scores overall, by the kind of value and by writer."""

    overall: Score = field(default_factory=Score)
    kinds: dict[str, Score] = field(default_factory=dict)
    writers: dict[str, Score] = field(default_factory=dict)
    wrong: list[Line] = field(default_factory=list)
    unmatched_rows: int = 0  # rows of the truth file whose page is not among the results

    def to_dict(self) -> Line:
        """The report as JSON."""
        groups = {
            name: {k: score.to_dict() for k, score in getattr(self, name).items()} for name in ("kinds", "writers")
        }
        return self.overall.to_dict() | groups | {"wrong": self.wrong, "unmatched_rows": self.unmatched_rows}


def parse_results(text: str, where: str) -> list[Line]:
    """The pages in what `samehand read` printed."""
    pages = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                page = json.loads(line)
                pages.append(
                    {key: page[key] for key in ("id", "source", "page", "writer", "fields")}
                    | {"form": page.get("form")}
                )
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{where}, line {number}: not a JSON result from `samehand read`") from error
    return pages


def score(pages: Iterable[Line], rows: list[Truth], forms: Iterable[Form] = ()) -> Report:
    """Case is ignored. Every field of a page that failed counts as wrong, and as not accepted."""
    index, report = PageIndex((page["id"], page["source"], page["page"], page) for page in pages), Report()
    known = {(form.name, field.name): field for form in forms for field in form.fields}
    for row in rows:
        if row.exported is not None:
            raise UsageError(f"{row.where}: an export is no truth file, since its unedited cells were never checked")
        page = index.find(row)
        if page is None:
            report.unmatched_rows += 1
            continue
        if page["fields"] and row.field not in page["fields"]:
            raise UsageError(f"{row.where}: {row.source} has no field {row.field}")
        result = page["fields"].get(row.field, {"value": "\0", "status": "review"})
        read, true, kind = _compared(
            result["value"], _true_value(row, known.get((page["form"], row.field)), result["value"])
        )
        scores = [report.overall, report.kinds.setdefault(kind, Score())]
        if page["writer"]:
            scores.append(report.writers.setdefault(page["writer"], Score()))
        for one in scores:
            one.add(read, true, result["status"] != "review")
        if read != true:
            place = {"source": page["source"], "page": page["page"], "field": row.field}
            report.wrong.append(
                place | {"read": read.strip("\0") and result["value"], "true": row.value, "status": result["status"]}
            )
    if not report.overall.fields:
        raise UsageError("no row of the truth file names a page among the results")
    return report


def _true_value(row: Truth, field: Field | None, read: str | bool) -> str | bool:
    """The cell as `correct` takes it. Writing that the type cannot hold, or that differs by zeros, is just misread."""
    field = field or Field(row.field, _likely_type(unmarked(row.value), read))
    try:
        return cell_value(row, field, read)
    except UsageError as error:
        unclear = isinstance(error, AmbiguousError) or field.type == "date" or TYPES[field.type].content == "marks"
        if unclear and not isinstance(error, LostZerosError):
            raise
    return unmarked(row.value)


def _likely_type(true: str, read: str | bool) -> str:
    """Results do not say a field's type, so without its form that is judged by the values."""
    if isinstance(read, bool):
        return "checkbox"
    if re.fullmatch(r"\d{4}-\d\d-\d\d", read) and re.match(r"\d+[-/.]\d+[-/.]\d", true):
        return "date"
    return "number" if re.fullmatch(r"-?\d*\.?\d+", read) and re.fullmatch(r"[-+]?[\d.,]+", true) else "any"


def _compared(value: str | bool, true: str | bool) -> tuple[str, str, str]:
    """The two values as they are compared, and the kind that they are counted under."""
    if isinstance(value, bool) or isinstance(true, bool):
        return value if isinstance(value, str) else str(int(value)), str(int(true)), "marks"
    tests = {"empty": not true, "digits": true.isdecimal(), "capitals": true.isupper(), "lower case": true.islower()}
    return value.casefold(), true.casefold(), next((kind for kind, passed in tests.items() if passed), "other")


def print_report(report: Report) -> None:
    """Tables for a person."""
    titles = ("fields", "exact", "character error", "accepted", "wrong among those", "95% interval")
    print_table(("values", *titles), [_row(*entry) for entry in [*report.kinds.items(), ("all", report.overall)]])
    if report.writers:
        print_table(("writer", *titles), [_row(*entry) for entry in report.writers.items()])
    if report.wrong:
        caption = f"Wrong fields ({min(SHOWN, len(report.wrong))} of {len(report.wrong)}, accepted ones first)"
        worst = sorted(report.wrong, key=lambda entry: entry["status"] == "review")[:SHOWN]
        print_table(list(worst[0]), [list(entry.values()) for entry in worst], caption)
    if report.unmatched_rows:
        console().print(printable(f"{report.unmatched_rows} truth rows name pages that are not among the results."))


def _row(name: str, one: Score) -> tuple[object, ...]:
    low, high = interval(one.accepted_wrong, one.accepted)
    accepted = f"{one.accepted} ({one.accepted / one.fields:.1%})"
    return (
        name,
        one.fields,
        one.exact,
        f"{one.character_error:.2%}",
        accepted,
        one.accepted_wrong,
        f"{low:.2%} to {high:.2%}",
    )
