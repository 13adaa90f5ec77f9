"""Gathers the pages of each filled-in copy of a multi-page form, in their order of arrival."""

import os
from dataclasses import replace
from itertools import takewhile

from samehand.pipeline.results import PageResult
from samehand.stages.field.acceptance import across_copy

STRAYS = 2  # blank pages that may lie among a copy's pages, for each page of the form


class Collator:
    """Holds a copy's pages until all are in or another copy starts. Pages leave in the order they came."""

    def __init__(self) -> None:
        self.held: list[PageResult] = []

    def add(self, page: PageResult) -> list[PageResult]:
        """The pages that are ready now that this one has come."""
        ready = self.flush() if self.held and self._ends_copy(page) else []
        self.held.append(page)
        wanted = self.held[0].form_pages or 0
        if len(self._own()) >= wanted or len(self.held) > wanted * (1 + STRAYS):
            ready += self.flush()
        return ready

    def flush(self) -> list[PageResult]:
        """All that is held, each page with its copy's id and writer, and a message if pages are missing or shuffled."""
        own, held, self.held = self._own(), self.held, []
        if not own:
            return held
        writer = next((page.writer for page in own if page.writer), None)
        message = _disorder(own)
        return [replace(p, copy=own[0].id, writer=writer, message=message) if p.form_pages else p for p in held]

    def _own(self) -> list[PageResult]:
        return [page for page in self.held if page.form_pages]

    def _ends_copy(self, page: PageResult) -> bool:
        """A page that failed may be this copy's next, and hide where another starts. So may a run of blank ones."""
        if not page.form:
            return page.failed
        blanks = len(list(takewhile(lambda held: not held.form_pages, reversed(self.held))))
        return blanks >= (self.held[0].form_pages or 0) or not self._continues(page)

    def _continues(self, page: PageResult) -> bool:
        own = self._own()
        last = own[-1]
        after_whole_file = page.source != last.source and last.page > 1 and page.form_page == 1
        return (
            page.form == last.form
            and all(other.form_page != page.form_page for other in own)
            and len({other.writer for other in [*own, page]} - {None}) <= 1
            and os.path.dirname(page.source) == os.path.dirname(last.source)
            and not after_whole_file
        )


def reconciled(pages: list[PageResult]) -> list[PageResult]:
    """The pages, now read, with whatever suggests that a copy mixes two people's sent to review."""
    copies: dict[str, list[int]] = {}
    for index, page in enumerate(pages):
        if page.copy and page.fields:
            copies.setdefault(page.copy, []).append(index)
    done = pages.copy()
    for indices in copies.values():
        own = [pages[index] for index in indices]
        numbers = [page.form_page or 0 for page in own]
        checked = across_copy([page.fields for page in own], numbers == sorted(numbers))
        for index, fields in zip(indices, checked, strict=True):
            done[index] = replace(pages[index], fields=fields)
    return done


def _disorder(pages: list[PageResult]) -> str | None:
    numbers = [page.form_page or 0 for page in pages]
    missing = sorted(set(range(1, (pages[0].form_pages or 0) + 1)) - set(numbers))
    notes = [f"page {number} of this form is missing" for number in missing]
    if numbers != sorted(numbers):
        notes.append(
            f"this form's pages are out of order ({', '.join(map(str, numbers))}); check that they belong together"
        )
    return "; ".join(notes) or None
