"""Writes form files."""

from dataclasses import fields as attributes

import tomlkit

from samehand.stages.form import Field

GUIDE = """\
# Name each field, set its type, and delete those you do not need. Then try a scan:
#     samehand form check THIS-FILE SCAN
#
# type     digits, number, date, text, upper, lower, alnum, any, checkbox, choice, barcode, or image (for a person)
# box      [x, y, width, height] inside the printed lines, in the blank's pixels (a PDF counts as 300 dpi)
# cells    the number of equal cells in a comb
# order    of a date: "dmy", "mdy" or "ymd"
# options  of a choice: { yes = [x, y, width, height], no = [...] }, or ["yes", "no"] for equal parts of the box
#
# Rules steer the reading, and a value that breaks one goes to review:
#     length = 5 or [2, 5]     pattern = '[A-Z]{2}\\d+'     min = 0     max = 120     required = true
#     lexicon = "towns.txt"    check = "luhn"              sum_of = ["adults", "children"]
"""


def form_text(name: str, blanks: list[str], fields: list[Field]) -> str:
    """A commented form file. `blanks` are the paths of its pages' images, relative to it."""
    form = {"name": name, "blank": blanks[0] if len(blanks) == 1 else blanks, "field": list(map(_table, fields))}
    return f"{GUIDE}\n{tomlkit.dumps(form)}"


def _table(field: Field) -> dict[str, object]:
    """The keys that differ from their defaults."""
    table = {a.name: value for a in attributes(field) if (value := getattr(field, a.name)) not in (a.default, None)}
    if isinstance(field.lexicon, frozenset):
        table["lexicon"] = sorted(field.lexicon)
    if field.options:
        table["options"] = tomlkit.inline_table()
        table["options"].update(field.options)
    return table
