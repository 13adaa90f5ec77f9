"""Reads truth files, and finds the page that each row is about."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake.tables import read_table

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


def load_truth(path: Path) -> list[Truth]:
    """The rows under the header, which may be separated by commas, semicolons or tabs."""
    lines = read_table(path, ",;\t", COLUMNS)
    if not lines:
        raise UsageError(f"{path} needs a header line with the columns {', '.join(COLUMNS)}")
    header = lines[0].names
    if repeated := [name for name in COLUMNS if header.count(name) > 1]:
        raise UsageError(f"{path}: the column {repeated[0]} is there twice")
    return [_truth(header, line.cells, f"{path}, line {line.number}") for line in lines[1:]]


def _truth(header: list[str], row: list[str], where: str) -> Truth:
    if "".join(row[len(header) :]).strip():
        raise UsageError(f"{where}: more cells than columns; put a value that holds a comma in quotes")
    cells = dict(zip(header, row, strict=False))
    source, page, field, value = (cells.get(name, "").strip() for name in COLUMNS)
    page = page.removesuffix(".0")
    if not source or not field:
        raise UsageError(f"{where}: a row needs a source and a field's name")
    if page and not page.isdecimal():
        raise UsageError(f"{where}: the page must be a whole number, not {page}")
    return Truth(source, int(page) if page else None, field, value, where)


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
