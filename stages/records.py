"""What the stages hand to one another. Each record covers one page; n counts its character candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from samehand.stages.arrays import Array

Box = tuple[int, int, int, int]  # x, y, width, height


@dataclass(frozen=True)
class Region:
    """Where a field lies on the scan, and what is in it."""

    box: Box
    crop: Array  # uint8 grey: the field and its surroundings, upright
    ink: Array  # uint8, the size of `crop`, ink high: the writing alone
    inside: Box  # the field's own box within the crop
    cover: tuple[float, ...] = ()  # of a check box, or of each option of a choice: the share that a mark covers
    cells: str = ""  # of a comb: for each cell "#" if it holds a character, "." a speck, and " " nothing
    inked: bool = True  # whether it holds more than specks
    flaw: str | None = None  # why a person must look, whatever is read
    reading: "Reading | None" = None  # of a field that holds no characters
    grey: bool = False  # the crop shows more of the strokes than `ink` does, and any print in the box is faint

    @property
    def lone(self) -> bool:
        """Whether the field is a whole image, where no blank says what was printed."""
        return self.inside[2:] == self.crop.shape[::-1]


@dataclass(frozen=True)
class FieldLines:
    """One field's lines of writing, cut out for the word network."""

    images: list[Array]  # each (height, columns) uint8, ink high, from the top line down
    sureness: float  # that the least certain of them is a line of this field
    inked: bool  # whether the field holds more than dust, whether or not any line was found
    cells: str  # as in its region, if its type has spaces


@dataclass(frozen=True)
class WordFrames:
    """The word network's description of one field."""

    frames: Array  # (t, features) uint8
    breaks: Array  # the frames at which the second and later lines start
    sureness: float  # these three are its FieldLines'
    inked: bool
    cells: str


@dataclass(frozen=True)
class Lattice:
    """The ways to divide each field's ink into characters.

    A field's ink is a row of pieces. A candidate covers pieces `start` to `stop - 1`, and a reading
    is a path of candidates that uses or skips each piece once. Rows are sorted by field, then start.
    """

    field: Array  # (n,) index into the form's fields
    start: Array  # (n,)
    stop: Array  # (n,)
    odds: Array  # (n,) log odds of being one whole character
    skip: Array  # (n,) log odds that a one-piece candidate is dirt; -inf for longer ones


@dataclass(frozen=True)
class Candidates:
    """The lattice, and what each candidate looks like."""

    lattice: Lattice
    glyphs: Array  # (n, GLYPH, GLYPH) uint8, ink high, centred and scaled
    centres: Array  # (n,) the column of its field's strip on which each is centred
    geometry: Array  # (n, g) size and place in the line, starting with the ink's spread across
    embedding: Array  # (n, e) the line network's description; e is 0 without a network


@dataclass(frozen=True)
class Segmented:
    """The result of segmentation."""

    form: int  # index of the matching form
    regions: list[Region]
    candidates: Candidates
    lines: Sequence[FieldLines | None] = ()  # for each field that the word recogniser is to read


@dataclass(frozen=True)
class Described:
    """The result of the features stage."""

    features: Array  # (n, d)
    words: Sequence[WordFrames | None]  # for each field


@dataclass(frozen=True)
class Evidence:
    """All that the ordered stages need to know about a page's candidates: the result of the singlet stage."""

    lattice: Lattice
    features: Array  # (n, d) float32
    classes: Array  # (n, s) the likeliest classes that the field's type allows, best first
    scores: Array  # (n, s) their log probabilities, for a character seen alone
    misfit: Array  # (n,) how much better, in nats, a class outside the field's type would do


@dataclass(frozen=True)
class PageFeatures:
    """A page after the stateless stages."""

    form: int
    regions: list[Region]
    glyphs: Array  # (n, GLYPH, GLYPH) uint8
    evidence: Evidence
    words: Sequence[WordFrames | None]  # for each field


@dataclass(frozen=True)
class OutputStep:
    """What one field of words adds to its writer's correction of the output layer: `coefficients.T @ frames`."""

    frames: Array  # (m, d) float16, whitened
    classes: Array  # (k,)
    coefficients: Array  # (m, k)
    characters: float
    field: int = 0  # its index on the page


@dataclass(frozen=True)
class SoftLabels:
    """What a profile learns from. Each row says that a candidate is, in part, of a class."""

    rows: Array  # (m,) index of the candidate
    classes: Array  # (m,)
    weights: Array  # (m,) 1 for a verified label
    verified: bool = False
    steps: tuple[OutputStep, ...] = ()  # from the fields of words

    def part(self, which: Array | slice) -> "SoftLabels":
        """Some of the rows."""
        return SoftLabels(self.rows[which], self.classes[which], self.weights[which], self.verified)


NO_LABELS = SoftLabels(np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32))


@dataclass(frozen=True)
class Reading:
    """What one field says, before acceptance gives it a status."""

    value: str | bool
    confidence: float
    reason: str | None  # what sends the field to review whatever its confidence
    alternatives: Sequence[tuple[str | bool, float]]
    signals: Array  # what the confidence was calibrated from


@dataclass(frozen=True)
class Decision:
    """A page's readings, and the labels that its writer's profile learns from."""

    readings: list[Reading]
    soft_labels: SoftLabels


@dataclass(frozen=True)
class FieldResult:
    """One field's reading with its status, as users see it."""

    value: str | bool
    confidence: float
    status: str  # accepted, review, empty or verified
    box: Box
    alternatives: list[tuple[str | bool, float]] = field(default_factory=list)
    reason: str | None = None
    audit: bool = False

    def to_dict(self) -> dict[str, Any]:
        """As in a JSON line."""
        return {
            "value": self.value,
            "confidence": self.confidence,
            "status": self.status,
            "box": list(self.box),
            "alternatives": [{"value": value, "confidence": chance} for value, chance in self.alternatives],
            "reason": self.reason,
            "audit": self.audit,
        }
