"""Takes printed lines off a scan, but leaves them where a stroke crosses them or lies along them."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.registration.printed import PLAY

OPAQUE = 170  # of 255: under a lighter line, ink can be told by its darkness
PLAIN = 0.25  # the share of a piece, where it is thinnest, that is taken to be free of writing
UNEVEN = 0.99  # the share of bare line whose swelling is put down to the scan
EXCESS = 0.55  # pixels of ink by which a line must be thicker than usual to hold a stroke


class Ruling:
    """The lines of a blank that run one way, cut into pieces of one length.

    A scan's pixels around them are gathered into arrays of (across, pieces, along), so the work
    grows with the length of the lines and not with the page.
    """

    def __init__(self, lines: Array, other_print: Array, height: int, upright: bool) -> None:
        """Both images are masks. Lines more than a third of `height` across are left to the caller."""
        index = np.arange(lines.size).reshape(lines.shape)
        if upright:
            lines, index = np.ascontiguousarray(lines.T), index.T
        x, centre, half = _pieces(lines, height if upright else 2 * height, height / 3)
        reach = int(half.max(initial=0)) + PLAY + 1
        offsets = np.arange(-reach, reach + 1)[:, None, None]
        self.places = index[(centre + offsets).clip(0, len(lines) - 1), x]
        self.expected = np.abs(offsets[..., 0]) <= half
        self.near = np.abs(offsets[..., 0]) <= half + PLAY
        other = other_print.ravel()[self.places] > 0
        self.counted = (self.near[..., None] & ~other) * np.uint8(255)
        self.junction = other[reach]

    def clear(self, dark: Array, ink: Array) -> None:
        """Lightens `ink`, a copy of `dark`, wherever the darkness is a line's own."""
        if not self.places.size:
            return
        band = dark.ravel().take(self.places)
        profile = self._profile(band)
        peak = profile.max(axis=0)
        core = (profile > peak // 2) | (self.expected & (peak < OPAQUE // 2))
        rows = _widened(core * np.uint8(255))
        beyond = np.maximum(band, profile[..., None]) - profile[..., None]
        beside = beyond & self.counted & ~rows[..., None]
        pen = beside.max(axis=0).max(axis=1)  # the darkness of any writing by the line
        pen = np.maximum(pen, np.maximum(np.roll(pen, 1), np.roll(pen, -1)))[:, None]

        # A stroke makes the line thicker. Unless it is seen to join there, it must beat the line's own unevenness.
        excess = (band & self.counted & rows[..., None]).sum(axis=0, dtype=np.int16)
        excess -= (profile & rows).sum(axis=0, dtype=np.int16)[:, None]
        joins = (beside & _widened(rows)[..., None]).max(axis=0) > EXCESS * pen
        bare = np.sort(excess[pen[:, 0] < 0.6 * peak].ravel()[::3])
        uneven = bare[int(UNEVEN * len(bare))] if len(bare) else 0
        least = np.maximum(EXCESS * pen, 0.45 * peak[:, None])
        stroke = np.where(joins, excess > EXCESS * pen, excess > np.maximum(least, uneven)) & ~self.junction

        under = np.where(peak < OPAQUE, profile, 0).astype(np.uint8)[..., None]
        on_line = np.minimum(np.maximum(band, under) - under, pen) * stroke
        written = (on_line & rows[..., None]) | (beyond & ~rows[..., None])
        changed = np.flatnonzero(band > written)
        places = self.places.ravel()[changed]
        ink.ravel()[places] = np.minimum(ink.ravel()[places], written.ravel()[changed])

    def _profile(self, band: Array) -> Array:
        """(across, pieces) each piece of line as this scan shows it, from where it is thinnest."""
        thickness = (band & self.counted).sum(axis=0, dtype=np.int16)
        ranked = np.sort(np.where(self.junction, np.int16(30000), thickness), axis=1)
        usual = ranked[np.arange(len(ranked)), (PLAIN * (~self.junction).sum(axis=1)).astype(int), None]
        plain = ((thickness <= usual) & ~self.junction) * np.uint8(255)
        total = (band & plain).sum(axis=2, dtype=np.uint16)
        return (total // np.maximum(np.count_nonzero(plain, axis=1), 1) * self.near).astype(np.uint8)


def _widened(rows: Array) -> Array:
    return cv2.dilate(rows, np.ones((3, 1), np.uint8))


def _pieces(lines: Array, length: int, thickest: float) -> tuple[Array, Array, Array]:
    """The columns (pieces, length) and centre rows of each piece of the level lines, and its half thickness."""
    padded = np.pad(lines > 0, ((1, 1), (0, 0)))
    x, top = np.nonzero((padded[1:] & ~padded[:-1]).T)
    bottom = np.nonzero((padded[:-1] & ~padded[1:]).T)[1]
    line = cv2.connectedComponents(lines)[1][top, x]
    order = np.argsort(line, kind="stable")
    order = order[(bottom - top)[order] <= thickest]
    picks = [
        own[np.linspace(0, len(own) - 1, -(-len(own) // length) * length).round().astype(int)]
        for own in np.split(order, np.flatnonzero(np.diff(line[order])) + 1)
        if len(own)
    ]
    chosen = np.concatenate([np.zeros(0, int), *picks]).reshape(-1, length)
    half = np.sort((bottom - top)[chosen], axis=1)[:, length // 2] / 2
    centres = np.sort(((top + bottom - 1) // 2)[chosen], axis=1)[:, length // 2, None]
    return x[chosen], centres, half
