"""Reads the list of values that a field may have."""

import csv
from pathlib import Path

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.typed import typed_value
from samehand.pipeline.intake.toml_file import read_text
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field


def load_lexicon(source: str | list[str], folder: Path, field: Field) -> frozenset[str]:
    """The entries as the field would read them, from a list or from the first column of a file."""
    entries = _first_column(folder / source, field) if isinstance(source, str) else source
    values: set[str] = set()
    for entry in filter(str.strip, entries):
        try:
            value = str(typed_value(entry, field))
        except UsageError:
            if not values and isinstance(source, str):  # a heading
                continue
            raise
        values.add(value)
    if not values - {""}:
        raise UsageError(f"the list, or its first column, holds no value of type {field.type}")
    return frozenset(values - {""})


def _first_column(path: Path, field: Field) -> list[str]:
    text = read_text(path)
    commas = path.suffix.lower() == ".csv" and not TYPES[field.type].decimal_comma
    delimiter = next((mark for mark in "\t;" if mark in text.strip().partition("\n")[0]), "," if commas else "\t")
    try:
        return [row[0] for row in csv.reader(text.splitlines(), delimiter=delimiter) if row]
    except csv.Error as error:
        raise UsageError(f"{path}: {error}") from error
