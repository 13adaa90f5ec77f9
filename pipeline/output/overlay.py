"""Pictures of a form's fields, on its blank and on scans."""

from pathlib import Path

import cv2

from samehand.pipeline.output.text import marked
from samehand.pipeline.results import PageResult
from samehand.pipeline.store.pictures import to_png
from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field, equal_parts
from samehand.stages.records import Box

Colour = tuple[int, int, int]  # blue, green, red

WIDTH = 1800  # pixels
GREEN, ORANGE, BLUE, GREY, PURPLE = (40, 140, 0), (0, 100, 235), (210, 90, 0), (130, 130, 130), (160, 30, 160)
BY_STATUS = {"accepted": GREEN, "review": ORANGE, "empty": GREY}
BY_CONTENT = {"writing": BLUE, "marks": GREEN, "picture": PURPLE, "code": PURPLE}


class Picture:
    """A page, paled so that what is drawn on it stands out."""

    def __init__(self, grey: Array) -> None:
        self.scale = WIDTH / min(max(grey.shape[1], grey.shape[0] / 2), 4 * WIDTH)
        how = cv2.INTER_AREA if self.scale < 1 else cv2.INTER_CUBIC
        sized = cv2.resize(grey, None, fx=self.scale, fy=self.scale, interpolation=how)
        self.image = cv2.cvtColor(cv2.convertScaleAbs(sized, alpha=0.75, beta=64), cv2.COLOR_GRAY2BGR)

    def outline(self, box: Box, colour: Colour, thickness: int = 2) -> None:
        """Draws a box given in the page's pixels."""
        cv2.rectangle(self.image, [round(side * self.scale) for side in box], colour, thickness)

    def label(self, box: Box, text: str, colour: Colour) -> None:
        """Writes on a tab over the box's top left corner."""
        x, y = round(box[0] * self.scale), round(box[1] * self.scale) + 3
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
        cv2.rectangle(self.image, (x, y - height - 1), (x + width + 3, y + 2), colour, cv2.FILLED)
        cv2.putText(self.image, text, (x + 2, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)

    def save(self, path: Path) -> None:
        """Writes a PNG."""
        path.write_bytes(to_png(self.image))


def draw_fields(blank: Array, fields: list[Field]) -> Picture:
    """Each field's box, cells and name."""
    picture = Picture(blank)
    for field in fields:
        colour = BY_CONTENT[TYPES[field.type].content]
        for part in [box for _, box in field.options] or equal_parts(field.box, field.cells or 1):
            picture.outline(part, colour, 1)
        picture.outline(field.box, colour)
        picture.label(field.box, field.name, colour)
    return picture


def draw_result(scan: Array, result: PageResult) -> Picture:
    """Where each field was found on the scan, and what was read there, coloured by status."""
    picture = Picture(scan)
    for name, field in result.fields.items():
        picture.outline(field.box, BY_STATUS[field.status])
        nothing = field.status != "review" and not field.value
        if not nothing:
            picture.label(
                field.box,
                name if field.value is True and field.status == "accepted" else f"{name}: {marked(field)}",
                BY_STATUS[field.status],
            )
    if not result.fields:
        picture.label((0, round(30 / picture.scale), 0, 0), f"{result.status}: {result.message or 'no fields'}", ORANGE)
    return picture
