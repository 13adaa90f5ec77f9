"""Reads the tables that users save from spreadsheets: truth files, edited exports and lexicons."""

import csv
import io
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake.toml_file import read_text


class Line(NamedTuple):
    """A row that is not blank."""

    number: int  # in the file, where it starts
    cells: list[str]
    texts: Collection[int] = ()  # the cells that a workbook holds as text, and so has not altered

    @property
    def names(self) -> list[str]:
        """The cells as the names of columns."""
        return [cell.strip().lower() for cell in self.cells]


def read_table(path: Path, delimiters: str, headers: Collection[Collection[str]] = ((),)) -> list[Line]:
    """The rows, from the first that names all the columns of one of the `headers` on.

    The delimiter is the first of those given that splits that row, or else the last.
    """
    text = unicodedata.normalize("NFC", read_text(path))
    for delimiter in delimiters:
        lines = from_header(_lines(path, text, delimiter), headers)
        if lines and (len(lines[0].cells) > 1 or delimiter == delimiters[-1]):
            _check_quotes(path, lines, delimiter)
            return lines
    return []


def from_header(lines: Iterable[Line], headers: Collection[Collection[str]]) -> list[Line]:
    """The lines that are not blank, from the header on."""
    filled = (line for line in lines if "".join(line.cells).strip())
    first = next((line for line in filled if any(set(line.names) >= set(header) for header in headers)), None)
    return [first, *filled] if first else []


def _lines(path: Path, text: str, delimiter: str) -> Iterator[Line]:
    """Blank lines are added, so that a quote that is never closed shows even in the last row."""
    reader, start = csv.reader(io.StringIO(f"{text}\n\n\n"), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            yield Line(start, row)
            start = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {start}: {error}; is a quote left open?") from error


def _check_quotes(path: Path, lines: list[Line], delimiter: str) -> None:
    """A cell may have several lines, but not ones that look like rows."""
    for line in lines[1:]:
        for cell in line.cells:
            later = cell.partition("\n")[2]
            if cell.endswith("\n\n\n") or (later and later.count(delimiter) >= len(lines[0].cells) - 1):
                raise UsageError(f'{path}, line {line.number}: a quote is not closed; write a " in a value as ""')
