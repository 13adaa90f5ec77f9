"""Clears boxes that are shaded with a screen of dots, or whose tint the scanner has dithered."""

import cv2
import numpy as np

from samehand.stages.arrays import Array

PROBES = 100  # pixels that show whether a box is speckled
SPECKLED = 0.55  # the share of them that are darker than paper, which writing alone never reaches
DOTTED = 0.1  # or the share that are lone dots
DENSEST = 150  # of 255: anything darker all over is a scribble or a fill


class Screens:
    """Knows where the boxes are that may be shaded."""

    def __init__(self, places: list[list[int]], columns: int) -> None:
        """Each place is a left, top, right and bottom in images with so many columns."""
        self.places = places
        left, top, right, bottom = np.array(places, int).reshape(-1, 4).T[:, :, None]
        down, across = np.random.default_rng(0).uniform(0.15, 0.85, (2, PROBES))
        probes = (top + down * (bottom - top)).astype(int) * columns + (left + across * (right - left)).astype(int)
        self.probes = probes + np.array([0, -2, 2, -2 * columns, 2 * columns])[:, None, None]

    def clear(self, dark: Array, grain: float) -> None:
        """Leaves only the strokes in each speckled box of `dark`."""
        found = dark.ravel().take(self.probes)
        middle, dots = found[0], found[0] > found[1:].max(axis=0) + np.int16(60)
        speckled = ((middle > grain).mean(axis=1) > SPECKLED) | (dots.mean(axis=1) > DOTTED)
        for index in np.flatnonzero(speckled):
            x0, y0, x1, y1 = self.places[index]
            _keep_strokes(dark[y0:y1, x0:x1])


def _keep_strokes(box: Array) -> None:
    smooth = cv2.GaussianBlur(box, (0, 0), 1)
    low, usual = np.percentile(smooth, [10, 40])
    screen = usual + 3 * (usual - low) + 12
    if screen < DENSEST:
        peak = float(np.percentile(smooth, 99.5))
        strokes = smooth > max(screen, usual + 0.35 * (peak - usual))
        box[:] = cv2.convertScaleAbs(cv2.subtract(box, float(usual)), alpha=255 / (255 - usual)) * strokes
