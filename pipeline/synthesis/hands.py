"""Single characters grouped by writer: the raw material of composed fields."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.pipeline.synthesis.pen import SyntheticWriter
from samehand.stages.arrays import Array

SHORT = "acemnorsuvwxz"  # small letters with neither ascender nor descender


@dataclass(frozen=True)
class Hand:
    """Everything one writer wrote."""

    writer: str
    images: Array  # (n, rows, columns) uint8, ink high
    labels: Array  # (n,)
    capital: float  # the height of this writer's digits and capitals, in pixels
    pen: float  # stroke width as a share of `capital`

    @property
    def blurred(self) -> bool:
        """The characters are stored so small that their loops have all but closed."""
        return self.capital < 15


def make_hand(writer: str, images: Array, labels: Array) -> Hand:
    """Measures the writer's size and pen from their characters."""
    sample = np.unique(np.linspace(0, len(images) - 1, 40).astype(int))
    heights, pens = [], []
    for image, label in zip(images[sample], labels[sample], strict=True):
        level = image.astype(np.float32) / max(int(image.max()), 1)
        _, _, width, height = cv2.boundingRect((level > 0.35).astype(np.uint8))
        heights.append(max(height, 0.7 * width) / (0.65 if label in SHORT else 1))
        outline = np.hypot(*np.gradient(level)).sum()
        pens.append(2 * level.sum() / max(outline, 1))
    capital = max(float(np.median(heights)), 4)
    return Hand(writer, images, labels, capital, min(0.8 * float(np.median(pens)) / capital, 0.16))


def synthetic_hand(
    writer: str, characters: str, rng: np.random.Generator, quirk: float = 0.55, haste: float = 0
) -> Hand:
    """A made-up writer who has written each of `characters`."""
    pen = SyntheticWriter(rng, quirk, haste)
    return make_hand(writer, np.array([pen.draw(c) for c in characters]), np.array(list(characters)))
