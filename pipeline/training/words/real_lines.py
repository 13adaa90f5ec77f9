"""Real lines of writing with their transcripts, and new text spliced from pieces of them."""

import csv
import io
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from samehand.pipeline.synthesis.glyphs import cropped
from samehand.pipeline.synthesis.scribe import Scribe, split_accent
from samehand.pipeline.synthesis.words import Writing
from samehand.stages.arrays import Array
from samehand.stages.ink import darkness, runs
from samehand.stages.segmentation.line_image import with_full_contrast

ROWS, UNIT = 64, 6.0  # real lines are kept this tall, with this spread
BASELINE = 42  # about the row on which their letters stand
LONGEST_PIECE = 3  # characters


@dataclass(frozen=True)
class Transcribed:
    """A grey picture of a field, and what it says."""

    writer: str
    grey: Array
    text: str


def read_zip(path: Path, part: str) -> Iterator[Transcribed]:
    """The `train` or `test` part of a zip that holds PART/WRITER/IMAGE and a truth.csv."""
    with zipfile.ZipFile(path) as archive:
        for row in csv.DictReader(io.StringIO(archive.read("truth.csv").decode())):
            if row["source"].startswith(part + "/"):
                grey = cv2.imdecode(np.frombuffer(archive.read(row["source"]), np.uint8), cv2.IMREAD_GRAYSCALE)
                yield Transcribed(row["source"].split("/")[1], grey, unicodedata.normalize("NFC", row["value"]))


def mislabelled(text: str, read: str) -> bool:
    """Whether a transcript is so unlike what was read that it probably belongs to another picture."""
    return Levenshtein.normalized_distance(text.lower(), read.lower()) > 0.65


def straightened(grey: Array, text: str) -> Writing:
    """A picture of one line, made level and upright and brought to a standard size."""
    dark = with_full_contrast(darkness(grey, 25))
    strokes = (dark > 90).view(np.uint8)
    strokes = cv2.subtract(strokes, runs(strokes, 1, 45) | runs(strokes, len(dark) - 8, 1))
    y, x = np.nonzero(strokes) if strokes.sum() > 9 else np.nonzero(np.ones_like(strokes))
    level, spread = np.array([0, np.median(y)]), len(dark) / 6
    for _ in range(4):  # each round leaves out more of the neighbouring rows
        near = np.abs(y - np.polyval(level, x)) < 3.6 * spread
        dx = x[near] - x[near].mean()
        slope = dx @ y[near] / (dx @ dx + 400 * near.sum())
        level = np.array([slope, y[near].mean() - slope * x[near].mean()])
        spread = max(float(np.abs(y - np.polyval(level, x))[near].mean()), 2)
    x, down = x[near], (y - np.polyval(level, x))[near]
    slants = np.linspace(-0.4, 1.1, 16)  # the projection profile is sharpest when the strokes stand upright
    slant = max(slants, key=lambda s: (np.bincount((x + s * down + 99.5).astype(int).clip(0)) ** 2).sum())
    left, right = (x + slant * down).min() - 2, (x + slant * down).max() + 2
    step = spread / UNIT
    start = left + slant * step * ROWS / 2
    matrix = np.array(
        [[step, -slant * step, start], [level[0] * step, step, np.polyval(level, left) - step * ROWS / 2]]
    )
    size = (round((right - left) / step), ROWS)
    ink = cv2.warpAffine(dark, matrix, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    return Writing(ink, text, ROWS / 2, UNIT, slant=float(slant), real=True)


class Splicer:
    """Writes any text with pieces of real lines, so that the network learns their hands and not their vocabulary."""

    def __init__(self) -> None:
        self.pieces: dict[str | None, dict[str, list[Array]]] = {None: defaultdict(list)}  # None is everyone

    def add(self, writer: str, line: Writing, read: str, columns: Array) -> None:
        """Cuts the line between characters that the network `read` rightly, at these columns."""
        cuts = {0: 0} if read[:1] == line.text[:1] else {}
        if read[-1:] == line.text[-1:]:
            cuts[len(line.text)] = line.ink.shape[1]
        ink = cv2.blur(line.ink[12:-12].sum(axis=0, dtype=np.float32)[None], (3, 1))[0]
        for block in Levenshtein.opcodes(line.text, read).as_matching_blocks():
            for offset in range(1, block.size):
                before, after = columns[block.b + offset - 1 : block.b + offset + 1]
                between = np.arange(max(round(before), 0), min(round(after) + 1, len(ink)))
                if len(between):
                    off_centre = (between - (before + after) / 2) / (after - before)
                    cuts[block.a + offset] = int(between[np.argmin(ink[between] + 5000 * off_centre**2)])
        own = self.pieces.setdefault(writer, defaultdict(list))
        for first, left in cuts.items():
            for stop in range(first + 1, first + LONGEST_PIECE + 1):
                if cuts.get(stop, 0) > left + 2 and " " not in line.text[first:stop]:
                    for pieces in (own, self.pieces[None]):
                        pieces[line.text[first:stop]].append(line.ink[:, left : cuts[stop]])

    def write(self, text: str, rng: np.random.Generator) -> Writing:
        """The text in one writer's hand, helped out by others. Characters that nobody wrote are left out."""
        own = list(self.pieces.values())[rng.integers(len(self.pieces))]
        parts, written, gap = [], "", round(rng.exponential(5)) if text.isupper() else 0
        while text:
            choices = [(own, text[:n]) for n in range(LONGEST_PIECE, 0, -1)] + [(self.pieces[None], text[0])]
            pieces, said = next(((p[s], s) for p, s in choices if s in p), ([], text[0]))
            letter, accent = split_accent(said[0])
            if not pieces and accent and letter != "i" and (plain := own.get(letter)):
                pieces = [_accented(plain[rng.integers(len(plain))], letter, accent, rng)]
            if pieces or said == " ":
                parts.append(pieces[rng.integers(len(pieces))] if pieces else _gap(int(rng.integers(10, 24)) + gap))
                parts.append(_gap(gap))
                written += said
            text = text[len(said) :]
        ink = np.hstack([_gap(1), *parts])
        mass, rows = (ink > 90).sum(axis=1) + 1e-6, np.arange(ROWS)
        middle = float(mass @ rows / mass.sum())
        spread = float(np.clip(mass @ np.abs(rows - middle) / mass.sum(), 0.7 * UNIT, 1.6 * UNIT))
        return Writing(ink, " ".join(written.split()), middle, spread, slant=rng.uniform(0, 0.4), real=True)


def _accented(piece: Array, letter: str, accent: str, rng: np.random.Generator) -> Array:
    glyph = Scribe(rng, {}).accented(cropped(piece * (piece > 70), BASELINE), letter, accent)
    return np.pad(glyph.ink, ((ROWS, ROWS), (1, 1)))[ROWS - BASELINE - round(glyph.top) :][:ROWS]


def _gap(columns: int) -> Array:
    return np.zeros((ROWS, columns), np.uint8)
