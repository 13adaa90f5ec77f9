"""Finds the writing in an image that is one field, where no blank says what was printed."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import darkness, erase, levels, runs, solid, stretch
from samehand.stages.records import Region
from samehand.stages.registration.homography import shrink
from samehand.stages.segmentation.lines import LARGEST, rough_spread

TALLEST = 240  # pixels: an image twice as tall is reduced first
SPREAD = 6  # pixels: so are lines whose ink spreads twice as far from their middle


def lone_region(grey: Array, several_lines: bool = False) -> Region:
    """The whole image as a field. One that may hold `several_lines` is reduced by the size of its writing."""
    rows, columns = grey.shape
    factor = max(rows // TALLEST, 1)
    if several_lines and factor > 1:
        first = int(np.ceil((grey.size / LARGEST) ** 0.5))
        spread = first * rough_spread(darkness(dark_on_light(shrink(grey, first)), 41))
        factor = int(np.clip(spread // SPREAD, first, max(factor, first)))
    crop = dark_on_light(shrink(grey, factor))
    return Region((0, 0, columns, rows), crop, lone_ink(crop), (0, 0, crop.shape[1], crop.shape[0]))


def dark_on_light(grey: Array) -> Array:
    """The image, inverted if it shows light writing on a dark ground."""
    counts = levels(grey)
    low, middle, high = np.searchsorted(counts, counts[-1] * np.array([0.005, 0.5, 0.995]))
    return cv2.bitwise_not(grey) if middle < 100 and high - middle > 2 * (middle - low) + 20 else grey


def lone_ink(grey: Array) -> Array:
    """The image's ink, from 0 to 255, without ruled lines and box edges."""
    ink = stretch(darkness(grey, min(max(min(grey.shape) // 2, 9), TALLEST)))
    lines = _ruling(solid(ink))
    if not lines.any() or _is_one_stroke(solid(ink)):
        return ink
    lines = cv2.dilate(lines * 255, np.ones((3, 3), np.uint8))
    return stretch(erase(ink, lines, max(min(grey.shape) // 9, 5)))


def _is_one_stroke(strokes: Array) -> bool:
    """Whether the crop is cut closely round one flat stroke, such as 一."""
    x, _, width, height = cv2.boundingRect(strokes)
    return bool(
        0 < x < strokes.shape[1] - width
        and 3 * height < width < 20 * height
        and len(strokes) < 5 * height
        and strokes[:, x + width // 2].sum() > height / 4
    )


def _ruling(strokes: Array) -> Array:
    """1 on the straight lines that are too long to be part of a character."""
    height, width = strokes.shape
    thick = cv2.dilate(strokes, np.ones((3, 3), np.uint8))  # lets a line run slightly askew
    narrow = width < 1.6 * height  # one character could then hold the line: the bar of a 7, or the strokes of 三
    rules = runs(strokes, 1, round(0.6 * width)) if narrow else runs(thick, 1, round(min(1.6 * height, 0.85 * width)))
    if narrow and not _boxed(rules, strokes):
        rules[:] = 0
    rules = cv2.dilate(rules, np.ones((3, 3), np.uint8))
    rules &= strokes
    uprights = runs(thick, round(0.5 * height), 1) & strokes
    return rules | _box_sides(uprights, rules, strokes)


def _boxed(rules: Array, strokes: Array) -> bool:
    """Whether dead straight lines run along the top and the bottom, with an upright between them."""
    rows = np.flatnonzero(rules.max(axis=1))
    apart = int(rows[-1] - rows[0]) if len(rows) else 0
    return apart > len(rules) / 2 and bool(runs(strokes, apart - 2, 1).any())


def _box_sides(uprights: Array, rules: Array, strokes: Array) -> Array:
    """The upright lines that join two rules at their ends, or that run right through the crop by its edge."""
    sides = np.zeros_like(uprights)
    if not uprights.any():
        return sides
    height, width = uprights.shape
    near = np.ones((3, 3), np.uint8)
    writing = (strokes > cv2.dilate(uprights | rules, near)).any(axis=1).mean()
    ruled, by_rule = np.flatnonzero(rules.any(axis=0)), cv2.dilate(rules, near, iterations=2)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(uprights)
    for label in range(1, count):
        x, y, w, h, _ = stats[label]
        corners = [by_rule[row, x : x + w].any() for row in (y, y + h - 1)]
        closed = all(corner or edge for corner, edge in zip(corners, (y == 0, y + h == height), strict=True))
        if any(corners):
            outermost = min(x - ruled[0], ruled[-1] - x - w) <= max(w + 3, 0.1 * height)
        else:
            outermost = min(x, width - x - w) < 0.25 * height and width > height and writing < 0.85
        if closed and outermost:
            sides[labels == label] = 1
    return sides
