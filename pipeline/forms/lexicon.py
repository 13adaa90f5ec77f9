"""Reads the list of values that a field may have."""

from pathlib import Path

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.typed import parsed
from samehand.pipeline.intake.tables import read_table
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field


def load_lexicon(source: str | list[str], folder: Path, field: Field) -> frozenset[str]:
    """The entries as the field would read them, from a list or from the first column of a file."""
    entries = _first_column(folder / source, field) if isinstance(source, str) else source
    values: set[str] = set()
    for entry in filter(str.strip, entries):
        try:
            value = str(parsed(entry, field))
        except UsageError:
            if not values and isinstance(source, str):  # a heading
                continue
            raise
        values.add(value)
    if not values - {""}:
        raise UsageError(f"the list, or its first column, holds no value of type {field.type}")
    return frozenset(values - {""})


def _first_column(path: Path, field: Field) -> list[str]:
    """A list whose first line has no delimiter is split at tabs alone, or at commas if it is a CSV file."""
    commas = path.suffix.lower() == ".csv" and not TYPES[field.type].decimal_comma
    return [line.cells[0] for line in read_table(path, "\t;," if commas else ";\t")]
