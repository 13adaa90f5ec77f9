"""Over-segmentation, for a model without a network: stacks of blobs are cut where thin, and joined with neighbours.

Every way of cutting and joining stays in the lattice. The singlet stage gives each its odds.
"""

import math
from collections.abc import Iterator
from itertools import accumulate

import cv2
import numpy as np

from samehand.stages.arrays import Array, concatenate
from samehand.stages.records import Candidates, Lattice
from samehand.stages.segmentation.glyphs import TRACE, cut_out

# Lengths are in strip heights, of which a capital takes about 0.6.
NARROWEST = 0.13  # piece that a cut may leave
UNCUT = 0.4  # narrower stacks are never cut
WIDEST = 1.25  # character of several pieces
WIDEST_ALONE = 5  # character with a field to itself
WIDEST_GAP = 0.3  # inside a character
ROOM = 0.4  # beside a character; more makes no difference
COVERED = 0.75  # the share of a blob's width that another must span to take it into its stack
MOST_PIECES = 10
LIGHTEST = 130  # of 255: a stroke this dark is brought to full strength
DIRT = 0.004  # the area of a speck, in squared strip heights
DIRT_SPREAD = 0.06  # and the same for its standard deviation, since a fine pen's strokes have little area
SLIVER = 3.5  # specks: among digits, an upright hairline of this bulk is dropped if it scores badly
ATTACHED = 2  # nats against a piece being dirt, if it was cut from something


class Cutter:
    """The lattice of cuts and joins."""

    height = 48

    def propose(self, strips: list[Array], numeric: list[bool]) -> Candidates:
        """The lattice of the strips, which are fields 0, 1, ..."""
        return concatenate([_candidates(strip, field, numeric[field]) for field, strip in enumerate(strips)])


def _candidates(ink: Array, field: int, numeric: bool) -> Candidates:
    height = len(ink)
    _, blobs = cv2.connectedComponents((ink > TRACE).view(np.uint8))
    y, x = np.nonzero(blobs)
    blob = blobs[y, x] - 1
    upright = x + _slant(x, y, blob) * (y - height / 2)
    stack = _stacks(*_extents(blob, upright))[blob]
    piece = _cut(stack, upright, height)
    left, right = _extents(piece, upright / height)
    parent = np.zeros(len(left), int)
    parent[piece] = stack

    table = np.array(list(_joins(left.tolist(), right.tolist(), parent.tolist())), np.float32).reshape(-1, 9)
    first, stop = table[:, :2].T.astype(int)
    pieces = np.full(ink.shape, -1, np.int32)
    pieces[y, x] = piece
    glyphs, centres, geometry = cut_out(evened(ink), pieces, first, stop)
    bulk = np.maximum(geometry[:, 3] ** 2 / DIRT, (geometry[:, :2].max(axis=1) / DIRT_SPREAD) ** 2)
    sliver = numeric & (geometry[:, 1] > np.maximum(DIRT_SPREAD, 3 * geometry[:, 0]))  # never a dot, comma or dash
    skip = np.where(
        stop - first == 1,
        (3 * (np.where(sliver, SLIVER, 1) - bulk)).clip(-25, 0) - ATTACHED * table[:, 7:].max(axis=1),
        -np.inf,
    )
    lattice = Lattice(np.full(len(first), field), first, stop, np.zeros(len(first)), skip)
    return Candidates(
        lattice, glyphs, centres, np.hstack([geometry, table[:, 2:]]), np.zeros((len(first), 0), np.float32)
    )


def evened(ink: Array) -> Array:
    """The ink with its light strokes as dark as its heavy ones, so that features do not miss them."""
    return cv2.divide(ink, np.maximum(cv2.dilate(ink, np.ones((5, 5), np.uint8)), LIGHTEST), scale=255)


