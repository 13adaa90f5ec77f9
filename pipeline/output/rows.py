"""Results as a table with one row for each filled-in form, which CSV and XLSX share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from samehand.pipeline.output.text import marked
from samehand.pipeline.results import PageResult
from samehand.stages.field.acceptance import across_pages
from samehand.stages.records import FieldResult

PAGE_COLUMNS = ("id", "source", "page", "status", "form", "writer", "message")


class Cell(NamedTuple):
    """A text, and whether it is a guess that awaits review."""

    text: str
    doubtful: bool = False


def table(results: Iterable[PageResult]) -> Iterator[list[Cell]]:
    """The header, then the rows. The columns depend on the forms met, so all results are taken in first."""
    forms = [_merged(pages) for pages in _copies(results)]
    names = list(dict.fromkeys(name for form in forms for name in form.fields))
    titles = dict.fromkeys(PAGE_COLUMNS)
    for name in names:
        while name in titles or f"{name} status" in titles:
            name += " (field)"
        titles |= dict.fromkeys((name, f"{name} status"))
    yield [Cell(title) for title in titles]
    for form in forms:
        row = [Cell(str(getattr(form, column) or "")) for column in PAGE_COLUMNS]
        for field in map(form.fields.get, names):
            row += [Cell(marked(field), field.status == "review"), Cell(field.status)] if field else [Cell("")] * 2
        yield row


def _copies(results: Iterable[PageResult]) -> list[list[PageResult]]:
    copies: list[list[PageResult]] = []
    latest: dict[str | None, list[PageResult]] = {}
    for page in results:
        pages = latest.get(page.copy) if page.copy else None
        if pages is None or any(other.form_page == page.form_page or _are_strangers(other, page) for other in pages):
            pages = latest[page.copy] = []
            copies.append(pages)
        pages.append(page)
    return copies


def _are_strangers(first: PageResult, second: PageResult) -> bool:
    """Whether a person has verified that the pages differ in a field that both have, such as an id."""
    pairs = [(first.fields[name], second.fields[name]) for name in first.fields.keys() & second.fields.keys()]
    return any(
        "verified" in (a.status, b.status) and "review" not in (a.status, b.status) and "" != a.value != b.value != ""
        for a, b in pairs
    )


def _merged(pages: list[PageResult]) -> PageResult:
    """A copy's pages as one, under the id and source of the first to arrive."""
    first = pages[0]
    fields: dict[str, FieldResult] = {}
    for page in sorted(pages, key=lambda page: page.form_page or 0):
        for name, field in page.fields.items():
            fields[name] = across_pages(fields[name], field) if name in fields else field
    status = "incomplete" if len(pages) < (first.form_pages or 0) else first.status
    return replace(first, fields=fields, status=status, writer=next((p.writer for p in pages if p.writer), None))
