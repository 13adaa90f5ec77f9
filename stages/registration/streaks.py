"""Takes off the lines that dirt on a sheet feeder's glass draws along a whole scan.

They are exactly parallel to the scan's edge however the page lies, and run through its margins, as print does not.
"""

import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.records import Box

SAMPLES = 48  # places along a line at which it is sought
WIDEST = 0.004  # of the page's shorter side
DARKER = 20  # of 255, than the paper on both sides
CLEAR = 0.5  # the share of the samples at which it must have paper on both sides
MOST = 8  # each way. More lines than this are the paper's own ruling
INSET = 0.08  # of a box's shorter side, which keeps its printed edges out
STROKE = 0.75  # of the paper's brightness


class Streaks:
    """Those of one scan. Each is known by its first column or row, and the one after its last."""

    def __init__(self, grey: Array) -> None:
        self.grey, self.down, self.across = grey, _upright(grey), _upright(grey.T)

    def __bool__(self) -> bool:
        return bool(self.down or self.across)

    def cleared(self) -> Array:
        """The scan without them. Each takes the darker of its two sides, so that no stroke which meets it is cut."""
        grey = self.grey.copy()
        for page, streaks in ((grey, self.down), (grey.T, self.across)):
            for start, stop in streaks:
                page[:, start - 1 : stop + 1] = np.minimum(page[:, start - 2], page[:, stop + 1])[:, None]
        return grey

    def touch_ink(self, box: Box) -> bool:
        """Whether one has ink beside it within this box of the scan, and so may hide a part of it."""
        (x, y, width, height), inset = box, round(INSET * min(box[2:]))
        columns, rows = (max(x + inset, 0), x + width - inset), (max(y + inset, 0), y + height - inset)
        for page, streaks, (left, right), along in (
            (self.grey, self.down, columns, rows),
            (self.grey.T, self.across, rows, columns),
        ):
            for start, stop in streaks:
                sides = page[slice(*along), [start - 2, stop + 1]]
                if left < start < right and sides.size and sides.min() < STROKE * np.median(sides):
                    return True
        return False


def _upright(grey: Array) -> list[tuple[int, int]]:
    reach = max(round(WIDEST * min(grey.shape)), 3)
    rows = grey[np.linspace(0, len(grey) - 1, SAMPLES).astype(int)].astype(np.int16)
    middle = rows[:, reach:-reach]
    thin = np.minimum(rows[:, : -2 * reach], rows[:, 2 * reach :]) - middle > DARKER
    dark = rows[:, ::8].max(axis=1, keepdims=True) - middle > DARKER
    through = (dark | (middle < DARKER)).all(axis=0) & (thin.mean(axis=0) > CLEAR)
    edges = (np.flatnonzero(np.diff(through, prepend=False, append=False)) + reach).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True)) if len(edges) <= 2 * MOST else []
