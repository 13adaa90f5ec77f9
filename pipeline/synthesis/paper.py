"""What lies round and under words on real paper, and what a scanner or a phone makes of it.

Pictures here are float32 darkness, with the writing at about 1. `unit` is the writing's spread in pixels.
"""

import cv2
import numpy as np

from samehand.pipeline.synthesis.wear import clouds
from samehand.pipeline.synthesis.words import Writing
from samehand.stages.arrays import Array


def warped(
    writing: Writing, scale: Array, corner: Array, shape: tuple[int, int], slope: float, rng: np.random.Generator
) -> Array:
    """The writing with an elastic distortion, scaled by (across, down), with its middle's left end at `corner`."""
    unit = writing.spread * scale[1]
    x, y = np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)[:, None]
    amount, grain = rng.uniform(0.03, 0.2) * unit, rng.uniform(1.6, 3.2) * unit
    down = y - np.float32(corner[1]) - np.float32(slope) * (x - np.float32(corner[0]))
    down += clouds(shape, grain, amount, 0, rng) + clouds((1, shape[1]), 14 * unit, rng.uniform(0, 0.22) * unit, 0, rng)
    slant = 0 if writing.cells else writing.slant * rng.uniform(0.3, 1.2) + rng.normal(0, 0.13)
    across = x - np.float32(corner[0]) + clouds(shape, grain, amount, 0, rng) + np.float32(slant) * down
    if not writing.cells:
        across += clouds((1, shape[1]), 5 * unit, rng.uniform(0, 0.4) * unit, 0, rng)
    down *= 1 + np.float32(rng.normal(0, 0.04) / unit) * np.abs(down).clip(0, 3 * unit)  # longer or shorter loops
    ink = cv2.GaussianBlur(writing.ink, (0, 0), 0.4 / scale[1]) if scale[1] < 0.7 else writing.ink
    rows = down / np.float32(scale[1]) + np.float32(writing.middle)
    return cv2.remap(ink, across / np.float32(scale[0]), rows, cv2.INTER_LINEAR) * np.float32(1 / 255)


def penned(ink: Array, unit: float, rng: np.random.Generator) -> Array:
    """The same strokes by a finer or a broader pen, under uneven pressure."""
    chance = rng.random()
    if chance < 0.3:
        ink = np.minimum(cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.08, 0.19) * unit) * rng.uniform(1.5, 3), 1)
    elif chance < 0.55:
        ink = ink ** np.float32(rng.uniform(1.3, 2.5))
    if rng.random() < 0.4:
        ink = ink * clouds(ink.shape, rng.uniform(0.4, 4) * unit, rng.uniform(0.08, 0.28), 0.85, rng).clip(0.15, 1.1)
    return ink


def ruling(shape: tuple[int, int], box: Array, unit: float, walls: Array | None, rng: np.random.Generator) -> Array:
    """Printed lines round writing that fills `box` (left, top, right, bottom): a rule, a cell, a comb or a grid."""
    rows, columns = shape
    layer, tilt, width = np.zeros(shape, np.uint8), rng.normal(0, 0.012), max(round(rng.uniform(0.05, 0.35) * unit), 1)
    left, top, right, bottom = box + np.array([-1, -1, 1, 1]) * unit * (
        rng.exponential(1.2, 4) + np.array([0.3, 0, 0.3, -0.3])
    )

    def level(y: float) -> Array:
        return np.array([[0, y - tilt * columns / 2], [columns, y + tilt * columns / 2]])

    def upright(x: float, start: float = 0, stop: float = rows) -> Array:
        return np.array([[x + tilt * 40, start], [x - tilt * 40, stop]])

    chance = rng.random()
    if walls is not None:
        start = top if chance < 0.7 else bottom - rng.uniform(1, 2.5) * unit
        lines = [level(bottom), *[level(top)] * (chance < 0.7), *(upright(x, start, bottom) for x in walls)]
    elif chance < (0.5 if box[2] - box[0] > 12 * unit else 0.15):
        lines = [level(box[3] + rng.normal(0, 0.5) * unit)]
    elif chance < 0.88:
        ends = (top, bottom) if bottom - top > 5.5 * unit and rng.random() < 0.6 else (0, rows)
        sides = (level(top), level(bottom), upright(left, *ends), upright(right, *ends))
        lines = [side for side in sides if rng.random() < 0.75]
    else:
        step, width = rng.uniform(2.5, 7) * unit, 1
        lines = [
            *map(level, np.arange(bottom % step, rows, step)),
            *map(upright, np.arange(left % step, columns, step)),
        ]
    cv2.polylines(layer, [(16 * line).astype(np.int32) for line in lines], False, 255, width, cv2.LINE_AA, shift=4)
    if walls is None and chance < 0.15:  # dotted
        layer[:, np.arange(columns) / (rng.uniform(0.6, 1.6) * unit) % 1 > rng.uniform(0.3, 0.65)] = 0
    darkness = rng.uniform(0.1, 0.5) if walls is None and chance >= 0.88 else np.exp(rng.uniform(-1.6, 0.5))
    return layer * np.float32(darkness / 255)


