"""Opens form files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pydantic
from pydantic import BeforeValidator, NonNegativeInt, PositiveInt

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.lexicon import load_lexicon
from samehand.pipeline.forms.typed import parsed
from samehand.pipeline.intake import Limits, file_scans
from samehand.pipeline.intake.toml_file import Table, expecting, one_of, read_toml, validate
from samehand.stages.arrays import Array
from samehand.stages.field.check_digits import CHECKS
from samehand.stages.field.types import TYPES
from samehand.stages.field.types.date import ORDERS
from samehand.stages.field.types.marks import JOIN
from samehand.stages.form import Field, Form, enclosing, equal_parts
from samehand.stages.ink import FAINTEST
from samehand.stages.records import Box

SMALLEST = 5  # pixels on a side of a box
MOST_PAGES = 100
# The types that take each key, of those that not all do.
ONLY_FOR = {key: [name for name in TYPES if key in TYPES[name].keys] for kind in TYPES.values() for key in kind.keys}

BoxKey = Annotated[
    tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt],
    expecting("[x, y, width, height] in whole pixels, such as [412, 980, 600, 110]"),
]
Text = Annotated[str, BeforeValidator(str)]  # numbers and dates need no quotes


def _initials(order: object) -> str:
    """`DD/MM/YYYY` as `dmy`."""
    return "".join(dict.fromkeys(re.findall(r"\w", str(order).lower())))


class FieldTable(Table):
    """One `[[field]]`."""

    name: str = pydantic.Field(min_length=1)
    type: Annotated[str, one_of(TYPES)]
    page: PositiveInt = 1
    box: BoxKey | None = None
    cells: PositiveInt | None = None
    order: Annotated[str, BeforeValidator(_initials), one_of(ORDERS)] | None = None
    options: Annotated[
        dict[str, BoxKey] | list[Text] | None,
        expecting('["yes", "no"], or { yes = [x, y, width, height], no = [...] }'),
    ] = None
    multiple: bool = False
    max_error: float | None = pydantic.Field(None, gt=0, lt=1)
    length: Annotated[
        tuple[NonNegativeInt, PositiveInt] | None,
        BeforeValidator(lambda n: (n, n) if isinstance(n, int) else n),
        expecting("a number of characters, or [fewest, most]"),
    ] = None
    pattern: re.Pattern[str] | None = None
    min: Text | None = None
    max: Text | None = None
    lexicon: Annotated[str | list[Text] | None, expecting("a file's name, or a list of values")] = None
    check: Annotated[str, one_of(CHECKS)] | None = None
    required: bool = False
    sum_of: tuple[str, ...] = ()


class FormTable(Table):
    """A whole form file."""

    name: str = pydantic.Field(min_length=1)
    blank: Annotated[list[str], BeforeValidator(lambda one: one if isinstance(one, list) else [one])]
    field: list[dict[str, Any]] = pydantic.Field(min_length=1)


@contextmanager
def _at(where: str) -> Iterator[None]:
    """Says where any mistake inside was made."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from error


def load_blanks(paths: list[Path], limits: Limits) -> list[Array]:
    """Every page of these files."""
    blanks: list[Array] = []
    for scan in (scan for path in paths for scan in file_scans(str(path), limits)):
        if scan.grey is None:
            raise UsageError(f"{scan.source}: {scan.error}")
        if len(blanks) == MOST_PAGES:
            raise UsageError(f"{scan.source}: over the limit of {MOST_PAGES} pages for a form")
        blanks.append(scan.grey)
    return blanks


def form_files(path: Path) -> list[Path]:
    """The form file, and the blanks and lexicons that it names."""
    table = validate(FormTable, read_toml(path), str(path))
    lexicons = [name for entry in table.field if isinstance(name := entry.get("lexicon"), str)]
    return [path, *_blank_paths(table, path), *(path.parent / name for name in lexicons)]


def _blank_paths(table: FormTable, path: Path) -> list[Path]:
    return [path.parent / name.replace("\\", "/") for name in table.blank]


