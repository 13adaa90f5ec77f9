"""Turns files, folders and standard input into grey pages. A file that fails becomes a page with an error."""

import io
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import BinaryIO, Protocol

import numpy as np
from PIL import Image

from samehand.pipeline.errors import ScanError, UsageError
from samehand.pipeline.intake.images import ImageFile, to_grey
from samehand.pipeline.intake.limits import Limits
from samehand.pipeline.intake.names import is_scan, may_hold_scans, natural_order
from samehand.pipeline.intake.signatures import HEAD, READ, format_of, refusal
from samehand.pipeline.intake.splitter import Splitter
from samehand.stages.arrays import Array

__all__ = [
    "STDIN",
    "Limits",
    "Scan",
    "cause",
    "decode",
    "file_scans",
    "memory_scans",
    "open_pages",
    "scans",
    "walk",
]

STDIN = "-"


@dataclass(frozen=True)
class Scan:
    """One page, or the reason there is none."""

    source: str
    page: int
    grey: Array | None
    error: str | None = None


class Pages(Protocol):
    """An open file."""

    count: int

    def page(self, index: int) -> Array:
        """The page as uint8 grey."""

    def close(self) -> None:
        """Frees what the decoder holds."""


def walk(paths: Iterable[str | os.PathLike[str]]) -> Iterator[str]:
    """The paths, with each folder replaced by the scans under it, in natural order."""
    for path in (os.fspath(one) for one in paths):
        yield from _under(path, frozenset()) if path != STDIN and os.path.isdir(path) else [path]


def _under(folder: str, above: frozenset[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a folder above
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: natural_order(entry.name))
    except OSError:
        yield folder  # opening it as a file reports the cause
        return
    for entry in entries:
        if entry.is_dir():
            yield from _under(entry.path, above | {real}) if may_hold_scans(entry.name) else []
        elif is_scan(entry.name):
            yield entry.path


def scans(paths: Iterable[str | os.PathLike[str]], limits: Limits) -> Iterator[Scan]:
    """Every page, in order."""
    for path in walk(paths):
        if path == STDIN:  # not sys.stdin, whose lock a waiting thread would hold when the interpreter exits
            yield from stream_scans(open(0, "rb", closefd=False), limits)  # noqa: SIM115
        else:
            yield from file_scans(path, limits)


def file_scans(path: str, limits: Limits) -> Iterator[Scan]:
    """The pages of one file."""
    try:
        with open(path, "rb") as file:
            if file.seekable():
                yield from decode(file, path, limits)
            else:
                yield from stream_scans(file, limits, path)
    except OSError as error:
        yield Scan(path, 1, None, f"cannot open the file: {error.strerror}")


def stream_scans(stream: io.BufferedIOBase, limits: Limits, source: str = STDIN) -> Iterator[Scan]:
    """The pages of all the files in a stream, numbered straight through."""
    numbers = itertools.count(1)
    for item in Splitter(stream, limits):
        found = (
            [Scan(source, 0, None, str(item))]
            if isinstance(item, ScanError)
            else decode(io.BytesIO(item), source, limits)
        )
        for scan in found:
            yield replace(scan, page=next(numbers))
    if next(numbers) == 1:
        yield Scan(source, 1, None, "the input is empty")


def memory_scans(data: object, limits: Limits) -> Iterator[Scan]:
    """The pages in a file's contents, or the one in a uint8 array of grey, RGB or RGBA."""
    if isinstance(data, bytes):
        return decode(io.BytesIO(data), STDIN, limits)
    if (
        not isinstance(data, np.ndarray)
        or data.dtype != np.uint8
        or not data.size
        or data.ndim < 2
        or data.shape[2:] not in ((), (3,), (4,))
    ):
        raise UsageError("an input is a path, a file's bytes, or a uint8 array of grey, RGB or RGBA")
    try:
        limits.check_pixels(data.shape[1], data.shape[0])
    except ScanError as error:
        return iter([Scan(STDIN, 1, None, str(error))])
    return iter([Scan(STDIN, 1, np.ascontiguousarray(data) if data.ndim == 2 else to_grey(Image.fromarray(data)))])


def open_pages(file: BinaryIO, limits: Limits) -> Pages:
    """Opens a file by its content, whatever its name."""
    size = file.seek(0, os.SEEK_END)
    if not size:
        raise ScanError("the file is empty")
    limits.check_bytes(size)
    file.seek(0)
    name = format_of(file.read(HEAD))
    file.seek(0)
    if name == "PDF":
        from samehand.pipeline.intake.pdf import PdfFile  # only PDFs pay for this import

        return PdfFile(file, limits)
    if name == "ZIP":
        from samehand.pipeline.intake.zip_file import ZipPages

        return ZipPages(file, limits)
    if name not in READ:
        raise ScanError(refusal(name))
    return ImageFile(file, name, limits)


def decode(file: BinaryIO, source: str, limits: Limits) -> Iterator[Scan]:
    """The pages of an open file. Decoders raise all manner of exceptions at damaged data, so all are caught."""
    try:
        pages = open_pages(file, limits)
    except Exception as error:
        yield Scan(source, 1, None, cause(error))
        return
    with closing(pages):
        for index in range(pages.count):
            try:
                scan = Scan(source, index + 1, pages.page(index))
            except Exception as error:
                scan = Scan(source, index + 1, None, cause(error))
            yield scan


def cause(error: Exception) -> str:
    """What to tell the user about an exception from a decoder."""
    return str(error) if isinstance(error, ScanError) else f"the image is damaged or cut short: {error}"
