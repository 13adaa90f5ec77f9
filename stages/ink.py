"""Separates ink from paper."""

import cv2
import numpy as np

from samehand.stages.arrays import Array

FAINTEST = 22  # of 255: less contrast than this is paper
SOLID = 110  # of 255: ink that is surely a stroke, once the contrast is stretched


def darkness(grey: Array, reach: int) -> Array:
    """How much darker each pixel is than the paper within `reach` pixels of it, from 0 to 255."""
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((reach | 1, reach | 1), np.uint8))
    return cv2.divide(cv2.subtract(paper, grey), paper, scale=255)


def stretch(dark: Array) -> Array:
    """Maps the paper's grain to 0 and the core of the strokes to 255. Paper alone gives all 0."""
    counts = levels(dark)
    low, grain = np.searchsorted(counts, counts[-1] * np.array([0.15, 0.45]))
    darkest = int(np.searchsorted(counts, counts[-1] - 4))
    if darkest - grain < max(FAINTEST, 5 * (grain - low)):
        return np.zeros_like(dark)
    paper_pixels = counts[(darkest + grain) // 2]
    core = int(np.searchsorted(counts, paper_pixels + 0.8 * (counts[-1] - paper_pixels)))
    table = (np.arange(256) - grain) * (255 / max(core - grain, 1))
    return cv2.LUT(dark, table.clip(0, 255).astype(np.uint8))


def solid(ink: Array) -> Array:
    """1 where there is a stroke, else 0."""
    return cv2.threshold(ink, SOLID, 1, cv2.THRESH_BINARY)[1]


def visible(dark: Array) -> Array:
    """255 wherever anything, even faint pencil, stands out from the paper's grain."""
    low, grain = np.searchsorted(levels(dark[::3, ::3]), dark[::3, ::3].size * np.array([0.15, 0.45]))
    return cv2.threshold(dark, float(grain + max(FAINTEST, 4 * (grain - low)) + 6), 255, cv2.THRESH_BINARY)[1]


def runs(mask: Array, rows: int, columns: int) -> Array:
    """The parts of the mask that a block of this size fits into."""
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((rows | 1, columns | 1), np.uint8), borderValue=0)


def erase(ink: Array, printed: Array, thickness: int) -> Array:
    """Clears the `printed` mask from `ink`, but keeps the strokes that come out on its far side."""
    written = cv2.subtract(ink, printed)
    span = thickness + 1 | 1
    diagonal = np.eye(span, dtype=np.uint8)
    bridged = written
    for direction in (np.ones((span, 1), np.uint8), np.ones((1, span), np.uint8), diagonal, diagonal[::-1].copy()):
        bridged = cv2.max(bridged, cv2.morphologyEx(written, cv2.MORPH_CLOSE, direction, borderValue=0))
    return cv2.min(ink, bridged)


def levels(dark: Array) -> Array:
    """For each of the 256 levels, the number of pixels at or below it."""
    return cv2.calcHist([dark], [0], None, [256], [0, 256]).ravel().cumsum(dtype=np.float64)
