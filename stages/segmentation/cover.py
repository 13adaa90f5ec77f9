"""Measures how much of a check box a mark covers."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import darkness, visible

FILLED = 0.3  # how much more of the paper's light a fill takes than the blank's own shading
DUST = 5  # pixels: a piece of ink that is shorter is no part of a mark
BOLDER = 1.4
INSET = 0.1  # of a box's side: how far the blur of its printed edge may reach
OVER_BLUR = 12  # of 255: how much darker than that blur a stroke must be


def shade(grey: Array, place: list[int]) -> Array:
    """How much of the light each pixel of a box takes, from 0 to 1, against the lightest paper on or around it."""
    left, top, right, bottom = place
    pad = min(right - left, bottom - top) // 2
    around = grey[max(top - pad, 0) : bottom + pad : 2, max(left - pad, 0) : right + pad : 2].ravel()
    paper = np.partition(around, len(around) * 9 // 10)[len(around) * 9 // 10]
    return 1 - grey[top:bottom, left:right] / np.float32(max(paper, 1))


def snapped(scan: Array, blank: Array, place: list[int]) -> list[int]:
    """The box, moved to where the print on and around it best matches the scan."""
    left, top, right, bottom = place
    pad = min(
        max(min(right - left, bottom - top) // 5, 3), min(left, top, len(scan) - bottom, scan.shape[1] - right) // 2
    )
    model = blank[top - pad : bottom + pad, left - pad : right + pad]
    around = scan[top - 2 * pad : bottom + 2 * pad, left - 2 * pad : right + 2 * pad]
    _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(around, model, cv2.TM_CCOEFF_NORMED))
    return [left + x - pad, top + y - pad, right + x - pad, bottom + y - pad] if likeness > 0.6 else place


def clear_of(printed: Array) -> Array:
    """255 on the part of a box, given as a mask of its print, in which a mark is looked for."""
    rim = max(round(INSET * min(printed.shape)), 1)
    return cv2.erode(cv2.bitwise_not(printed), np.ones((2 * rim - 1,) * 2, np.uint8), borderValue=0)


def cover(ink: Array, dark: Array, extra_shade: Array, free: Array) -> float:
    """The share of a box's `free` part that strokes or a fill cover. All four images show just the box."""
    marked = extra_shade > FILLED
    if darkest := int((ink & free).max()):
        edge = np.sort(dark[free > cv2.erode(free, np.ones((3, 3), np.uint8), borderValue=0)])
        marked |= ink > max(0.3 * darkest, int(edge[len(edge) // 2]) + OVER_BLUR)
    return _without_dust(marked & (free > 0)) / max(float(np.count_nonzero(free)), 0.3 * free.size)


def darkening(on_scan: Array, on_blank: Array) -> float:
    """The cover of a box that print leaves no room in, such as a bubble round a letter, from the two boxes' shades.

    The mean is the same however blurred the scan. The allowance is for print that comes out bolder.
    """
    middle = tuple(slice(side // 5, side - side // 5) for side in on_scan.shape)
    return max(float(on_scan[middle].mean() - BOLDER * on_blank[middle].mean()) - 0.04, 0.0)


def _without_dust(marked: Array) -> int:
    if not marked.any():
        return 0
    stats = cv2.connectedComponentsWithStats(marked.view(np.uint8))[2][1:]
    return int(stats[stats[:, 2:4].max(axis=1) >= max(0.12 * min(marked.shape), DUST), 4].sum())


def lone_cover(grey: Array) -> float:
    """The cover of an image that shows one check box, whose printed edge is the outermost thing in it."""
    seen = visible(darkness(grey, 2 * max(grey.shape)))
    x, y, width, height = cv2.boundingRect(seen)
    inside = seen[y + height // 4 : y + height - height // 4, x + width // 4 : x + width - width // 4]
    return _without_dust(inside > 0) / max(inside.size, 1) if min(width, height) > 0.2 * min(grey.shape) else 0.0
