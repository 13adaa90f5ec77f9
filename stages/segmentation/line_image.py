"""The picture of one line of writing that the word network reads: its size, its proportions and its contrast."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import FAINTEST, levels

HEIGHT = 32  # rows
SPREAD = 4.0  # the ink's mean distance from the middle row. Capitals are then about 16 rows tall
PITCH = 12.0  # columns for each character, toward which wide and narrow writing are drawn
STRIDE = 4  # columns for each of the network's frames
EDGE = 4  # columns of -1 that tell the network where a line ends


def widening(pitch: float) -> float:
    """How much more to scale a line across than down. `pitch` is its width for each character, in spreads."""
    return float(np.clip((PITCH / (pitch * SPREAD)) ** 0.65, 0.7, 1.5))


def with_full_contrast(dark: Array, most: float = np.inf) -> Array:
    """uint8 darkness, with the paper at 0 and the strokes' cores at 255. The cores are at `most` so many pixels."""
    paper, core = np.searchsorted(levels(dark), [0.4 * dark.size, dark.size - min(0.008 * dark.size, most)]).tolist()
    return cv2.convertScaleAbs(cv2.subtract(dark, paper), alpha=255 / max(core - paper, FAINTEST))


def network_input(lines: list[Array]) -> Array:
    """Lines, each a whole number of frames wide, end to end between their edges: (1, 1, HEIGHT, columns) float32."""
    edge = np.full((HEIGHT, EDGE), -255, np.int16)
    return np.hstack([part for line in lines for part in (edge, line, edge)])[None, None] * np.float32(1 / 255)
