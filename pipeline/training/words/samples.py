"""Turns clean writing into what the word network meets: one line, as the line finder would cut it from real paper."""

import cv2
import numpy as np

from samehand.pipeline.synthesis.paper import penned, ruling, scanned, soiled, warped
from samehand.pipeline.synthesis.words import Writing
from samehand.stages.arrays import Array
from samehand.stages.segmentation.line_image import HEIGHT, SPREAD, STRIDE, widening, with_full_contrast

FINE = 1.5  # lines are drawn this many times too large, then reduced


def line_sample(writing: Writing, other: Writing, rng: np.random.Generator, clean: bool = False) -> Array:
    """(HEIGHT, columns) uint8. `other` lends its ink to the rows above and below, and to the back of the sheet.

    A `clean` line is on good paper, and well scanned.
    """
    unit = FINE * SPREAD * np.exp(rng.normal(0, 0.11))
    scale = unit / writing.spread * np.array([widening(writing.pitch) * np.exp(rng.normal(0, 0.12)), 1])
    scale[0] = max(scale[0], FINE * STRIDE * 1.5 * len(writing.text) / writing.ink.shape[1])  # CTC needs the frames
    width, (before, after) = writing.ink.shape[1] * scale[0], rng.uniform(1, 3.6, 2) * unit
    columns = STRIDE * int(np.ceil((before + width + after) / FINE / STRIDE))
    shape = (round(FINE * HEIGHT), round(FINE * columns))
    middle, slope = shape[0] / 2 + rng.normal(0, 0.27) * unit, rng.normal(0, min(0.04, 0.5 * unit / width))
    ink = warped(writing, scale, np.array([before, middle - slope * width / 2]), shape, slope, rng)
    if not writing.text:
        ink[:] = 0
    if rng.random() < 0.25:
        size = unit / other.spread * rng.uniform(0.7, 1.1)
        corner = np.array([rng.uniform(-4, 4) * unit, middle + rng.choice([-1, 1]) * rng.uniform(4.3, 6.5) * unit])
        ink = np.maximum(ink, warped(other, np.array([size, size]), corner, shape, rng.normal(0, 0.005), rng))
    if rng.random() < (0.4 if writing.real else 0.85):
        ink = penned(ink, unit, rng)
    if rng.random() < 0.05:
        corner = np.array([0, rng.uniform(0, shape[0])])
        ink += warped(other, np.full(2, unit / other.spread), corner, shape, 0, rng)[:, ::-1] * rng.uniform(0.06, 0.28)
    if rng.random() < (0.75 if writing.cells else 0.6 if len(writing.text) < 4 else 0.38):
        walls = writing.cells and before + scale[0] * (writing.cells[0] + writing.cells[1] * np.arange(-2, 44))
        box = np.array([before, middle - 2 * unit, before + width, middle + 2 * unit])
        lines = ruling(shape, box, unit, walls, rng)
        ink = ink * (lines < 0.05) if rng.random() < 0.08 else np.maximum(ink, lines)  # taken out, or left in
    if clean or rng.random() < (0.65 if writing.real else 0.15):
        small = cv2.resize(ink, (columns, HEIGHT), interpolation=cv2.INTER_AREA)
        return with_full_contrast(cv2.convertScaleAbs(small, alpha=170))
    return with_full_contrast(scanned(soiled(ink, unit, rng), unit, (HEIGHT, columns), rng))
