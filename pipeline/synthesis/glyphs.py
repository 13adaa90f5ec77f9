"""Characters ready to be set in a line of words, from fonts, stroke prototypes and sets of real characters."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from samehand.pipeline.synthesis.fonts import FINE, sized, traced
from samehand.pipeline.synthesis.hands import SHORT, Hand
from samehand.pipeline.synthesis.pen import CAPITAL, trace
from samehand.pipeline.synthesis.wear import reink
from samehand.stages.arrays import Array

X_HEIGHT = 0.58 * CAPITAL
# Where small letters start and end, in capital heights above the baseline. All others span 1 to 0.
EXTENTS = dict.fromkeys(SHORT, (0.62, 0.0)) | dict.fromkeys("gpqy", (0.6, -0.4)) | {"j": (0.85, -0.4), "i": (0.85, 0.0)}


@dataclass(frozen=True)
class Glyph:
    """One character, at CAPITAL pixels to a capital."""

    ink: Array  # uint8, ink high, cropped
    top: float  # its first row, counted down from the baseline
    bearings: tuple[float, float] = (1, 1)  # the paper before it and after it; negative where it overhangs


def cropped(ink: Array, baseline: float) -> Glyph:
    """The ink as a glyph that stands on this row."""
    x, y, width, height = cv2.boundingRect((ink > 40).view(np.uint8))
    return Glyph(ink[y : y + max(height, 1), x : x + max(width, 1)], y - baseline)


def drawn(curves: list[Array]) -> Glyph:
    """Polylines in the prototypes' units, inked."""
    points = np.vstack(curves)
    low, scale = points.min(axis=0) - 0.8, 2 * CAPITAL / 10
    columns, rows = ((points.max(axis=0) + 0.8 - low) * scale / 2).astype(int).tolist()
    canvas = np.zeros((2 * rows, 2 * columns), np.uint8)
    trace(canvas, [(curve - low) * scale for curve in curves], 3)
    return cropped(cv2.resize(canvas, (columns, rows), interpolation=cv2.INTER_AREA), (10 - low[1]) * scale / 2)


def font_glyphs(path: Path, characters: str, by_pen: bool) -> dict[str, Glyph]:
    """Those of the characters that the font has. `by_pen` traces their strokes again with a round pen."""
    capitals = sized(path, "E")
    small, digits = (sized(path, "n", X_HEIGHT), sized(path, "8")) if by_pen else (capitals, capitals)
    missing = bytes(capitals.getmask("\uffff"))
    glyphs = {}
    for character in characters:
        font = small if character.islower() else digits if character.isdigit() else capitals
        left, top, right, bottom = (round(side) for side in font.getbbox(character, anchor="ls"))
        if bytes(capitals.getmask(character)) == missing or bottom <= top:
            continue
        page = Image.new("L", (right - left + 4 * FINE, bottom - top + 4 * FINE))
        ImageDraw.Draw(page).text((2 * FINE - left, 2 * FINE - top), character, 255, font, anchor="ls")
        ink = traced(np.asarray(page), 7) if by_pen else np.asarray(page.reduce(FINE))
        glyph, before = cropped(ink, 2 - top / FINE), cv2.boundingRect((ink > 40).view(np.uint8))[0] - 2 + left / FINE
        after = font.getlength(character) / FINE - before - glyph.ink.shape[1]
        glyphs[character] = Glyph(glyph.ink.copy(), glyph.top, (before, after))
    return glyphs


def hand_glyph(hand: Hand, index: int) -> Glyph:
    """A real character, brought most of the way to the size that its class should have."""
    image, label = hand.images[index], str(hand.labels[index])
    peak = max(int(image.max()), 1)
    x, y, width, height = cv2.boundingRect((image > peak // 3).view(np.uint8))
    top, bottom = EXTENTS.get(label, (1.0, 0.0))
    scale = ((top - bottom) * CAPITAL / max(height, 0.6 * width, 2)) ** 0.7 * (CAPITAL / hand.capital) ** 0.3
    image = image[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
    if hand.blurred:
        image = cv2.addWeighted(image, 1.5, cv2.blur(image, (3, 3)), -0.8, 0)
    ink = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA)
    ink = cropped(reink(cv2.normalize(ink, None, 255, 0, cv2.NORM_INF), CAPITAL, 0.66), 0).ink
    return Glyph(ink, -top * CAPITAL if bottom else -len(ink))


def overlaid(parts: list[tuple[Glyph, float, float]]) -> Glyph:
    """Glyphs as one. Each comes with the column of its left edge, and how far it is lowered."""
    corners = np.array([(x, glyph.top + down) for glyph, x, down in parts]).round().astype(int)
    low = corners.min(axis=0)
    size = (corners + [glyph.ink.shape[::-1] for glyph, _, _ in parts]).max(axis=0) - low
    ink = np.zeros(size[::-1], np.uint8)
    for (glyph, _, _), (x, y) in zip(parts, (corners - low).tolist(), strict=True):
        window = ink[y : y + len(glyph.ink), x : x + glyph.ink.shape[1]]
        np.maximum(window, glyph.ink, out=window)
    return Glyph(ink, float(low[1]))


def scaled(glyph: Glyph, by: float) -> Glyph:
    """Larger or smaller, about the baseline."""
    size = [max(round(side * by), 1) for side in glyph.ink.shape[::-1]]
    return Glyph(cv2.convertScaleAbs(cv2.resize(glyph.ink, size), alpha=max(by**-0.5, 1)), glyph.top * by)
