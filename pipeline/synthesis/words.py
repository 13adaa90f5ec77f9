"""Sets a scribe's glyphs in a line: apart, joined up, or one to each cell of a comb."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.pipeline.synthesis.glyphs import X_HEIGHT, Glyph, overlaid
from samehand.pipeline.synthesis.pen import CAPITAL, smooth, trace
from samehand.pipeline.synthesis.scribe import Scribe
from samehand.stages.alphabet import BLOT, RING
from samehand.stages.arrays import Array

ROWS, BASELINE = 96, 60


@dataclass(frozen=True)
class Writing:
    """One level line of writing, and what it says."""

    ink: Array  # uint8, ink high, cropped at both ends
    text: str
    middle: float  # the ink's mean row
    spread: float  # its mean distance from that row
    cells: tuple[float, float] | None = None  # of a comb: the column of its first wall, and a cell's width
    slant: float = 0.0  # the lean that was taken out of real writing
    real: bool = False  # it has been through a pen and a scanner already

    @property
    def pitch(self) -> float:
        """Its width for each character, in spreads. Short lines are drawn toward a usual value."""
        return (self.ink.shape[1] / self.spread + 6) / (len(self.text) + 2)


@dataclass(frozen=True)
class Manner:
    """How a line is written. Lengths are in pixels, at CAPITAL to a capital."""

    gap: float = 0.0  # added to the glyphs' own bearings
    wobble: float = 0.0  # variation of size, angle and position from one character to the next
    slant: float = 0.0
    small: float = 1.0  # the size of small letters
    joins: float = 0.0  # the share of neighbours joined without lifting the pen
    cell: float = 0.0  # the width of a comb's cells
    cents: bool = False  # the last two characters are small and raised, in place of the point before them
    slips: bool = False  # something is crossed out, or the whole is circled


def write(text: str, scribe: Scribe, manner: Manner) -> Writing:
    """The text, less any character that the scribe cannot write."""
    rng = scribe.rng
    glyphs = [(c, glyph) for c in text if (glyph := scribe.glyph(c)) or c == " "]
    space = max(manner.gap, 0) * 1.6 + rng.uniform(9, 22)
    ink = np.zeros((ROWS, 80 + round(len(glyphs) * (90 + manner.cell + 2 * abs(manner.gap)))), np.uint8)
    x, spans, last, last_lower = 40.0, [], None, False
    for number, ((character, glyph), noise) in enumerate(zip(glyphs, rng.normal(size=(len(glyphs), 7)), strict=True)):
        raised = manner.cents and number >= len(glyphs) - 3
        if raised and character == ".":
            spans.append((x, x))
            continue
        if glyph is None:
            spans.append((x, x))
            x, last = x + space * np.exp(2 * manner.wobble * noise[0]), None
            continue
        size = (0.6 if raised else manner.small if character.islower() else 1) * np.exp(manner.wobble * noise[0])
        width = glyph.ink.shape[1] * size
        if manner.cell:
            left = 40 + (number + 0.5) * manner.cell - width / 2 + 40 * manner.wobble * noise[1]
        else:
            left = x + glyph.bearings[0] * size + (18 + abs(manner.gap) * 5) * manner.wobble * noise[1]
        matrix = size * (np.array([[1, -manner.slant], [0, 1]]) + manner.wobble * noise[2:6].reshape(2, 2))
        ends = _paste(ink, glyph, matrix, left, BASELINE - 15 * raised + 20 * manner.wobble * noise[6])
        if last is not None and (character.islower() or character.isdigit()) and rng.random() < manner.joins:
            sag = (last + ends[0]) / 2 + (0.5, rng.uniform(0, 3) if last_lower else 0)
            trace(ink, [smooth(np.array([last, sag, ends[0]]))], 1)
        spans.append((left, left + width))
        x = max(left + width + glyph.bearings[1] * size + manner.gap, x + 4)
        last, last_lower = ends[1] if character.isalnum() else None, character.islower()
    if last is not None and rng.random() < (0.06 if manner.wobble else 0):  # the pen trails off
        trace(ink, [smooth(last + np.outer([0, 0.5, 1], (rng.uniform(8, 30), 0)) + rng.normal(0, 1.5, (3, 2)))], 1)
    text = "".join(character for character, _ in glyphs)
    if manner.slips and text.strip():
        text = _slip(ink, text, np.array(spans), scribe)
    return measured(ink, text, (40.0, manner.cell) if manner.cell else None)


def measured(ink: Array, text: str, cells: tuple[float, float] | None = None) -> Writing:
    """Clean ink, cropped and measured."""
    left, _, width, _ = cv2.boundingRect(ink)
    ink = ink[:, left : left + max(width, 1)]
    mass, rows = ink.sum(axis=1) + 1e-6, np.arange(len(ink))
    middle = float(mass @ rows / mass.sum())
    spread = float(mass @ np.abs(rows - middle) / mass.sum())
    return Writing(
        ink, " ".join(text.split()), middle, max(spread, 0.15 * CAPITAL), cells and (cells[0] - left, cells[1])
    )


def _paste(ink: Array, glyph: Glyph, matrix: Array, left: float, baseline: float) -> Array:
    """Inks the glyph, and gives the points where a pen that is not lifted would enter and leave it."""
    start = max(int(left) - 24, 0)
    window = ink[:, start : start + round(1.5 * glyph.ink.shape[1]) + 48]
    shift = matrix[:, 1] * glyph.top + (left - start, baseline)
    np.maximum(window, cv2.warpAffine(glyph.ink, np.column_stack([matrix, shift]), window.shape[::-1]), out=window)
    first = min(max(round(-X_HEIGHT - glyph.top), 0), len(glyph.ink) - 1)
    body = glyph.ink[first : max(round(1 - glyph.top), first + 1)] > 100
    y, x = np.nonzero(body) if body.any() else (np.zeros(1), np.zeros(1))
    ends = [np.argmin(x + 0.3 * y), np.argmax(x + 0.5 * y)]
    return np.column_stack([x[ends], y[ends] + first]) @ matrix.T + shift + (start, 0)


def _slip(ink: Array, text: str, spans: Array, scribe: Scribe) -> str:
    """Circles the line, or crosses out or overwrites a part of it. Gives what it then says."""
    rng = scribe.rng
    if len(text) < 6 and rng.random() < 0.4:
        angles = rng.uniform(0, 7) + np.linspace(0, rng.uniform(5.8, 7), 9)
        radii = np.array([np.ptp(spans) * 0.6 + rng.uniform(7, 14), rng.uniform(20, 27)]) * rng.normal(1, 0.05, (9, 1))
        centre = ((spans.min() + spans.max()) / 2, BASELINE - CAPITAL / 2)
        trace(ink, [smooth(np.column_stack([np.cos(angles), np.sin(angles)]) * radii + centre)], 1)
        return RING + text
    first = int(rng.choice([i for i, character in enumerate(text) if character != " "]))
    stop = first + 1
    if rng.random() < 0.6:
        first, stop = text.rfind(" ", 0, first) + 1, (text + " ").index(" ", first)
    left, right = spans[first, 0] - 2, spans[stop - 1, 1] + 2
    other = scribe.glyph(str(rng.choice([digit for digit in "023456789" if digit != text[first]])))
    if other and text[first:stop] in list("023456789") and rng.random() < 0.5:
        _paste(ink, overlaid([(other, 0, 0), (other, 1, 0)]), np.eye(2), left + 2, BASELINE)
    elif rng.random() < 0.5:
        for _ in range(rng.integers(1 if stop - first > 2 else 2, 4)):
            rows = BASELINE - 10 + rng.normal(0, 3) + rng.normal(0, 3 if stop - first > 2 else 9) * np.array([1, -1])
            trace(ink, [np.column_stack([[left - 3, right + 3], rows])], rng.uniform(0.6, 2.4))
    else:
        knots = rng.uniform(0, 1, (rng.integers(6, 12) + round(abs(right - left) / 8), 2))
        knots[:, int(stop - first < 4 and rng.random() < 0.5)].sort()
        trace(ink, [smooth(knots * (right - left, -CAPITAL) + (left, BASELINE + 2))], rng.uniform(0.6, 2.4))
    return text[:first] + BLOT + text[stop:]
