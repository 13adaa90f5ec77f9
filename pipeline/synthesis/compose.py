"""Sets single characters side by side as a line of writing, keeping where each one went."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.synthesis.pen import CAPITAL, SyntheticWriter, smooth, trace
from samehand.stages.alphabet import BLOT
from samehand.stages.arrays import Array

# Where a character's lowest ink lies, in capital heights above the baseline.
LIFT = {"-": (0.05, 0.6), "+": (0.1, 0.3), ",": (-0.35, -0.1), ".": (-0.08, 0.2), "/": (-0.2, 0.0)}
DESCENDERS = "gjpqy"


@dataclass(frozen=True)
class Layout:
    """How a line is written. Lengths other than `height` are in capital heights."""

    height: float = 36  # of a capital, in pixels
    gap: float = 0.3  # between neighbours at their closest; at 0 and below they touch
    gap_spread: float = 0.08
    slant: float = 0.0
    breadth: float = 1.0
    wobble: float = 0.03  # variation of size, angle and position from one character to the next
    zeros: float = 1.0  # some people write them smaller than other digits
    margin: float = 0.8  # of paper at each end
    ligatures: float = 0.0  # the share of neighbours joined without lifting the pen
    taper: float = 1.0  # the size of the last character against the first
    sharpen: bool = True  # characters stored blurred get some of their detail back


@dataclass(frozen=True)
class Line:
    """A composed line of writing."""

    ink: Array  # uint8, ink high
    labels: list[str]
    spans: Array  # (n, 4): the left edge, centre of mass, right edge and spread of each character
    baseline: int


def compose(hand: Hand, picks: list[int | str], layout: Layout, rng: np.random.Generator) -> Line:
    """Writes `picks`: an index takes that image of the hand, and a string is drawn by the synthesiser."""
    size = layout.height
    rows, baseline = round(2.4 * size), round(1.65 * size)
    labels = [pick if isinstance(pick, str) else str(hand.labels[pick]) for pick in picks]
    sizes = np.geomspace(size, size * layout.taper, len(picks))
    glyphs = [_glyph(hand, pick, replace(layout, height=own), rng) for pick, own in zip(picks, sizes, strict=True)]
    gaps = rng.normal(layout.gap, layout.gap_spread, len(picks)).clip(-0.2) * size
    room = (
        sum(glyph.shape[1] for glyph in glyphs) + gaps.clip(0).sum() + (0.4 * len(picks) + 2 * layout.margin + 1) * size
    )
    ink = np.zeros((rows, round(room)), np.uint8)
    frontier = np.full(rows, -np.inf)  # the rightmost ink so far in each row
    spans = np.zeros((len(picks), 4))
    for i, (label, glyph) in enumerate(zip(labels, glyphs, strict=True)):
        glyph = glyph[:rows]
        height, width = glyph.shape
        lift = _lift(label, height / size, rng) + rng.normal(0, layout.wobble)
        top = int(np.clip(baseline - height - lift * size, 0, rows - height))
        strokes = glyph > 100
        inked = strokes.max(axis=1)
        mass = glyph.sum(axis=0) / max(glyph.sum(), 1)
        centre = float(mass @ np.arange(width))
        left = size * layout.margin
        if i:
            reach = np.where(inked, frontier[top : top + height] - strokes.argmax(axis=1), -np.inf).max()
            nesting = 0.42 + min(abs(layout.slant), 0.8) / 2  # leaning characters reach over each other
            tucked = spans[i - 1, 2] - nesting * min(width, spans[i - 1, 2] - spans[i - 1, 0])
            left = max(max(reach + 1, tucked) + gaps[i], spans[i - 1, 1] + 0.3 * size - centre)
        x = int(np.clip(round(left), 0, ink.shape[1] - width))
        window = ink[top : top + height, x : x + width]
        np.maximum(window, glyph, out=window)
        edge = np.where(inked, x + width - 1 - strokes[:, ::-1].argmax(axis=1), -np.inf)
        if (
            i
            and label.isalnum()
            and labels[i - 1].isalnum()
            and rng.random() < layout.ligatures * (2.5 if label == "0" else 1)
        ):
            _join(ink, frontier, x + strokes.argmax(axis=1), inked, top, hand.pen * size, rng)
        frontier[top : top + height] = np.maximum(frontier[top : top + height], edge)
        spans[i] = x, x + centre, x + width, np.sqrt(mass @ (np.arange(width) - centre) ** 2)
    return Line(ink[:, : round(spans[:, 2].max(initial=0) + layout.margin * size)], labels, spans, baseline)


def _lift(label: str, height: float, rng: np.random.Generator) -> float:
    if label in LIFT:
        return rng.uniform(*LIFT[label])
    if label in DESCENDERS:
        return -rng.uniform(0, 0.5) * height
    if not label.isascii():
        return rng.uniform(0.2, 0.7) * (1 - height)
    return rng.uniform(0, 0.5) * (1 - height) if label.isdigit() else 0.0


def _glyph(hand: Hand, pick: int | str, layout: Layout, rng: np.random.Generator) -> Array:
    """The character at the line's size, cropped to its ink."""
    if pick == BLOT and rng.random() < 0.8:
        under, over = rng.integers(len(hand.images), size=2).tolist()
        glyph = _glyph(hand, under, layout, rng)
        if rng.random() < 0.2 and hand.labels[under] != hand.labels[over]:
            return _overwritten(glyph, _glyph(hand, over, layout, rng))
        return _crossed_out(glyph, hand.pen, layout, rng)
    if isinstance(pick, str):
        pen = hand.pen * CAPITAL * (rng.uniform(1, 1.7) if pick == "." else 1)
        image, scale = SyntheticWriter(rng).draw(pick, pen), layout.height / CAPITAL
    else:
        image, scale = hand.images[pick], layout.height / hand.capital
        if hand.blurred and layout.sharpen:
            image = cv2.addWeighted(image, 1.5, cv2.blur(image, (3, 3)), -0.8, 0)
        if hand.labels[pick] == "0":
            scale *= layout.zeros
    matrix = np.array([[layout.breadth, -layout.slant], [0, 1]]) + rng.normal(0, layout.wobble, (2, 2))
    matrix *= scale * np.exp(rng.normal(0, layout.wobble))
    peak = max(int(image.max()), 1)
    x, y, width, height = cv2.boundingRect((image > peak // 6).astype(np.uint8))
    corners = matrix @ np.array([[x - 2, x + width + 1] * 2, [y - 2] * 2 + [y + height + 1] * 2])
    low, high = corners.min(axis=1), corners.max(axis=1)
    size = np.ceil(high - low).astype(int).tolist()
    warped = cv2.warpAffine(image, np.column_stack([matrix, -low]), size, flags=cv2.INTER_CUBIC)
    warped = cv2.convertScaleAbs(warped, alpha=255 / peak)
    x, y, width, height = cv2.boundingRect((warped > 40).astype(np.uint8))
    return warped[y : y + max(height, 1), x : x + max(width, 1)]


def _overwritten(first: Array, second: Array) -> Array:
    """One character on top of another."""
    size = np.maximum(first.shape, second.shape)
    spare = [size - glyph.shape for glyph in (first, second)]
    return np.maximum(
        *(np.pad(glyph, np.c_[by // 2, by - by // 2]) for glyph, by in zip((first, second), spare, strict=True))
    )


def _crossed_out(glyph: Array, pen: float, layout: Layout, rng: np.random.Generator) -> Array:
    """The character under a zigzag or a tangle."""
    margin = round(0.12 * layout.height)
    canvas = np.pad(glyph, ((margin, margin), (2 * margin, 2 * margin)))
    knots = rng.uniform(0.05, 0.95, (rng.integers(6, 14), 2))
    if rng.random() < 0.6:
        along = rng.integers(2)
        knots[:, along].sort()
        knots[:, 1 - along] = np.arange(len(knots)) % 2 * 0.7 + rng.uniform(0.05, 0.25, len(knots))
    trace(canvas, [smooth(knots * canvas.shape[::-1])], pen * layout.height - 0.5)
    return canvas


def _join(
    ink: Array, frontier: Array, entry: Array, inked: Array, top: int, pen: float, rng: np.random.Generator
) -> None:
    """Draws the stroke by which a pen travels from the last character to the next."""
    exits = np.flatnonzero(frontier > frontier.max() - 0.15 * len(frontier))
    entries = np.flatnonzero(inked)
    if len(exits) and len(entries):
        start = exits[int(rng.beta(0.5, 0.8) * (len(exits) - 1))]
        end = entries[int(rng.beta(0.6, 2.5) * (len(entries) - 1))]
        ends = np.array([[frontier[start], start], [entry[end], top + end]])
        trace(ink, [smooth(np.array([ends[0], ends.mean(axis=0) + rng.normal(0, 1, 2), ends[1]]))], 0.7 * pen - 0.5)
