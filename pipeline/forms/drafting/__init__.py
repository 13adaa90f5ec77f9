"""Guesses a form's fields from the boxes and lines printed on it."""

from dataclasses import replace

import numpy as np

from samehand.pipeline.forms.drafting.shapes import Page, bubbles, cells, inside, tinted, underlines
from samehand.stages.arrays import Array
from samehand.stages.form import Field, enclosing
from samehand.stages.records import Box

# Sizes are in millimetres, taking the page for A4.
CHECK_BOX = 13  # the longest side of one, or twice that of one in a table
PROSE = 20  # a taller box is for prose or a drawing
WRITING_ROOM = 2.7


def find_fields(grey: Array, page: int = 1, filled: bool = False) -> list[Field]:
    """The fields in reading order, with made-up names. On a `filled` page, ink in a box is no label."""
    sheet = Page(grey)
    boxes = cells(sheet)
    boxes += [box for box in [*bubbles(sheet), *tinted(sheet)] if not any(_overlap(box, other) for other in boxes)]
    codes = _barcodes(grey, sheet.factor)
    found = [Field("", "barcode", box) for box in codes]
    boxes = [box for box in boxes if not any(inside(box, code) for code in codes)]
    for row in _rows(boxes, sheet):
        found += _row_fields(row, sheet, filled)
    lines = (box for box in underlines(sheet, boxes + codes, filled) if not any(_overlap(box, f.box) for f in found))
    found += [Field("", "alnum", box, sheet.ticks(box)) for box in list(lines)]
    prefix = f"p{page}_" if page > 1 else ""
    return [
        replace(field, name=f"{prefix}f{number}", page=page, box=sheet.enlarged(field.box))
        for number, field in enumerate(_in_reading_order(found), 1)
    ]


def looks_filled(grey: Array) -> bool:
    """Whether most of the page's free-standing boxes hold ink."""
    sheet = Page(grey)
    boxes = [enclosing(row) for row in _rows(cells(sheet), sheet) if len(row) == 1]
    written = [sheet.lettering(box).any() for box in boxes if box[2] > 1.5 * box[3]]
    return len(written) > 2 and bool(np.mean(written) > 0.6)


def _barcodes(grey: Array, factor: int) -> list[Box]:
    import zxingcpp  # only drafting and barcode fields pay for this import

    boxes = []
    for code in zxingcpp.read_barcodes(grey):
        at = code.position
        corners = np.array([(p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_left, at.bottom_right)]) // factor
        (x, y), (right, bottom) = (corners.min(axis=0) - 3).clip(0).tolist(), (corners.max(axis=0) + 3).tolist()
        boxes.append((x, y, right - x, bottom - y))
    return boxes


def _overlap(a: Box, b: Box) -> bool:
    across, down = (min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1))
    return across > 0 and down > 0 and across * down > 0.4 * min(a[2] * a[3], b[2] * b[3])


def _rows(boxes: list[Box], sheet: Page) -> list[list[Box]]:
    """Boxes of one height that stand side by side, left to right."""
    rows: list[list[Box]] = []
    for box in sorted(boxes):
        x, y, width, height = box
        for row in rows:
            left, top, last_width, last_height = row[-1]
            level = abs(y - top) + abs(y + height - top - last_height) < 0.3 * height
            if level and -2 <= x - left - last_width <= max(1.2 * sheet.mm, 0.35 * min(width, height, last_width)):
                row.append(box)
                break
        else:
            rows.append([box])
    return rows


def _row_fields(row: list[Box], sheet: Page, filled: bool) -> list[Field]:
    """Neighbours of one width are a comb, if each has room for only one character."""
    groups = [[row[0]]]
    for box in row[1:]:
        if abs(box[2] - groups[-1][-1][2]) <= 0.2 * box[2] + 1:
            groups[-1].append(box)
        else:
            groups.append([box])
    fields = []
    for group in groups:
        width, height = group[0][2:]
        if len(group) > 1 and width < min(1.5 * height, (8.5 if len(group) < 4 else 14) * sheet.mm):
            fields.append(Field("", "alnum", enclosing(group), len(group)))
        else:
            fields += filter(None, (_box_field(box, sheet, len(row) == 1, filled) for box in group))
    return fields


def _box_field(box: Box, sheet: Page, alone: bool, filled: bool) -> Field | None:
    width, height = box[2:]
    if max(width, height) < min(CHECK_BOX * sheet.mm / (1 if alone else 2), 1.25 * min(width, height) + 2):
        return Field("", "checkbox", box)
    room = box if filled else _beside_label(box, sheet, alone)
    if room is None or room[3] < WRITING_ROOM * sheet.mm:
        return None
    return Field("", "image", room) if room[3] > PROSE * sheet.mm else Field("", "alnum", room, sheet.ticks(room))


def _beside_label(box: Box, sheet: Page, alone: bool) -> Box | None:
    """The part of a box that any label in it leaves for writing."""
    x, y, width, height = box
    rows, columns = np.nonzero(sheet.lettering(box))
    if not len(rows):
        return box
    below, after = int(rows.max()) + 2, int(columns.max()) + 4
    if height - below > 0.42 * height:
        return x, y + below, width, height - below
    if alone and width - after > 0.6 * width:
        return x + after, y, width - after, height
    return None


def _in_reading_order(fields: list[Field]) -> list[Field]:
    lines: list[list[Field]] = []
    for field in sorted(fields, key=lambda field: field.box[1]):
        if not lines or field.box[1] - lines[-1][0].box[1] > 0.6 * min(field.box[3], lines[-1][0].box[3]):
            lines.append([])
        lines[-1].append(field)
    return [field for line in lines for field in sorted(line, key=lambda field: field.box[0])]
