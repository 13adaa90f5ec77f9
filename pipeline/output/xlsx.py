"""An Excel workbook with one row a form. Every cell is text, so zeros stay and nothing runs as a formula."""

import io
from collections.abc import Iterable
from typing import BinaryIO

import xlsxwriter

from samehand.pipeline.errors import UsageError
from samehand.pipeline.output.rows import table
from samehand.pipeline.results import PageResult

TEXT = {"num_format": "@"}
OUT_OF_RANGE = -1


def write(results: Iterable[PageResult], file: BinaryIO) -> None:
    """Cells that await review are yellow, as well as ending in a question mark."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:  # no temporary files hold the values
        sheet = book.add_worksheet("Forms")
        plain, doubtful, title = (book.add_format(TEXT | more) for more in ({}, {"bg_color": "#FFE699"}, {"bold": "1"}))
        for number, row in enumerate(table(results)):
            for column, cell in enumerate(row):
                style = title if number == 0 else doubtful if cell.doubtful else plain
                write_cell = sheet.write_string if cell.text else sheet.write_blank  # what is typed there is text too
                if write_cell(number, column, cell.text, style) == OUT_OF_RANGE:
                    raise UsageError("the results have more rows or columns than a worksheet holds; use --format csv")
        sheet.freeze_panes(1, 0)
        sheet.autofit()
    file.write(data.getvalue())
