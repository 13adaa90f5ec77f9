"""Sorts a field's blobs of ink by the lines of writing that were found in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import solid, stretch

REACH = 3.0  # spreads above and below a line's middle that belong to it
GAP = 7.0  # spreads: the widest gap across which a line is carried on


@dataclass(frozen=True)
class Band:
    """Where a line lies, in the crop's pixels."""

    x: Array  # ascending
    middle: Array  # at each x
    spread: float

    def holds(self, x: Array, y: Array, margin: float) -> Array:
        """Whether each point is on the line, or within `margin` spreads of either end."""
        along = (x > self.x[0] - margin * self.spread) & (x < self.x[-1] + margin * self.spread)
        return along & (np.abs(y - np.interp(x, self.x, self.middle)) < REACH * self.spread)


def extended(band: Band, blobs: Array) -> Band:
    """The line, carried on at both ends through any letters that stand level with it. `blobs` are component stats.

    Letters that touch the crop's edge can look like another row's, and so get no votes.
    """
    x, y, width, height, _ = blobs.T / band.spread
    level = np.abs(y + height / 2 - np.interp(x * band.spread, band.x, band.middle) / band.spread) < 1.3
    letters = level & (height > 2) & (height < 7) & (width > 1) & (width < 4 * height)
    spans, (left, right) = sorted(zip(x[letters], (x + width)[letters], strict=True)), band.x[[0, -1]] / band.spread
    for start, stop in spans:
        right = max(right, stop - 1) if start < right + GAP else right
    for start, stop in reversed(spans):
        left = min(left, start + 1) if stop > left - GAP else left
    along = np.array([left * band.spread, *band.x, right * band.spread])
    return Band(along, np.pad(band.middle, 1, "edge"), band.spread)


def without_surroundings(ink: Array, bands: list[Band]) -> Array:
    """A lone image's ink without the borders and other rows, which reach its edge and lie mostly off the lines."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 40).view(np.uint8))
    _, _, width, height, _ = stats.T
    if bands:
        foreign = ~_inner(stats, ink.shape, 3) & (_share_on(bands, labels, count, 0.8) < 0.5)
    else:
        foreign = (height > 0.85 * len(ink)) | (width > 0.85 * ink.shape[1])
    foreign[0] = False
    if not foreign.any():
        return ink
    kept = ink * (1 - cv2.dilate(foreign[labels].view(np.uint8), np.ones((3, 3), np.uint8)))
    return stretch(kept) if bands else kept


def leaves_out_writing(ink: Array, bands: list[Band]) -> bool:
    """Whether a blob of a letter's size lies clear of the crop's edges, and on none of the lines."""
    if not bands:
        return False
    count, labels, stats, _ = cv2.connectedComponentsWithStats(solid(ink))
    spread = min(band.spread for band in bands)
    large = _inner(stats, ink.shape, 1) & (stats[:, 3] > 2 * spread) & (stats[:, 2] > 1.2 * spread)
    return bool((large & (_share_on(bands, labels, count, 2.6) == 0))[1:].any())


def _inner(stats: Array, shape: tuple[int, ...], clearance: int) -> Array:
    x, y, width, height, _ = stats.T
    return np.minimum.reduce([x, y, shape[1] - x - width, shape[0] - y - height]) > clearance


def _share_on(bands: list[Band], labels: Array, count: int, margin: float) -> Array:
    y, x = np.nonzero(labels)
    on = np.logical_or.reduce([band.holds(x, y, margin) for band in bands])
    return np.bincount(labels[y, x], on, count) / np.bincount(labels[y, x], minlength=count).clip(1)
