"""Ideal strokes: the file that users write, and the straight segments that are looked for in images."""

import unicodedata
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake.toml_file import read_text
from samehand.stages.arrays import Array

Strokes = list[Array]  # polylines, each (points, 2): x to the right and y down, in any unit
STRAIGHT = 0.05  # a segment stays this close to its stroke, as a share of the character's size
SHORTEST = 0.1  # shorter segments are a pen's flourishes
POINTS = 8  # that stand for a segment

_Polyline = Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(min_length=2)]
_FILE = TypeAdapter(dict[str, Annotated[list[_Polyline], Field(min_length=1)]])


def load_strokes(path: Path) -> dict[str, Strokes]:
    """Reads JSON that gives each label a list of strokes, each a list of [x, y] points."""
    try:
        table = _FILE.validate_json(read_text(path))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ": ".join([str(path), *map(str, problem["loc"]), problem["msg"]])
        raise UsageError(f'{where}. Strokes are written as {{"label": [[[x, y], [x, y], ...], ...]}}') from error
    strokes = {unicodedata.normalize("NFC", label): [np.array(line) for line in own] for label, own in table.items()}
    if pointless := [label for label, own in strokes.items() if not any(np.ptp(line, axis=0).any() for line in own)]:
        raise UsageError(f"{path}: the strokes of {pointless[0]} have no length")
    return strokes


def segments(strokes: Strokes) -> Array:
    """(segments, POINTS, 2): evenly spaced points along each straight part of the strokes."""
    points = np.vstack(strokes)
    unit = [((stroke - points.min(axis=0)) / np.ptp(points, axis=0).max()).astype(np.float32) for stroke in strokes]
    corners = [cv2.approxPolyDP(stroke, STRAIGHT, closed=False).reshape(-1, 2) for stroke in unit]
    ends = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in corners])
    ends = ends[lengths(ends) >= min(SHORTEST, lengths(ends).max())]
    return np.linspace(ends[:, 0], ends[:, 1], POINTS, axis=1)


def lengths(lines: Array) -> Array:
    """Of (n, points, 2) straight segments."""
    return np.linalg.norm(lines[:, -1] - lines[:, 0], axis=1)
