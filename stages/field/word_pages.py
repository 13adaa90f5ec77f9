"""Has the word recogniser read one writer's pages, after the character reader, learning from each field as it goes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samehand.stages.adaptation.output_layer import OutputCorrection, with_steps
from samehand.stages.field.reader import Strategy
from samehand.stages.field.spelling import skeleton
from samehand.stages.field.types import TYPES
from samehand.stages.field.words import WordField, WordReader
from samehand.stages.form import Field
from samehand.stages.records import Decision, OutputStep, PageFeatures, Reading, WordFrames

# The indices of some forms, each with the values that have been verified in each of its fields, one to a line.
Values = Sequence[tuple[int, list[str]]]


def word_field(field: Field, words: WordFrames, values: str, by_characters: Reading) -> WordField:
    """The character reader has no say on joined-up writing, on several lines, or on a line in which it sees nothing."""
    heard = not (TYPES[field.type].joined or len(words.breaks) or (len(words.frames) and not by_characters.value))
    return WordField(field, words, values, by_characters if heard else None)


def with_words(
    reader: WordReader,
    strategy: Strategy,
    pages: list[PageFeatures],
    fields: list[list[Field]],
    decisions: list[Decision],
    correction: OutputCorrection | None,
    values: Values,
) -> list[Decision]:
    """The character reader's decisions, revised. In a second pass, each field gains from all the others."""
    adapts = strategy.adaptation is not None
    known, correction = (dict(values), correction) if adapts else ({}, None)
    wanted = {
        (p, i): word_field(fields[p][i], words, known[page.form][i] if known else "", decisions[p].readings[i])
        for p, page in enumerate(pages)
        for i, words in enumerate(page.words)
        if words
    }
    read: dict[tuple[int, int], tuple[Reading, tuple[OutputStep, ...]]] = {}
    for place, one in wanted.items():
        read[place] = reader(one, correction, learn=adapts)
        correction = with_steps(correction, read[place][1])
    if strategy.two_pass and len(wanted) > 1:
        for place, (_, steps) in read.items():
            read[place] = reader(wanted[place], with_steps(correction, steps, -1))[0], steps
    return [
        _revised(decision, page, {i: read[p, i] for i, words in enumerate(page.words) if words})
        for p, (decision, page) in enumerate(zip(decisions, pages, strict=True))
    ]


def _revised(
    decision: Decision, page: PageFeatures, read: dict[int, tuple[Reading, tuple[OutputStep, ...]]]
) -> Decision:
    """With these fields' new readings. The character reader learns nothing where it was overruled."""
    if not read:
        return decision
    readings = [read[i][0] if i in read else reading for i, reading in enumerate(decision.readings)]
    agreed = [
        skeleton(str(a.value)) == skeleton(str(b.value)) for a, b in zip(readings, decision.readings, strict=True)
    ]
    labels = decision.soft_labels.part(np.array(agreed)[page.evidence.lattice.field[decision.soft_labels.rows]])
    steps = tuple(replace(step, field=i) for i, (_, own) in read.items() for step in own)
    return Decision(readings, replace(labels, steps=steps))
