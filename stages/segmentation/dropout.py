"""Form dropout: takes a blank's print off a scan that has been registered to it."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import erase
from samehand.stages.registration.printed import PLAY, above, grow, sample
from samehand.stages.registration.template import Template
from samehand.stages.segmentation.ruling import Ruling


class Dropout:
    """Made once for a template, and called for each scan."""

    def __init__(self, template: Template) -> None:
        printed, dark, height = template.print, template.dark, template.height
        self.print = printed
        self.rulings = [
            Ruling(printed.level, grow(printed.upright, 2, 2) | printed.solid, height, upright=False),
            Ruling(printed.upright, grow(printed.level, 2, 2) | printed.solid, height, upright=True),
        ]
        deep_inside = cv2.erode((template.owner > 0) * np.uint8(255), np.ones((2 * PLAY + 1,) * 2, np.uint8))
        self._written_over = cv2.countNonZero(printed.rest & deep_inside) > height
        cores = above(cv2.addWeighted(dark, 1, grow(dark, 1, 1), -0.8, 0), 0)
        self._on_hints = sample(printed.bare_hints & cores & deep_inside, 2000)

    def __call__(self, dark: Array) -> Array:
        """The scan's darkness without the print. Strokes that cross it, or are much darker than it, stay."""
        ink = dark.copy()
        for ruling in self.rulings:
            ruling.clear(dark, ink)
        if not self._written_over:
            return cv2.subtract(ink, self.print.solid)
        found = np.sort(dark.ravel()[self._on_hints])
        ceiling = 1.2 * float(found[len(found) * 11 // 20]) + 20 if len(found) else 255
        return erase(ink, self.print.solid | cv2.subtract(self.print.hints, above(dark, ceiling)), 2 * PLAY)
