"""Reads truth files and edited exports, and finds the page that each row is about."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake.tables import Line, read_table

COLUMNS = ("source", "page", "field", "value")
Page = TypeVar("Page")


@dataclass(frozen=True)
class Truth:
    """One row."""

    source: str
    page: int | None  # may be left out for a file of one page, or an id
    field: str
    value: str
    where: str  # the file and line, for messages
    as_text: bool = False  # a workbook holds it as text
    exported: str | None = None  # in an export, the status beside it. Such a value may be just as it was written


def load_truth(path: Path) -> list[Truth]:
    """The rows of a truth file, or the cells of an export: a workbook, or text with commas, semicolons or tabs."""
    headers = (COLUMNS, ("id", "source", "status"))
    if path.suffix.lower() == ".xlsx":
        from samehand.pipeline.intake.workbook import read_workbook  # slow to import

        lines = read_workbook(path, headers)
    else:
        lines = read_table(path, ",;\t", headers)
    if not lines:
        raise UsageError(f"{path} needs a header line with the columns {', '.join(COLUMNS)}, or those of an export")
    header, *rows = lines
    for row in rows:
        if "".join(row.cells[len(header.cells) :]).strip():
            raise UsageError(
                f"{path}, line {row.number}: more cells than columns; put a value that holds a comma in quotes"
            )
    names = header.names
    if not set(names) >= set(COLUMNS) or "value status" in names:
        return [truth for row in rows for truth in _exported(header, row, f"{path}, line {row.number}")]
    if repeated := [name for name in COLUMNS if names.count(name) > 1]:
        raise UsageError(f"{path}: the column {repeated[0]} is there twice")
    return [_truth(names, row, f"{path}, line {row.number}") for row in rows]


def _exported(header: Line, row: Line, where: str) -> Iterator[Truth]:
    """One for each field that the row has. A column without a status beside it is the user's own."""
    titles = [title.strip().removeprefix("'") for title in header.cells]
    cells = [cell.strip() for cell in row.cells] + [""] * len(titles)
    statuses = {
        title.rpartition(" ")[0]: index for index, title in enumerate(titles) if title.lower().endswith(" status")
    }
    fields = [(index, title) for index, title in enumerate(titles) if title in statuses]
    if not fields or len(fields) > len({title for _, title in fields}):
        raise UsageError(f"{where}: an export needs each field's column once, with its status column")
    for index, title in fields:
        value, status = cells[index], cells[statuses[title]].lower()
        if value or status:
            name, page_id = re.sub(r"( \(field\))+$", "", title), cells[header.names.index("id")]
            yield Truth(page_id, None, name, value, f"{where}, column {title}", index in row.texts, status)


def _truth(header: list[str], row: Line, where: str) -> Truth:
    cells = dict(zip(header, row.cells, strict=False))
    source, page, field, value = (cells.get(name, "").strip() for name in COLUMNS)
    page = page.removesuffix(".0")
    if not source or not field:
        raise UsageError(f"{where}: a row needs a source and a field's name")
    if page and not page.isdecimal():
        raise UsageError(f"{where}: the page must be a whole number, not {page}")
    return Truth(source, int(page) if page else None, field, value, where, header.index("value") in row.texts)


class PageIndex(Generic[Page]):
    """Looks pages up by their id, or by any tail of their path."""

    def __init__(self, pages: Iterable[tuple[str, str, int, Page]]) -> None:
        """Takes (id, source, page number, page)."""
        self.by_id: dict[str, Page] = {}
        self.by_tail: dict[tuple[str, int | None], dict[str, tuple[str, Page]]] = {}
        for page_id, source, number, page in pages:
            self.by_id.setdefault(page_id, page)
            parts = _parts(source)
            for tail in ("/".join(parts[start:]) for start in range(len(parts))):
                for key in ((tail, number), (tail, None)):
                    self.by_tail.setdefault(key, {}).setdefault(
                        page_id, (f"{source} page {number} (id {page_id})", page)
                    )

    def find(self, truth: Truth) -> Page | None:
        """The page that the row means, if any. Raises UsageError if it could mean several."""
        if truth.source in self.by_id:
            return self.by_id[truth.source]
        found = list(self.by_tail.get(("/".join(_parts(truth.source)), truth.page), {}).values())
        if len(found) > 1:
            raise UsageError(
                f"{truth.where}: {truth.source} is ambiguous: it could be {found[0][0]} or {found[1][0]}; "
                "give more of the path, or the id"
            )
        return found[0][1] if found else None


def _parts(source: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", source).replace("\\", "/")).parts
