"""What pens, paper, printed boxes and scanners do to a line of writing."""

import cv2
import numpy as np

from samehand.pipeline.synthesis.compose import Line
from samehand.stages.arrays import Array
from samehand.stages.ink import erase


def reink(ink: Array, size: float, cut: float) -> Array:
    """Gives blurred strokes a sharp edge at `cut` of their own peak: higher is a finer pen."""
    reach = round(size / 6) | 1
    peak = cv2.blur(cv2.dilate(ink, np.ones((reach, reach), np.uint8)), (reach, reach))
    return cv2.addWeighted(ink, 5, np.maximum(peak, 90), -5 * cut, 110)


def clean_scan(line: Line, size: float, blurred: bool) -> Array:
    """The line in black on white. Characters stored `blurred` get their edges back."""
    return cv2.bitwise_not(reink(line.ink, size, 0.55) if blurred else line.ink)


def wear(line: Line, size: float, rng: np.random.Generator) -> Array:
    """A grey scan of the line, `size` pixels to a capital. Columns stay where they were."""
    ink = line.ink
    if rng.random() < 0.8:
        ink = reink(ink, size, rng.uniform(0.38, 0.8) if rng.random() < 0.9 else rng.uniform(0.22, 0.4))
    ink = _waver(ink, size, rng)
    if rng.random() < 0.3:
        ink = cv2.multiply(
            ink, clouds(ink.shape, size / rng.uniform(2, 6), rng.uniform(0.1, 0.45), 0.9, rng), dtype=cv2.CV_8U
        )
    inked = np.flatnonzero(ink.max(axis=1) > 100)
    top, bottom = (inked[0], inked[-1]) if len(inked) else (0, len(ink) - 1)
    if rng.random() < 0.25:
        ink = _ruled(ink, line.baseline if rng.random() < 0.8 else top, size, rng)
    if rng.random() < 0.25:
        _litter(ink, size, rng)
    above, below = (rng.uniform(-0.06, 0.6, 2) * size).astype(int)
    ink = ink[max(top - above, 0) : max(bottom + below, top + round(size / 2)) + 1]
    if rng.random() < 0.22:
        return _patterned(ink, size, rng)
    if rng.random() < 0.1:  # a coarse scan, or a fax
        coarse = cv2.resize(
            ink, None, fx=rng.uniform(16, 24) / size, fy=rng.uniform(11, 20) / size, interpolation=cv2.INTER_AREA
        )
        ink = cv2.resize(cv2.convertScaleAbs(coarse, alpha=1.4), ink.shape[::-1])
    if rng.random() < 0.4:
        ink = cv2.threshold(ink, rng.uniform(80, 150), 255, cv2.THRESH_BINARY)[1]
    elif rng.random() < 0.5:
        ink = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.015, 0.04) * size)
    return cv2.bitwise_not(ink)


def clouds(shape: tuple[int, ...], grain: float, spread: float, mean: float, rng: np.random.Generator) -> Array:
    """Smooth float32 noise whose blobs are about `grain` pixels across."""
    coarse = rng.standard_normal((round(shape[0] / grain) + 2, round(shape[1] / grain) + 2), np.float32)
    return cv2.resize(coarse * np.float32(spread) + np.float32(mean), shape[::-1], interpolation=cv2.INTER_CUBIC)


def _waver(ink: Array, size: float, rng: np.random.Generator) -> Array:
    """Bends the strokes a little, and lets the line climb or sink."""
    rows, columns = ink.shape
    amount = rng.uniform(0, 0.045) * size
    x, y = np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32)[:, None]
    rise = np.clip(rng.normal(0, 0.025), -0.6 * size / columns, 0.6 * size / columns) * (x - columns / 2)
    dx, dy = (clouds(ink.shape, 0.55 * size, amount, 0, rng) for _ in range(2))
    return cv2.remap(ink, dx + x, dy + y + rise.astype(np.float32), cv2.INTER_LINEAR)


def _ruled(ink: Array, row: int, size: float, rng: np.random.Generator) -> Array:
    """A printed line through the writing: left whole, left in part, or taken out."""
    rule = np.zeros_like(ink)
    y = row + rng.normal(0, 0.1) * size + rng.normal(0, 0.03, 2) * size
    ends = np.array([0, ink.shape[1]]) if rng.random() < 0.7 else np.sort(rng.integers(0, ink.shape[1], 2))
    thickness = max(round(rng.uniform(0.02, 0.14) * size), 1)
    if rng.random() < 0.55:
        cv2.line(rule, (0, round(y[0])), (ink.shape[1], round(y[1])), 255, thickness)
        return erase(cv2.max(ink, rule), rule, thickness + 2)
    cv2.line(
        rule, (int(ends[0]), round(y[0])), (int(ends[1]), round(y[1])), rng.uniform(90, 255), max(thickness // 2, 1)
    )
    return cv2.max(ink, rule)


def _litter(ink: Array, size: float, rng: np.random.Generator) -> None:
    """Dust, and slivers of printed lines."""
    rows, columns = ink.shape
    for _ in range(rng.integers(1, 2 + columns // round(size))):
        x, y = int(rng.integers(columns)), int(rng.integers(rows))
        ink[y : y + rng.integers(1, 2 + int(size / 30)), x : x + rng.integers(1, 2 + int(size / 20))] = rng.integers(
            120, 256
        )
    if rng.random() < 0.2:
        x, y = int(rng.integers(columns)), round(rng.choice([0.3, 1.7]) * size)
        ink[y : y + round(rng.uniform(0.1, 0.4) * size), x] = 255
    if rng.random() < 0.3:  # the crop's edge cuts through whatever stands beside the field
        y, x = round(rng.uniform(0.6, 1.5) * size), 0 if rng.random() < 0.5 else columns - 2
        ink[y : y + round(rng.uniform(0.1, 0.4) * size), x : x + 2] = rng.integers(120, 256)


def _patterned(ink: Array, size: float, rng: np.random.Generator) -> Array:
    """Grey paper with a wavy security pattern, sensor noise and JPEG blocks."""
    rows, columns = ink.shape
    x, y = np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32)[:, None]
    contrast = rng.uniform(0.3, 0.85)
    shade = clouds(ink.shape, 1.3, rng.uniform(0.01, 0.07) * contrast, 0, rng)
    for _ in range(rng.integers(0, 3)):
        angle = rng.normal(0, 0.1) if rng.random() < 0.5 else rng.uniform(0, np.pi)
        depth = y * np.float32(np.cos(angle)) + x * np.float32(np.sin(angle))
        depth = depth + clouds(ink.shape, 1.5 * size, rng.uniform(0, 0.3) * size, 0, rng)
        wave = np.sin(depth * np.float32(2 * np.pi / max(rng.uniform(0.08, 0.35) * size, 2.5)))
        shade += wave.clip(0) ** 2 * np.float32(rng.uniform(0.08, 0.42) * contrast)
    pen = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.012, 0.035) * size) * np.float32(contrast / 255)
    grey = cv2.convertScaleAbs((1 - shade) * (1 - pen), alpha=rng.uniform(140, 235))
    packed = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
