"""Draws characters from stroke prototypes, in the style of a made-up writer."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import pairwise

import cv2
import numpy as np

from samehand.stages.arrays import Array

CAPITAL = 28  # pixels from the top of a capital to the baseline
CANVAS = 64
_STEPS = np.linspace(0, 1, 6, endpoint=False)[:, None] ** np.arange(4)
_CATMULL_ROM = _STEPS @ np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


@cache
def prototypes(words: bool = False) -> dict[str, list[list[Array]]]:
    """For each character its shapes, each a list of (points, 2) polylines. `words` adds the word recogniser's."""
    found: dict[str, list[list[Array]]] = {}
    for name in ["strokes", "word-strokes"] if words else ["strokes"]:
        table = tomllib.loads((files("samehand.configs") / f"{name}.toml").read_text("utf-8"))
        for character, shapes in table.items():
            found.setdefault(character, []).extend(map(_polylines, shapes))
    return found


def _polylines(shape: str) -> list[Array]:
    curves = []
    for stroke in shape.split(";"):
        knots: list[list[float]] = []
        for word in stroke.split():
            knots.append([float(number) for number in word.rstrip("!").split(",")])
            if word.endswith("!"):
                curves.append(smooth(np.array(knots)))
                knots = knots[-1:]
        curves.append(smooth(np.array(knots)))
    return curves


def smooth(knots: Array) -> Array:
    """A curve through every one of the (n, 2) knots."""
    padded = np.vstack([knots[:1], knots, knots[-1:]])
    return np.vstack([*(_CATMULL_ROM @ padded[i : i + 4] for i in range(len(knots) - 1)), knots[-1:]])


def trace(canvas: Array, curves: list[Array], width: float) -> None:
    """Inks polylines, given in pixels, onto the canvas."""
    points = [np.round(curve * 16).astype(np.int32) for curve in curves]
    cv2.polylines(canvas, points, False, 255, max(round(width), 1), cv2.LINE_AA, shift=4)


class SyntheticWriter:
    """Keeps one shape and one set of quirks for each character, and varies a little each time."""

    def __init__(self, rng: np.random.Generator, quirk: float = 0.55, haste: float = 0, words: bool = False) -> None:
        self.rng, self.haste, self.shapes = rng, haste, prototypes(words)
        self.slant = rng.normal(0.1, 0.13)
        self.breadth = rng.uniform(0.8, 1.25)
        self.pen = rng.uniform(1.2, 3.6)
        self.quirk = quirk
        self.habits: dict[str, list[Array]] = {}

    def strokes(self, character: str) -> list[Array]:
        """The character written once, as polylines in the prototypes' units."""
        if character not in self.habits:
            shapes = self.shapes[character]
            shape = shapes[self.rng.integers(len(shapes))]
            self.habits[character] = self._bend(self._hurried(shape) if self.haste else shape, self.quirk)
        return self._bend(self.habits[character], 0.28)

    def draw(self, character: str, pen: float | None = None) -> Array:
        """A (CANVAS, CANVAS) uint8 image, ink high."""
        curves = self.strokes(character)
        matrix = np.array([[self.breadth, 0], [-self.slant, 1]]) * CAPITAL / 10
        canvas = np.zeros((2 * CANVAS, 2 * CANVAS), np.uint8)
        trace(canvas, [2 * (curve - (3.5, 6)) @ matrix + CANVAS for curve in curves], 2 * (pen or self.pen) - 1)
        return cv2.resize(canvas, (CANVAS, CANVAS), interpolation=cv2.INTER_AREA)

    def _hurried(self, curves: list[Array]) -> list[Array]:
        """Shifts the character's waist, and adds the hooks and drags of a pen that is lifted late."""
        waist = [-5, 0, 5 + self.rng.normal(0, 0.8), 10, 15]
        curves = [np.column_stack([c[:, 0], np.interp(c[:, 1], [-5, 0, 5, 10, 15], waist)]) for c in curves]
        extra = [
            np.linspace(end, end + self.rng.normal((side, -0.3), 0.7), 4)
            for end, side in ((curves[0][0], -0.8), (curves[-1][-1], 0.8))
            if self.rng.random() < self.haste
        ]
        for stroke, following in pairwise(curves):
            if self.rng.random() < self.haste:
                extra.append(np.linspace(stroke[-1], following[0], 12)[: self.rng.integers(2, 8)])
        return curves + extra

    def _bend(self, curves: list[Array], amount: float) -> list[Array]:
        """Moves all strokes through one smooth random field, and each a little by itself."""
        waves = self.rng.normal(0, 0.3, (2, 4))
        phases = self.rng.uniform(0, 2 * np.pi, 4)
        pushes = self.rng.normal(0, amount * 0.75, (4, 2))
        return [c + np.sin(c @ waves + phases) @ pushes + self.rng.normal(0, amount * 0.3, 2) for c in curves]
