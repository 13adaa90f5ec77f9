"""Sorts a blank's print into lines, lettering and hints."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import levels, runs

PLAY = 3  # pixels by which print may lie off its place after registration
FAINT = 110  # of 255: lighter lettering is a hint, such as DD MM YY, that people write over
TRACE = 8  # of 255: on clean paper, anything darker may be pencil


def grow(mask: Array, rows: int, columns: int) -> Array:
    """Each pixel's greatest neighbour within these distances."""
    return cv2.dilate(mask, np.ones((2 * rows + 1, 2 * columns + 1), np.uint8))


def above(image: Array, level: float) -> Array:
    """255 where the image is over the level, else 0."""
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1]


def grain(dark: Array) -> float:
    """The darkness that the paper's own texture stays under."""
    counts = levels(np.ascontiguousarray(dark[::5, ::5]))
    low, middle = np.searchsorted(counts, counts[-1] * np.array([0.15, 0.45]))
    return float(middle + max(TRACE, 4 * (middle - low)))


def sample(mask: Array, most: int) -> Array:
    """The flat indices of some of the mask's pixels, the same ones every time."""
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(mask))[:most])


class Print:
    """A blank's print, sorted into level lines, upright lines, lettering and faint hints."""

    def __init__(self, dark: Array, shade: Array, boxes: Array, height: int) -> None:
        """`shade` is darkness that also shows broad bands, `boxes` marks the fields, and `height` is a usual one's."""
        inside = boxes * np.uint8(255)
        self.mask = above(dark, grain(dark) + 20)
        self.run = round(0.7 * height)
        self.level, self.upright = runs(self.mask, 1, self.run), runs(self.mask, self.run, 1)
        lines = self.level | self.upright
        rest = cv2.subtract(self.mask, grow(lines, 1, 1))
        lettering = rest & above(grow(dark, 2, 2), FAINT)
        hints = cv2.subtract(rest, lettering)
        broad = runs(lines, height // 3, height // 3)
        self.bands = cv2.subtract(grow(runs(above(shade, FAINT - 30), height // 3, height // 3), 2, 2), inside)
        self.lines, self.hints = grow(lines, 1, 1), grow(hints, 2, 2)
        self.solid = grow(lettering | broad, 2, 2) | self.bands  # print that hides whatever is written on it
        # Captions often differ from copy to copy, so ink beside one is writing only if it is joined to some.
        captions = cv2.subtract(grow(lettering, PLAY, height), grow(inside, 0, round(0.6 * height)))
        self.near = grow(lines, 2, 2) | self.solid | captions
        self.rest, self.bare_hints = rest, hints  # all but the lines, and the hints before they were grown