def load_forms(path: Path, limits: Limits) -> list[Form]:
    """A Form for each page, with its blank decoded. A mistake raises UsageError, naming the field."""
    table = validate(FormTable, read_toml(path), str(path))
    with _at(f"{path}: blank"):
        blanks = load_blanks(_blank_paths(table, path), limits)
        for number, blank in enumerate(blanks, 1):
            if np.ptp(blank) < FAINTEST:
                raise UsageError(f"page {number} has no print by which to find it on a scan; leave it out")
    pages: list[dict[str, Field]] = [{} for _ in blanks]
    for number, entry in enumerate(table.field, 1):
        where = f"{path}: field {entry.get('name') or number}"
        checked = validate(FieldTable, entry, where)
        with _at(where):
            field = _with_rules(_placed(checked, blanks), checked, path.parent)
            if pages[field.page - 1].setdefault(field.name, field) is not field:
                raise UsageError("two fields have this name; rename one")
    for fields in pages:
        _check_sums(fields, path)
    # A page without fields, such as one of instructions, is recognised too.
    return [Form(table.name, list(fields.values()), blanks[i], i + 1, len(pages)) for i, fields in enumerate(pages)]


def _placed(table: FieldTable, blanks: list[Array]) -> Field:
    """The field with its boxes, and without its rules."""
    for key, types in ONLY_FOR.items():
        if key in table.model_fields_set and table.type not in types:
            raise UsageError(f"{key} is for the types {', '.join(types)}; remove it or change the type")
    if table.page > len(blanks):
        raise UsageError(
            f"page: the blank ends at page {len(blanks)}; list every page, as in blank = ['a.png', 'b.png']"
        )
    own_boxes = list(table.options.values()) if isinstance(table.options, dict) else []
    box = enclosing(own_boxes) if own_boxes else table.box
    if box is None:
        raise UsageError("box is missing; add box = [x, y, width, height]")
    rows, columns = blanks[table.page - 1].shape
    if box[0] + box[2] > columns or box[1] + box[3] > rows:
        raise UsageError(f"box runs off the blank, which is {columns} x {rows} pixels; a box is [x, y, width, height]")
    if min(min(one[2:]) for one in [box, *own_boxes]) < SMALLEST or max(box[2:]) < SMALLEST * (table.cells or 1):
        raise UsageError(f"a box or cell is under {SMALLEST} pixels; a box is [x, y, width, height]")
    if TYPES[table.type].has_options:
        return Field(table.name, table.type, box, page=table.page, options=_options(table, box, own_boxes))
    return Field(table.name, table.type, box, table.cells, page=table.page)


def _options(table: FieldTable, box: Box, own_boxes: list[Box]) -> tuple[tuple[str, Box], ...]:
    labels = list(table.options or map(str, range(1, (table.cells or 0) + 1)))
    if not labels:
        raise UsageError('a choice needs options, such as options = ["yes", "no"] for equal parts of the box')
    if len({label.casefold() for label in labels}) < len(labels) or any(JOIN in one or not one for one in labels):
        raise UsageError(f"options: give each its own name, without a {JOIN}")
    if max(box[2:]) < SMALLEST * len(labels):
        raise UsageError("options: there are more than the box can hold")
    return tuple(zip(labels, own_boxes or equal_parts(box, len(labels)), strict=True))


def _with_rules(field: Field, table: FieldTable, folder: Path) -> Field:
    copied = ("order", "multiple", "max_error", "length", "check", "required", "sum_of")
    field = replace(
        field, pattern=table.pattern.pattern if table.pattern else None, **table.model_dump(include=set(copied))
    )
    if field.length and field.length[0] > min(field.length[1], field.cells or field.length[1]):
        raise UsageError("length: the fewest characters are more than the most, or than the cells")
    with _at("min and max"):
        least, most = (str(parsed(bound, field)) if bound else None for bound in (table.min, table.max))
        measure = TYPES[field.type].measure
        if measure and least and most and (measure(least) or 0) > (measure(most) or 0):
            raise UsageError("min is above max; swap them")
    with _at("lexicon"):
        lexicon = None if table.lexicon is None else load_lexicon(table.lexicon, folder, field)
    return replace(field, min=least, max=most, lexicon=lexicon)


def _check_sums(fields: dict[str, Field], path: Path) -> None:
    for total in fields.values():
        for name in total.sum_of:
            if name == total.name or name not in fields or fields[name].type not in ONLY_FOR["sum_of"]:
                raise UsageError(
                    f"{path}: field {total.name}: sum_of: {name} must be another digits or number field on its page"
                )