def _joins(left: list[float], right: list[float], parent: list[int]) -> Iterator[tuple[float, ...]]:
    """Each run of pieces that may be a character: its start, its stop, and what the segment scorer is told of it.

    That is its width, its widest gap, the room before and after it, whether it has several stacks, and
    whether it was cut from its left and its right neighbour. A flat character such as 二 fills a strip
    of its own far beyond WIDEST, so a field that is not too long is also offered whole.
    """
    count = len(left)
    reach = [*accumulate(right, max, initial=-math.inf)]
    onset = [*accumulate(reversed(left), min, initial=math.inf)][::-1]
    for start in range(count):
        low, high, gap = left[start], right[start], 0.0
        for stop in range(start + 1, count + 1):
            gap = max(gap, left[stop - 1] - high)
            low, high = min(low, left[stop - 1]), max(high, right[stop - 1])
            fits = stop - start == 1 or (stop - start <= MOST_PIECES and high - low <= WIDEST and gap <= WIDEST_GAP)
            if fits or (stop == count and start == 0 and high - low <= WIDEST_ALONE):
                own = set(parent[start:stop])
                rooms = min(low - reach[start], ROOM), min(onset[stop] - high, ROOM)
                severed = (
                    not own.isdisjoint(near) for near in (parent[max(start - 3, 0) : start], parent[stop : stop + 3])
                )
                yield start, stop, high - low, gap, *rooms, len(own) > 1, *severed
            elif start:
                break


def _extents(group: Array, columns: Array) -> tuple[Array, Array]:
    """The least and the greatest column of each group of pixels."""
    count = group.max(initial=-1) + 1
    left, right = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(left, group, columns)
    np.maximum.at(right, group, columns)
    return left, right


def _stacks(left: Array, right: Array) -> Array:
    """Each blob's stack. A blob that lies above, below or within a wider one belongs with it, as in i and 三."""
    stack = np.arange(len(left))
    hosts: list[int] = []
    for blob in np.argsort(left - right, kind="stable").tolist():
        shared = np.minimum(right[hosts], right[blob]) - np.maximum(left[hosts], left[blob]) + 1
        if shared.max(initial=0) >= COVERED * (right[blob] - left[blob] + 1):
            stack[blob] = hosts[shared.argmax()]
        else:
            hosts.append(blob)
    return stack


def _slant(x: Array, y: Array, blob: Array) -> float:
    """How far the writing leans right for each pixel it rises. Flat strokes have no say."""
    size = np.bincount(blob).clip(1)
    dx, dy = (v - (np.bincount(blob, v) / size)[blob] for v in (x, y))
    dy = dy * (np.bincount(blob, dx * dx) < 3 * np.bincount(blob, dy * dy))[blob]
    return float(np.clip(-(dx @ dy) / (dy @ dy + 1), -0.5, 0.9))


def _cut(stack: Array, upright: Array, height: int) -> Array:
    """Each pixel's piece, numbered from left to right."""
    piece = np.zeros(len(stack), int)
    made = 0
    order = np.argsort(stack, kind="stable")
    for pixels in np.split(order, np.flatnonzero(np.diff(stack[order])) + 1) if len(stack) else []:
        columns = (upright[pixels] - upright[pixels].min()).astype(int)
        cuts = _thin_places(np.bincount(columns), height)
        piece[pixels] = made + np.searchsorted(cuts, columns)
        made += len(cuts) + 1
    _, piece = np.unique(piece, return_inverse=True)
    return np.argsort(np.argsort(np.bincount(piece, upright) / np.bincount(piece)))[piece]


def _thin_places(thickness: Array, height: int) -> list[int]:
    """The columns at which to cut a stack, thinnest first and never close together."""
    room = round(NARROWEST * height)
    cuts: list[int] = []
    if len(thickness) > UNCUT * height:
        smooth = np.convolve(thickness, [1, 2, 3, 2, 1], "same")
        dips = 1 + np.flatnonzero((smooth[1:-1] <= smooth[:-2]) & (smooth[1:-1] <= smooth[2:]))
        for column in dips[np.argsort(smooth[dips], kind="stable")].tolist():
            if all(abs(column - other) >= room for other in (0, len(thickness), *cuts)):
                cuts.append(column)
    return sorted(cuts)
