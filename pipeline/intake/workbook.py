"""Reads a table from an XLSX workbook."""

import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import openpyxl

from samehand.pipeline.errors import ScanError, UsageError
from samehand.pipeline.intake.limits import Limits
from samehand.pipeline.intake.tables import Line, from_header


def read_workbook(path: Path, headers: Collection[Collection[str]]) -> list[Line]:
    """The rows of the first sheet that has one of the headers, from that on."""
    try:
        with zipfile.ZipFile(path) as archive:
            Limits().check_bytes(sum(member.file_size for member in archive.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                if lines := from_header((_line(number, row) for number, row in rows), headers):
                    return lines
    except (OSError, ScanError, zipfile.BadZipFile, LookupError, SyntaxError, ValueError) as error:
        raise UsageError(f"cannot open {path} as a workbook: {error}") from error
    return []


def _line(number: int, row: Iterable[object]) -> Line:
    return Line(number, list(map(_text, row)), {index for index, cell in enumerate(row) if isinstance(cell, str)})


def _text(cell: object) -> str:
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, float):
        return format(Decimal(f"{cell:.15g}"), "f")
    return "" if cell is None else unicodedata.normalize("NFC", str(cell))
