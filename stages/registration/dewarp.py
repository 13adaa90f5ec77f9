"""Dewarps curled paper and uneven feed, which no homography can, by local linear regression on tracked corners."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.registration.homography import corners_of, follow

STEP = 32  # pixels between the places at which a bend is worked out
LANDMARKS = 400


class Dewarper:
    """Follows corners of a blank's print onto a scan that already lies roughly on it."""

    def __init__(self, dark: Array) -> None:
        self.dark = dark
        self.landmarks = corners_of(dark, LANDMARKS, max(np.sqrt(dark.size / (1.5 * LANDMARKS)), 8))
        self.places = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in dark.shape[::-1])))
        self.grid = np.dstack(np.meshgrid(*(np.arange(STEP / 2, side + STEP, STEP) for side in dark.shape[::-1])))

    def __call__(self, grey: Array, dark: Array) -> Array:
        """The scan with its print moved onto the blank's: roughly with wide windows, then finely."""
        places = self.places
        for levels, window, reach in ((2, 24, 0.07), (0, 24, 0.04)):
            theirs = dark if places is self.places else cv2.remap(dark, places, None, cv2.INTER_LINEAR)
            points, moved = follow(self.dark, theirs, self.landmarks, levels, window)
            places = places + self._bend(points, moved - points, reach * max(dark.shape))
        return cv2.remap(grey, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    def _bend(self, points: Array, shifts: Array, reach: float) -> Array:
        """(rows, columns, 2) the smooth shift that best explains those of the points."""
        trust = (np.abs(shifts).max(axis=1, initial=0) < reach / 3).astype(np.float32)
        near = _nearness(points, points, reach)
        np.fill_diagonal(near, 0)
        for slack in (6, 3, 1.5):  # a corner that disagrees with its neighbours has been caught by handwriting
            miss = np.linalg.norm(shifts - _local_planes(points, points, shifts, near * trust, reach), axis=1)
            trust = 1 / (1 + (miss / slack) ** 4)
        grid = self.grid.reshape(-1, 2).astype(np.float32)
        bend = _local_planes(grid, points, shifts, _nearness(grid, points, reach) * trust, reach)
        whole = cv2.resize(bend.reshape(self.grid.shape).astype(np.float32), None, fx=STEP, fy=STEP)
        return whole[: self.dark.shape[0], : self.dark.shape[1]]


def _nearness(places: Array, points: Array, reach: float) -> Array:
    distance = (places[:, :1] - points[:, 0]) ** 2 + (places[:, 1:] - points[:, 1]) ** 2
    return np.exp(np.maximum(distance * np.float32(-0.5 / reach**2), -30))


def _local_planes(places: Array, points: Array, values: Array, weights: Array, reach: float) -> Array:
    """At each place, the height of the plane that fits the weighted values. Far from any point it is 0."""
    basis, at = (np.column_stack([np.ones(len(xy)), xy / reach]) for xy in (points, places))
    moments = (weights @ (basis[:, :, None] * basis[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    targets = (weights @ (basis[:, :, None] * values[:, None]).reshape(-1, 6)).reshape(-1, 3, 2)
    prior = 0.02 * at[:, :, None] * at[:, None] + np.diag([0, 0.5, 0.5])  # no shift and no slope
    return np.einsum("ni,nij->nj", at, np.linalg.solve(moments + prior, targets))
