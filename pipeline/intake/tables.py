"""Reads the tables that users save from spreadsheets: truth files and lexicons."""

import csv
import io
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake.toml_file import read_text


class Line(NamedTuple):
    """A row that is not blank."""

    number: int  # in the file
    cells: list[str]

    @property
    def names(self) -> list[str]:
        """The cells as the names of columns."""
        return [cell.strip().lower() for cell in self.cells]


def read_table(path: Path, delimiters: str, columns: Collection[str] = ()) -> list[Line]:
    """The rows, from the first that names all the `columns` on.

    The delimiter is the first of those given that splits that row, or else the last.
    """
    text = unicodedata.normalize("NFC", read_text(path))
    for delimiter in delimiters:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        lines = (Line(reader.line_num, row) for row in reader if "".join(row).strip())
        try:
            first = next((line for line in lines if set(line.names) >= set(columns)), None)
            if first and (len(first.cells) > 1 or delimiter == delimiters[-1]):
                return [first, *lines]
        except csv.Error as error:
            raise UsageError(f"{path}, line {reader.line_num}: {error}") from error
    return []