def soiled(ink: Array, unit: float, rng: np.random.Generator) -> Array:
    """With streaks from the scanner's glass, dust, and patterned or mottled paper."""
    rows, columns = ink.shape
    chances = rng.random(5)
    if chances[0] < 0.05:
        at, width = rng.integers(columns), rng.integers(1, 2 + int(unit // 3))
        ink[:, at : at + width] += rng.uniform(0.2, 1.1)
    if chances[1] < 0.03:
        ink[rng.integers(rows)] += rng.uniform(0.2, 0.9)
    if chances[2] < 0.15:
        for x, y in rng.integers((columns, rows), size=(rng.integers(1, 3 + int(columns / unit / 5)), 2)).tolist():
            ink[y : y + rng.integers(1, 3), x : x + rng.integers(1, 3)] += rng.uniform(0.2, 1)
    if chances[3] < 0.1:
        angle = rng.normal(0, 0.1) if rng.random() < 0.5 else rng.uniform(0, np.pi)
        depth = np.add.outer(np.arange(rows) * np.cos(angle), np.arange(columns) * np.sin(angle)).astype(np.float32)
        depth += clouds(ink.shape, 6 * unit, rng.uniform(0, 1.2) * unit, 0, rng)
        wave = np.sin(depth * np.float32(2 * np.pi / max(rng.uniform(0.3, 1.4) * unit, 2.5)))
        ink = ink + wave.clip(0) ** 2 * np.float32(rng.uniform(0.08, 0.42))
    if chances[4] < 0.3:
        ink = ink + clouds(ink.shape, rng.uniform(0.5, 6) * unit, rng.uniform(0.01, 0.07), 0.1, rng)
    return ink


def scanned(ink: Array, unit: float, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """uint8 darkness of this shape, after a coarse sensor, blur, noise, and JPEG or a threshold."""
    sharp = rng.uniform(2.5, 5) / unit if rng.random() < 0.4 else 1
    if sharp < 1:
        ink = cv2.resize(ink, [max(round(side * sharp), 2) for side in ink.shape[::-1]], interpolation=cv2.INTER_AREA)
    if rng.random() < 0.25:
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.4, 0.8))
    if rng.random() < 0.5:
        ink = ink + rng.standard_normal(ink.shape, np.float32) * np.float32(rng.uniform(0.01, 0.07))
    chance = rng.random()
    if chance < 0.18:  # a scanner that raises the contrast, or keeps black and white alone
        ink = ((ink / max(min(ink.max(), 1), 0.3) - rng.uniform(0.22, 0.42)) * rng.choice([3, 50]) + 0.5).clip(0, 1)
    dark = (ink * np.float32(rng.uniform(60, 170)) + 20).clip(0, 255).astype(np.uint8)
    if chance > 0.8:
        dark = cv2.imdecode(cv2.imencode(".jpg", dark, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])[1], 0)
    return cv2.resize(dark, shape[::-1], interpolation=cv2.INTER_AREA if len(dark) > shape[0] else cv2.INTER_CUBIC)
