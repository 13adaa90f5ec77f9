"""Cuts character candidates out of a strip, at one size, by moment normalisation."""

import cv2
import numpy as np

from samehand.stages.arrays import Array

GLYPH = 32
SPREAD = 7.4  # the standard deviation of a glyph's ink along its longer axis, in glyph pixels
EVENING = 0.55  # how far the shorter axis is stretched toward the longer, from 0 to 1
TRACE = 70  # of 255: fainter pixels belong to no piece
BATCH = 512  # OpenCV remaps fewer than 32,768 rows at a time


def cut_out(ink: Array, pieces: Array, first: Array, stop: Array) -> tuple[Array, Array, Array]:
    """The glyphs (n, GLYPH, GLYPH) made of pieces `first` to `stop - 1`, their columns, and their geometry (n, 4).

    `pieces` gives each pixel's piece, or -1. Geometry is in strip heights: the ink's spread across
    and down, the height of its centre, and the square root of its area.
    """
    pixels = np.flatnonzero(pieces >= 0)
    y, x = np.divmod(pixels.astype(np.uint32), np.uint32(ink.shape[1]))
    weight = ink.take(pixels) / 255
    terms = (weight, weight * x, weight * y, weight * x * x, weight * y * y)
    owners = pieces.take(pixels).astype(np.intp) + 1
    totals = np.stack([np.bincount(owners, term, stop.max(initial=0) + 1) for term in terms], axis=1).cumsum(axis=0)
    sums = totals[stop] - totals[first]
    mass = sums[:, :1] + 1e-6
    centre = sums[:, 1:3] / mass
    spread = np.sqrt((sums[:, 3:] / mass - centre**2).clip(0) + 0.1)
    geometry = np.hstack([spread, centre[:, 1:], np.sqrt(mass)]) / len(ink)

    # The shorter axis is stretched only part of the way, so that a 1 stays narrow and a dot small.
    longer = spread.max(axis=1, keepdims=True).clip(0.06 * len(ink))
    step = longer * (spread / longer) ** EVENING / SPREAD
    grid = (centre[..., None] + step[..., None] * (np.arange(GLYPH) - (GLYPH - 1) / 2)).astype(np.float32)
    numbers = pieces.astype(np.int16)
    owner = np.where(numbers >= 0, numbers, cv2.dilate(numbers, np.ones((3, 3), np.uint8)))  # strokes keep their halo
    first, stop = first.astype(np.int16)[:, None, None], stop.astype(np.int16)[:, None, None]
    glyphs = np.empty((len(grid), GLYPH, GLYPH), np.uint8)
    for at in range(0, len(grid), BATCH):
        rows = slice(at, at + BATCH)
        across = np.repeat(grid[rows, 0], GLYPH, axis=0)
        down = np.repeat(grid[rows, 1].ravel(), GLYPH).reshape(across.shape)
        whose = cv2.remap(owner, across, down, cv2.INTER_NEAREST).reshape(-1, GLYPH, GLYPH)
        own = (whose >= first[rows]) & (whose < stop[rows])
        glyphs[rows] = cv2.remap(ink, across, down, cv2.INTER_LINEAR).reshape(own.shape) * own
    return glyphs, centre[:, 0], geometry.astype(np.float32)
