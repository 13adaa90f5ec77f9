"""The formats that results are written in. Each is a module with `write(results, file)`."""

import importlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from samehand.pipeline.errors import UsageError
from samehand.pipeline.results import PageResult
from samehand.pipeline.store.folders import is_state_file, partial_of

FORMATS = ("jsonl", "csv", "xlsx", "text", "table")
SUFFIXES = {".csv": "csv", ".xlsx": "xlsx", ".txt": "text"} | dict.fromkeys((".jsonl", ".json", ".ndjson", ""), "jsonl")


def choose_format(name: str | None, output: Path | None) -> str:
    """The format asked for; else the one that the file's name or the terminal suggests."""
    if name is not None and name not in FORMATS:
        raise UsageError(f"format: {name} is not one of {', '.join(FORMATS)}")
    if name == "xlsx" and not output and sys.stdout.isatty():
        raise UsageError("a workbook cannot be shown on a terminal; add --output FILE.xlsx")
    if not output:
        return name or ("table" if sys.stdout.isatty() else "jsonl")
    if not name and output.suffix.lower() not in SUFFIXES:
        endings = ", ".join(filter(None, SUFFIXES))
        raise UsageError(f"--output {output}: no format ends in {output.suffix}; use {endings}, or give --format")
    return name or SUFFIXES[output.suffix.lower()]


def check_output(output: Path | None, inputs: Iterable[str | Path] = ()) -> None:
    """Raises UsageError if writing there would destroy one of the inputs, or a file of any state folder."""
    if output and is_state_file(output):
        raise UsageError(f"--output {output} is a state folder's ledger, or another of its own files")
    if output and output.exists() and any(os.path.exists(one) and output.samefile(one) for one in inputs):
        raise UsageError(f"--output {output} is one of the files to be read")


def write_results(results: Iterable[PageResult], name: str, output: Path | None) -> None:
    """Writes to the file, or to standard output, each result as it comes."""
    write = importlib.import_module(f"samehand.pipeline.output.{name}").write
    if output is None:
        write(results, sys.stdout.buffer)
        return
    with _replacing(output.resolve()) if output.is_file() else _opened(output, "wb") as file:
        write(results, file)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the earlier one's place only once it is whole."""
    _opened(path, "ab").close()  # one that is read-only, or open in Excel, is refused before any work is done
    partial = partial_of(path)
    try:
        with _opened(partial, "wb") as file:
            shutil.copymode(path, partial)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _opened(path: Path, mode: Literal["wb", "ab"]) -> BinaryIO:
    try:
        return path.open(mode)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
