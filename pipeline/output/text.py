"""One line a page, its values separated by tabs, for shell scripts."""

import sys
from collections.abc import Iterable
from typing import BinaryIO

from samehand.pipeline.results import PageResult
from samehand.pipeline.terminal import printable
from samehand.stages.records import FieldResult


def marked(field: FieldResult) -> str:
    """The value, with a question mark after it while it awaits review."""
    value = str(field.value).lower() if isinstance(field.value, bool) else field.value
    return f"{value}?" if field.status == "review" else value


def write(results: Iterable[PageResult], file: BinaryIO) -> None:
    """A page that failed gives a lone question mark, and its cause on standard error."""
    for result in results:
        if result.message and result.status != "duplicate":
            print(printable(f"{result.source}, page {result.page}: {result.message}"), file=sys.stderr)
        line = "?" if result.failed else "\t".join(printable(marked(field)) for field in result.fields.values())
        file.write(line.encode() + b"\n")
        file.flush()
