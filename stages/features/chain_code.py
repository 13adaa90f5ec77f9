"""Directional chain-code features: how much contour runs each way in each part of a glyph."""

from functools import cache

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.segmentation.glyphs import GLYPH

GRID = 5
COUNT = 4 * GRID * GRID
EDGE, EDGES = 0.42, (0.28, 0.48, 0.68)  # how dark the contour is, or each of several whose steps are averaged
STRAIGHTENING = 0.7  # the slant that is left tells / from 1

# A 2x2 block of pixels, as the bits top-left 1, top-right 2, bottom-left 4 and bottom-right 8,
# fixes the contour step that passes through it. So no contour needs tracing.
_STEPS = np.zeros((4, 256), np.float32)
_STEPS[0, [3, 12]] = 1  # level
_STEPS[1, [5, 10]] = 1  # upright
_STEPS[2, [1, 14, 8, 7]] = 1  # rising
_STEPS[3, [2, 13, 4, 11]] = 1  # falling
_STEPS[2, [6, 9]] = 2, 0
_STEPS[3, [6, 9]] = 0, 2


@cache
def _sampler(grid: int) -> Array:
    """(blocks, grid * grid): blurs a plane of steps and samples it, in one product."""
    pitch = 0.86 * GLYPH / grid
    offsets = np.arange(GLYPH + 1) - GLYPH / 2 - pitch * (np.arange(grid)[:, None] - (grid - 1) / 2)
    blur = np.exp(-0.5 * (offsets / (0.47 * pitch)) ** 2)
    return np.ascontiguousarray(np.kron(blur, blur).T.round(6), np.float32)  # rounding clears slow denormal numbers


def chain_code(glyphs: Array, grid: int = GRID, deslant: bool = False) -> Array:
    """(n, GLYPH, GLYPH) uint8 glyphs give (n, 4 * grid * grid) features.

    `deslant` ones depend less on the slant and on where a stroke's edge falls.
    They suit Latin script; Chinese numerals read worse with them.
    """
    if not len(glyphs):
        return np.zeros((0, 4 * grid * grid), np.float32)
    glyphs, edges = (_straightened(glyphs), EDGES) if deslant else (glyphs, (EDGE,))
    outlines = (_blocks(glyphs, edge) for edge in edges)
    sampled = [np.hstack([cv2.LUT(blocks, steps) @ _sampler(grid) for steps in _STEPS]) for blocks in outlines]
    return np.asarray(np.sqrt(np.mean(sampled, axis=0)))


def _blocks(glyphs: Array, edge: float) -> Array:
    """(n, blocks): each 2x2 block's bits, where ink is what exceeds this share of the glyph's darkest pixel."""
    cut = (glyphs.max(axis=(1, 2), keepdims=True) * edge).astype(np.uint8)
    on = np.zeros((len(glyphs), GLYPH + 2, GLYPH + 2), np.uint8)
    on[:, 1:-1, 1:-1] = glyphs > cut
    pairs = on[:, :, :-1] + 2 * on[:, :, 1:]
    return np.asarray((pairs[:, :-1] + 4 * pairs[:, 1:]).reshape(len(glyphs), -1))


def _straightened(glyphs: Array) -> Array:
    """The glyphs, sheared most of the way to upright."""
    middle = (GLYPH - 1) / 2
    y, x = (np.mgrid[:GLYPH, :GLYPH].reshape(2, -1) - middle).astype(np.float32)
    xy, yy = np.array([x * y, y * y]) @ glyphs.reshape(len(glyphs), -1).T.astype(np.float32)
    shears = STRAIGHTENING * (xy / (yy + 1)).clip(-1, 1)
    return np.array(
        [
            cv2.warpAffine(glyph, np.array([[1, -shear, shear * middle], [0, 1, 0]]), (GLYPH, GLYPH))
            for glyph, shear in zip(glyphs, shears.tolist(), strict=True)
        ]
    )
