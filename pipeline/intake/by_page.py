"""Decodes files one page at a time, so that different processes can each take some of a file's pages."""

import io
from dataclasses import dataclass
from typing import BinaryIO

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake import Limits, Pages, Scan, cause, open_pages


@dataclass(frozen=True)
class FilePage:
    """A page that is still in its file."""

    source: str
    path: str
    index: int = 0
    data: bytes | None = None  # the file's contents, for a worker on another machine
    error: str | None = None  # the page has been given up, and only the file's length is wanted


class PageDecoder:
    """Keeps the last file open until its last page, since counting a long file's pages is slow."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.opened: tuple[str, BinaryIO, Pages] | None = None

    def __call__(self, page: FilePage) -> tuple[Scan, int]:
        """The page, and how many its file has."""
        count, grey, message = page.index + 1, None, page.error
        try:
            pages = self._open(page)
            count = max(pages.count, count)
            grey = None if message else pages.page(page.index)
        except Exception as error:
            message = cause(error)
        if page.index + 1 == count or page.data is not None:
            self.close()
        return Scan(page.source, page.index + 1, grey, message), count

    def close(self) -> None:
        """Closes the file, if one is open."""
        if self.opened:
            self.opened[2].close()
            self.opened[1].close()
        self.opened = None

    def _open(self, page: FilePage) -> Pages:
        if not self.opened or self.opened[0] != page.path or page.index == 0:
            self.close()
            try:
                file = open(page.path, "rb") if page.data is None else io.BytesIO(page.data)  # noqa: SIM115
            except OSError as error:
                raise ScanError(f"cannot open the file: {error.strerror}") from error
            try:
                self.opened = page.path, file, open_pages(file, self.limits)
            except Exception:
                file.close()
                raise
        return self.opened[2]
