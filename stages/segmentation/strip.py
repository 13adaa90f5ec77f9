"""Line normalisation: brings a field's writing to a standard height on a level line."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import SOLID, runs, solid
from samehand.stages.records import Region

BODY = 0.54  # the share of the strip's height that holds the middle 90% of the ink
MARGIN = 0.32  # blank columns kept on each side of any ink, as a share of the strip's height
WORD_GAP = 0.4  # as a share of the strip's height: no narrower gap is a space
TALL = 120  # pixels: a taller box holds no larger writing
TRACE = 60  # of 255: a column with nothing darker is blank


@dataclass(frozen=True)
class Strip:
    """A line of writing with its long gaps squeezed out."""

    ink: Array  # (height, width) uint8, ink high
    columns: Array  # (width,) where each column lies in the crop, in the crop's pixels
    scale: float  # strip pixels for each crop pixel


def holds_writing(region: Region) -> bool:
    """Whether the field holds more than dust."""
    strokes, speck = solid(region.ink), max(0.075 * min(region.inside[3], TALL), 4)
    if cv2.countNonZero(strokes) >= 8 * speck**2:  # so much ink is worth a network's opinion
        return True
    return bool(cv2.connectedComponentsWithStats(strokes)[2][1:, 2:4].max(initial=0) >= speck)


def region_strip(region: Region, height: int) -> Strip | None:
    """The field's writing as a strip, or None if it holds no more than dust."""
    return to_strip(region.ink, height, max(0.14 * min(region.inside[3], TALL), 7)) if holds_writing(region) else None


def has_word_gap(strip: Strip) -> bool:
    """Whether one gap is so much wider than the rest that it may be a space."""
    steps = np.diff(strip.columns[strip.ink.max(axis=0) > SOLID]) * strip.scale
    *others, widest = np.sort(steps[steps > 1.5]).tolist() or [0]
    return bool(widest > WORD_GAP * len(strip.ink) and widest > 2.2 * (others[len(others) // 2] if others else 0))


def to_strip(ink: Array, height: int, smallest: float) -> Strip | None:
    """None if nothing is written. Marks under `smallest` pixels tall are not magnified further."""
    stem = min(max(len(ink) // 20, 3), 5)
    left, upper, width, rows = cv2.boundingRect(cv2.threshold(ink, TRACE, 1, cv2.THRESH_BINARY)[1])
    left, upper = max(left - 2, 0), max(upper - 2, 0)
    ink = ink[upper : upper + rows + 4, left : left + width + 4].copy()
    line = _find_line(ink, stem)
    if line is None:
        return None
    middle, slope, body = line
    scale = BODY * height / max(body, smallest)

    # A warp alone would skip thin strokes when it shrinks much, so area averaging goes first.
    rows, width = ink.shape
    if scale < 0.7:
        ink = cv2.resize(ink, (max(round(width * scale), 1), max(round(rows * scale), 1)), interpolation=cv2.INTER_AREA)
    fx, fy = ink.shape[1] / width, ink.shape[0] / rows
    margin = round(MARGIN * height)
    columns = (np.arange(-margin, round(width * scale) + margin) + 0.5) / scale - 0.5
    first_row = middle + slope * columns[0] - (height - 1) / 2 / scale
    to_ink = np.array(
        [
            [fx / scale, 0, (columns[0] + 0.5) * fx - 0.5],
            [fy * slope / scale, fy / scale, (first_row + 0.5) * fy - 0.5],
        ]
    )
    strip = cv2.warpAffine(ink, to_ink, (len(columns), height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    kept = np.flatnonzero(np.convolve(strip.max(axis=0) > TRACE, np.ones(2 * margin + 1), "same"))
    return Strip(strip.take(kept, axis=1), columns[kept] + left, scale) if len(kept) else None


def _find_line(ink: Array, stem: int) -> tuple[float, float, float] | None:
    """The middle of the writing at the left edge, its slope, and the height that holds 90% of its ink."""
    strokes = solid(ink)
    pixels = np.flatnonzero(strokes.view(bool))
    if not len(pixels):
        return None
    y, x = (part.astype(float) for part in np.divmod(pixels.astype(np.uint32), np.uint32(ink.shape[1])))
    # Slivers flatter than `stem` are often ruled lines or the paper's pattern, so they count for little.
    weight = (0.15 + 0.85 * runs(strokes, stem, 1).take(pixels)) * ink.take(pixels)
    slope = _slope(x, y, weight / weight.sum())
    level = y - slope * x
    lowest = float(level.min())
    mass = np.bincount((level - (lowest - 0.5)).astype(int), weight).cumsum()
    top, bottom = mass.searchsorted([0.05 * mass[-1], 0.95 * mass[-1]]).tolist()
    return lowest + (top + bottom) / 2, slope, bottom - top + 1


def _slope(x: Array, y: Array, weight: Array) -> float:
    """The line's rise, drawn toward level when the writing is too short to show one."""
    dx, dy = x - weight @ x, y - weight @ y
    across, down = weight * dx, weight * dy
    return max(-0.2, min(float(across @ dy / (across @ dx + 25 * (down @ dy) + 1e-3)), 0.2))
