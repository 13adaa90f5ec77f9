"""Draws samples of a writer's characters, for a terminal or as a picture."""

import cv2
import numpy as np
from rich.cells import set_cell_size

from samehand.pipeline.store.pictures import to_png
from samehand.pipeline.terminal import printable
from samehand.stages.arrays import Array
from samehand.stages.segmentation.glyphs import GLYPH

SAMPLES = 16
DOTS = 20  # pixels on a side of a glyph drawn in Braille dots, which are 2 by 4 to a cell
BRAILLE = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])


def as_text(samples: dict[str, list[Array]], width: int) -> str:
    """The most typical sample of each class, under its label."""
    cell = DOTS // 2 + 2
    drawn = [
        [set_cell_size(printable(label), cell), *_dots(_typical(glyphs), cell)] for label, glyphs in samples.items()
    ]
    across = max(width // cell, 1)
    rows = (zip(*drawn[at : at + across], strict=True) for at in range(0, len(drawn), across))
    return "\n\n".join("\n".join("".join(parts).rstrip() for parts in row) for row in rows)


def _typical(glyphs: list[Array]) -> Array:
    return glyphs[int(np.abs(np.array(glyphs) - np.mean(glyphs, axis=0)).sum(axis=(1, 2)).argmin())]


def _dots(glyph: Array, width: int) -> list[str]:
    on = cv2.resize(glyph, (DOTS, DOTS), interpolation=cv2.INTER_AREA) > 110
    codes = 0x2800 + np.einsum("ayxb,yb->ax", on.reshape(DOTS // 4, 4, DOTS // 2, 2), BRAILLE)
    return ["".join(map(chr, row)).ljust(width) for row in codes]


def as_picture(samples: dict[str, list[Array]]) -> bytes:
    """A PNG with a row of samples for each class."""
    pitch = GLYPH + 6
    sheet = np.full((pitch * max(len(samples), 1), pitch * (SAMPLES + 2)), 255, np.uint8)
    for row, (label, glyphs) in enumerate(samples.items()):
        cv2.putText(sheet, label, (12, row * pitch + 28), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 110, 1, cv2.LINE_AA)
        for column, glyph in enumerate(glyphs, 2):
            sheet[row * pitch + 3 :, column * pitch :][:GLYPH, :GLYPH] = 255 - glyph
    return to_png(sheet)
