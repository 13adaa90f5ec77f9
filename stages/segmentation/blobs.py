"""The connected components of ink on a registered scan, and the fields that they belong to."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.registration.printed import above, grow
from samehand.stages.registration.template import RegisteredPage

FAIR_PART = 0.2  # of a blob: a field that holds this much of it gets all of it
DISTINCT = 9  # of 255: how far above the paper's grain a blob must rise somewhere
LARGE = 0.25  # box heights: a smaller blob is no character
Window = tuple[slice, slice]


class Blobs:
    """Only pixels clear of the print are counted, so that leftovers which hug it belong to nobody."""

    def __init__(self, page: RegisteredPage, ink: Array) -> None:
        """`ink` is the page's darkness after dropout."""
        template, self.ink = page.template, ink
        strokes = self.ink > page.grain
        count, self._labels = cv2.connectedComponents(strokes.view(np.uint8))
        everywhere = np.flatnonzero(strokes)
        labels = self._labels.ravel()[everywhere]
        clear = template.print.near.ravel()[everywhere] == 0
        pixels, blob = everywhere[clear], labels[clear]
        size = np.bincount(blob, minlength=count)
        distinct = np.bincount(blob[self.ink.ravel()[pixels] > page.grain + DISTINCT], minlength=count) >= 2
        y, x = np.divmod(pixels.astype(np.int32), np.int32(strokes.shape[1]))
        self.extent = left, top, right, bottom = _extents(blob, count, x, y, x, y)
        self.large = distinct & (np.maximum(right - left, bottom - top) > LARGE * template.height)
        self.large &= size > 0.6 * template.height

        pairs, shares = _runs_counted(template.owner.ravel()[pixels] * np.int64(count) + blob)
        owners, blobs = np.divmod(pairs, count)
        kept = (shares >= FAIR_PART * size[blobs]) & (owners > 0) & distinct[blobs]
        self.fields, self.blobs = owners[kept] - 1, blobs[kept]  # pairs, sorted by field
        self._count = len(template.fields)
        claims = np.bincount(self.blobs, minlength=count)
        self.shared = claims > 1
        self._loose = self.extent[:, self.large & (claims == 0) & (bottom - top > LARGE * template.height)]
        self._tangled = self.any(self.shared)

        owner_of = np.zeros(count, np.uint16)
        owner_of[self.blobs] = self.fields + 1
        self._owner = np.zeros(strokes.shape, np.uint16)
        self._owner.ravel()[everywhere] = owner_of[labels]
        self._owner = grow(self._owner, 1, 1)

    def any(self, which: Array) -> Array:
        """(fields,) whether each has one of the blobs that this (blobs,) mask picks."""
        return np.bincount(self.fields[which[self.blobs]], minlength=self._count) > 0

    def field_extents(self) -> Array:
        """(4, fields) the left, top, right and bottom of each one's blobs."""
        return _extents(self.fields, self._count, *self.extent[:, self.blobs])

    def mask(self, blob: int) -> Array:
        """255 on the core of one blob's strokes, within its extent."""
        left, top, right, bottom = self.extent[:, blob]
        window = np.s_[top : bottom + 1, left : right + 1]
        ink = self.ink[window] * (self._labels[window] == blob)
        return above(ink, 0.35 * float(ink.max()))

    def writing(self, index: int, window: Window) -> Array:
        """One field's ink within the window."""
        if not self._tangled[index]:
            return self.ink[window] & cv2.compare(self._owner[window], index + 1, cv2.CMP_EQ)
        own = np.zeros(len(self.shared), np.uint8)
        own[self.blobs[self.fields == index]] = 255
        return self.ink[window] & grow(own.take(self._labels[window]), 1, 1)

    def loose_within(self, places: Array) -> Array:
        """For each of (n, 4) rectangles, whether writing that belongs to no field reaches into it."""
        left, top, right, bottom = places.T[:, :, None]
        x0, y0, x1, y1 = self._loose
        return np.asarray(((x1 > left) & (x0 < right) & (y1 > top) & (y0 < bottom)).any(axis=1))


def _extents(groups: Array, count: int, *sides: Array) -> Array:
    """(4, count) each group's least left and top, and its greatest right and bottom."""
    extent = np.array([[1 << 20], [1 << 20], [0], [0]], np.int32).repeat(count, axis=1)
    for row, reduce, values in zip(extent, (np.minimum, np.minimum, np.maximum, np.maximum), sides, strict=True):
        reduce.at(row, groups, values)
    return extent


def _runs_counted(keys: Array) -> tuple[Array, Array]:
    """The different keys and their counts. Most neighbours are equal, so only the runs are sorted."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    different, which = np.unique(keys[starts], return_inverse=True)
    return different, np.bincount(which, np.diff(starts, append=len(keys)))
