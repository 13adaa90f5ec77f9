"""One model's stages, for some forms. pipeline/run/stages.py calls them in order."""

from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import Self

import numpy as np

from samehand.stages.adaptation.alignment import verified_labels
from samehand.stages.adaptation.profiles import Adapter, Profile
from samehand.stages.arrays import concatenate, take
from samehand.stages.features import features
from samehand.stages.features.word_network import WordNetwork
from samehand.stages.field.page_rules import conclude
from samehand.stages.field.reader import FieldReader, Strategy
from samehand.stages.field.types import TYPES
from samehand.stages.field.word_pages import Values, with_words, word_field
from samehand.stages.field.words import WordReader
from samehand.stages.form import Field, Form
from samehand.stages.model import Model
from samehand.stages.records import (
    NO_LABELS,
    Decision,
    Described,
    Evidence,
    PageFeatures,
    Reading,
    Region,
    Segmented,
    SoftLabels,
    WordFrames,
)
from samehand.stages.segmentation.lines import LineFinder
from samehand.stages.segmentation.segmenter import Segmenter, proposer_for
from samehand.stages.singlet.classifier import Singlet, plain_digits

HALF_LIFE = 600  # characters after which evidence about a writer counts half


class Recogniser:
    """Keeps nothing from one page to the next: a profile goes in, and a new one comes out."""

    def __init__(self, model: Model, forms: list[Form], strategy: Strategy, half_life: float = HALF_LIFE) -> None:
        self.model, self.forms, self.strategy, words = model, forms, strategy, model.words
        self.segmenter = Segmenter(forms, proposer_for(model.network), LineFinder(words.finder) if words else None)
        self.word_network = WordNetwork(words) if words else None
        self.word_reader = WordReader(words) if words else None
        self.singlet = Singlet(model)
        self.read_fields = FieldReader(model, strategy)
        self.read_unadapted = FieldReader(model, replace(strategy, adaptation=None, classifier=None))
        method = self.read_fields.method
        self.adapt = Adapter(model.style, half_life, bool(method and method.scatter))

    def for_forms(self, forms: list[Form]) -> Self:
        """The same model for other forms, without preparing it again."""
        other = copy(self)
        other.forms, other.segmenter = forms, Segmenter(forms, self.segmenter.proposer, self.segmenter.finder)
        return other

    def segment(self, form: int, regions: list[Region]) -> Segmented:
        """The segmentation stage, once the fields of the form with this index are found."""
        if any(region.lone for region in regions):  # its lines tell the character reader what is no writing
            regions, lines = self.segmenter.find_lines(form, regions, np.zeros(len(regions), bool))
            return replace(self.segmenter.find_characters(form, regions), lines=lines)
        segmented = self.segmenter.find_characters(form, regions)
        plain = plain_digits(segmented.candidates, self.model, len(regions))
        regions, lines = self.segmenter.find_lines(form, segmented.regions, plain)
        return replace(segmented, regions=regions, lines=lines)

    def describe(self, segmented: Segmented) -> Described:
        """The features stage."""
        words = [self.word_network(lines) if self.word_network and lines else None for lines in segmented.lines]
        return Described(features(segmented.candidates, self.model), words)

    def classify(self, segmented: Segmented, described: Described) -> PageFeatures:
        """The singlet stage."""
        fields = self.forms[segmented.form].fields
        evidence = self.singlet(segmented.candidates, described.features, [field.type for field in fields] or ["any"])
        regions = list(map(_with_direct_reading, segmented.regions, fields))
        return PageFeatures(segmented.form, regions, segmented.candidates.glyphs, evidence, described.words)

    def decide(self, pages: list[PageFeatures], profile: Profile, values: Values) -> list[Decision]:
        """The field stage, for one page or for several by the same writer, which then inform each other."""
        fields = [list(map(_as_filled, self.forms[page.form].fields, page.regions)) for page in pages]
        first_field = np.cumsum([0, *map(len, fields)]).tolist()
        first_row = np.cumsum([0, *(len(page.evidence.features) for page in pages)]).tolist()
        together = concatenate([renumbered(page.evidence, by) for page, by in zip(pages, first_field, strict=False)])
        if not first_field[-1]:  # pages of instructions
            return [Decision([], NO_LABELS) for _ in pages]
        decision = self.read_fields(together, [field for own in fields for field in own], profile.stats)
        decisions = [
            Decision(decision.readings[slice(*first_field[i : i + 2])], labels_part(decision.soft_labels, *rows))
            for i, rows in enumerate(pairwise(first_row))
        ]
        if self.word_reader:
            decisions = with_words(self.word_reader, self.strategy, pages, fields, decisions, profile.words, values)
        return [
            replace(decision, readings=conclude(decision.readings, own, page.regions))
            for decision, own, page in zip(decisions, fields, pages, strict=True)
        ]

    def read_alone(self, page: PageFeatures, index: int) -> Reading:
        """One field of a page, without adaptation and without the rules that involve other fields."""
        region = page.regions[index]
        field = replace(_as_filled(self.forms[page.form].fields[index], region), sum_of=())
        decision = self.read_unadapted(field_evidence(page.evidence, index), [field], self.adapt.blank.stats)
        reading, words = decision.readings[0], page.words[index]
        if self.word_reader and words:
            reading = self.word_reader(word_field(field, words, "", reading), None)[0]
        return conclude([reading], [field], [region])[0]

    def verified_labels(
        self, evidence: Evidence, words: WordFrames | None, field: Field, value: str | bool, profile: Profile
    ) -> SoftLabels:
        """What one field teaches a profile that has not yet learned from it, now that its value is known."""
        labels = verified_labels(self.singlet, evidence, field, value)
        if not (self.word_reader and words and value):
            return labels
        return replace(labels, steps=self.word_reader.verified(words, field, str(value), profile.words))


def _with_direct_reading(region: Region, field: Field) -> Region:
    """The region with its reading, if the field is of a type that holds no characters."""
    look = TYPES[field.type].look
    return replace(region, reading=look(region, field)) if look else region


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


def labels_part(soft_labels: SoftLabels, start: int, stop: int) -> SoftLabels:
    """The labels of candidates `start` to `stop - 1`, with their rows counted from 0."""
    part = soft_labels.part(slice(*np.searchsorted(soft_labels.rows, [start, stop]).tolist()))
    return replace(part, rows=part.rows - start)


def field_labels(page: PageFeatures, soft_labels: SoftLabels, index: int) -> SoftLabels:
    """One field's share of its page's labels, as if it were a page of its own."""
    steps = tuple(replace(step, field=0) for step in soft_labels.steps if step.field == index)
    return replace(labels_part(soft_labels, *field_rows(page.evidence, index)), steps=steps)


def renumbered(evidence: Evidence, by: int) -> Evidence:
    """The evidence with this much added to its fields' indices."""
    return replace(evidence, lattice=replace(evidence.lattice, field=evidence.lattice.field + by))
