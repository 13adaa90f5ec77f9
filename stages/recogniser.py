"""The five stages, put together. Every runtime calls these same objects."""

import re
from dataclasses import replace

import numpy as np

from samehand.stages.adaptation import Adapter, Profile
from samehand.stages.arrays import Array, concatenate, normalise, take
from samehand.stages.features import features
from samehand.stages.field import FieldReader, Strategy
from samehand.stages.field.alignment import align
from samehand.stages.field.page_rules import conclude
from samehand.stages.field_types import TYPES
from samehand.stages.form import Field, Form
from samehand.stages.model import Model
from samehand.stages.records import NO_LESSON, Decision, Evidence, Lesson, Observation, Reading, Region, Segmented
from samehand.stages.segmentation import Segmenter
from samehand.stages.singlet import Singlet

HALF_LIFE = 600  # characters after which evidence about a writer counts half


class Recogniser:
    """Keeps nothing from one page to the next: a profile goes in, and a new one comes out."""

    def __init__(self, model: Model, forms: list[Form], strategy: Strategy, half_life: float = HALF_LIFE) -> None:
        self.model, self.forms = model, forms
        self.segment = Segmenter(forms, model.network)
        self.singlet = Singlet(model)
        self.read_fields = FieldReader(model, strategy)
        self.read_unadapted = FieldReader(model, replace(strategy, adaptation=None, classifier=None))
        method = self.read_fields.method
        self.adapt = Adapter(model.style, half_life, bool(method and method.scatter))

    def observe(self, grey: Array) -> Observation:
        """The stateless stages, which may take pages in any order."""
        segmented = self.segment(grey)
        return self.classify(segmented, self.describe(segmented))

    def describe(self, segmented: Segmented) -> Array:
        """The features stage."""
        return features(segmented.candidates, self.model)

    def classify(self, segmented: Segmented, described: Array) -> Observation:
        """The singlet stage."""
        types = [field.type for field in self.forms[segmented.form].fields]
        evidence = self.singlet(segmented.candidates, described, types or ["any"])
        return Observation(segmented.form, segmented.regions, segmented.candidates.glyphs, evidence)

    def decide(self, pages: list[Observation], profile: Profile) -> list[Decision]:
        """The field stage, for one page or for several by the same writer, which then inform each other."""
        fields = [list(map(_as_filled, self.forms[page.form].fields, page.regions)) for page in pages]
        first_field = np.cumsum([0, *map(len, fields)]).tolist()
        first_row = np.cumsum([0, *(len(page.evidence.features) for page in pages)]).tolist()
        together = concatenate([renumbered(page.evidence, by) for page, by in zip(pages, first_field, strict=False)])
        if not first_field[-1]:  # pages of instructions
            return [Decision([], NO_LESSON) for _ in pages]
        decision = self.read_fields(together, [field for own in fields for field in own], profile.tally)
        return [
            Decision(
                conclude(decision.readings[first_field[i] : first_field[i + 1]], fields[i], pages[i].regions),
                lesson_part(decision.lesson, *first_row[i : i + 2]),
            )
            for i in range(len(pages))
        ]

    def read_alone(self, page: Observation, index: int) -> Reading:
        """One field of a page, without adaptation and without the rules that involve other fields."""
        region = page.regions[index]
        field = replace(_as_filled(self.forms[page.form].fields[index], region), sum_of=())
        decision = self.read_unadapted(field_evidence(page.evidence, index), [field], self.adapt.blank.tally)
        return conclude(decision.readings, [field], [region])[0]

    def verified_lesson(self, evidence: Evidence, field: Field, value: str | bool) -> Lesson:
        """What one field's evidence teaches, now that its value is known."""
        kind = TYPES[field.type]
        if not kind.written or not value:
            return NO_LESSON
        scores = normalise(self.singlet.densities(evidence.features) + self.singlet.priors[field.type])
        symbols = [kind.symbol(label) if kind.weight(label) else "" for label in self.model.classes]
        silent = np.array([bool(symbol) and not kind.value(symbol, field)[0] for symbol in symbols])
        long_symbols = sorted({symbol for symbol in symbols if len(symbol) > 1}, key=len, reverse=True)
        parts = re.compile("|".join([*map(re.escape, long_symbols), "."]), re.DOTALL)
        lessons = [
            align(evidence.lattice, scores, symbols, list(map(kind.symbol, parts.findall(spelling))), silent)
            for spelling in kind.spellings(str(value), field)
        ]
        return max(lessons, key=lambda lesson: (len(lesson.rows) > 0, scores[lesson.rows, lesson.classes].sum()))


def _as_filled(field: Field, region: Region) -> Field:
    """The field, knowing how many of its cells hold ink on this scan."""
    if not region.cells:
        return field
    return replace(field, inked=(region.cells.count("#"), len(region.cells) - region.cells.count(" ")))


def field_rows(evidence: Evidence, index: int) -> tuple[int, int]:
    """Where one field's candidates start and stop."""
    start, stop = np.searchsorted(evidence.lattice.field, [index, index + 1]).tolist()
    return start, stop


def field_evidence(evidence: Evidence, index: int) -> Evidence:
    """One field's evidence, as if it were a page of its own."""
    return renumbered(take(evidence, slice(*field_rows(evidence, index))), -index)


def lesson_part(lesson: Lesson, start: int, stop: int) -> Lesson:
    """What candidates `start` to `stop - 1` teach, with their rows counted from 0."""
    part = lesson.part(slice(*np.searchsorted(lesson.rows, [start, stop]).tolist()))
    return replace(part, rows=part.rows - start)


def renumbered(evidence: Evidence, by: int) -> Evidence:
    """The evidence with this much added to its fields' indices."""
    return replace(evidence, lattice=replace(evidence.lattice, field=evidence.lattice.field + by))
