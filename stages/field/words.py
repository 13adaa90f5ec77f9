"""Reads a field from the word network's frames, in its writer's hand, under its own rules and values."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from samehand.stages.adaptation.output_layer import (
    GUESSED,
    SLIGHT,
    VERIFIED,
    OutputCorrection,
    corrected_logits,
    step_toward,
)
from samehand.stages.arrays import normalise
from samehand.stages.field.language import Language, Prior, ValueModel
from samehand.stages.field.paths import Hypothesis
from samehand.stages.field.rules import SLIP, apply_rules, broken_rule, reading_of, value_of
from samehand.stages.field.second_opinion import by_characters, with_second_opinion
from samehand.stages.field.spelling import spaced
from samehand.stages.field.types import TYPES
from samehand.stages.field.word_confidence import Support, group_of, signals
from samehand.stages.field.word_search import search
from samehand.stages.form import Field
from samehand.stages.model import WordModel
from samehand.stages.records import OutputStep, Reading, WordFrames
from samehand.stages.singlet.frames import FrameScorer

UNWRITTEN = 0.03  # the prior odds that a line which was found says nothing
ODD = 0.5  # if the word network gives this much to what the type cannot hold, a person must look
NEW_VALUE = 0.1  # the least prior odds, against a known value, that its best rival is a new one
OVERRULED = 0.7  # the most confidence in a known value that the ink would not have chosen
ASSENT = 0.01  # the word network assents to a number to which it gives this much
TRUSTED = 0.5  # the least confidence at which a guess is learned from


@dataclass(frozen=True)
class WordField:
    """A field to read."""

    field: Field
    words: WordFrames
    values: str  # those verified in it, one to a line
    by_characters: Reading | None  # the character reader's opinion


class WordReader:
    """Decodes by beam search, and joins the character reader's opinion in as a product of experts."""

    def __init__(self, model: WordModel) -> None:
        self.model = model
        self.scorer = cache(lambda type_name: FrameScorer(model, type_name))
        self.language = cache(lambda name: Language(model.language, model.alphabet, self.scorer(name).symbols))
        self.values = lru_cache(64)(self._values)

    def __call__(
        self, one: WordField, correction: OutputCorrection | None, learn: bool = False
    ) -> tuple[Reading, tuple[OutputStep, ...]]:
        """The reading and, with `learn`, the step that the writer's profile may take toward it."""
        field, kind, scorer = one.field, TYPES[one.field.type], self.scorer(one.field.type)
        logits = corrected_logits(scorer, one.words, correction)
        general = None if kind.numeric else Prior(self.language(field.type))
        own = Prior(general.language, self.values(field.type, one.values)) if general and one.values else general
        ink = search(scorer.chances(logits, one.words.breaks), scorer.symbols, field, general, own)
        found = _hypotheses(ink, own, one)

        # The less clear the ink, the less a word that breaks a rule says about the writer.
        clear = max(math.exp(5 * max(ink.values())), 1e-12) if kind.words else 1
        ruled = apply_rules(found, field, SLIP * clear)
        value, chance = ruled.values[0]
        spellings = sorted((text for text in ink if _value(text, one) == value), key=lambda text: -ink[text])
        unaided = _by_value(found if own is general else _hypotheses(ink, general, one), field)
        rival = max((other for text, other in unaided.items() if text != value), default=0)
        known = own and own.values and value in own.values.known
        support = Support(
            chance=chance,
            unruled=ruled.by_ink,
            general=unaided[value],
            ink=sum(math.exp(ink[text]) for text in spellings),
            characters=by_characters(one.by_characters, value, kind) if one.by_characters else None,
            margin=math.log((unaided[value] + 1e-9) / (rival + 1e-9)) if known else None,
            plausibility=general.whole(spellings[0]) / (len(spellings[0]) + 1) if general and spellings else 0,
        )
        row = np.array(signals(support, len(value), one.words.sureness))
        confidence = float(self.model.calibration.confidence(row[None], np.array([group_of(kind)]))[0])
        other = one.by_characters
        if kind.numeric and other and other.value == value and support.ink > ASSENT:
            confidence = max(confidence, other.confidence)  # assent cannot make the character reader less sure
        if support.margin is not None:
            confidence = min(confidence, max(1 / (1 + NEW_VALUE * math.exp(-support.margin)), OVERRULED))
        # Where nothing was seen, there is nothing to calibrate.
        reading = _with_doubts(reading_of(ruled, confidence if value else chance, row), one, ink)
        if (
            not (learn and spellings and reading.confidence > TRUSTED and not reading.reason)
            or support.ink > 1 - SLIGHT
        ):
            return reading, ()
        return reading, step_toward(scorer, one.words, logits, spellings[:1], GUESSED)

    def verified(
        self, words: WordFrames, field: Field, value: str, correction: OutputCorrection | None
    ) -> tuple[OutputStep, ...]:
        """The step that the writer's profile takes, now that the field's value is known."""
        kind, scorer = TYPES[field.type], self.scorer(field.type)
        spellings = [value] if kind.words else kind.spellings(value, field)
        return step_toward(scorer, words, corrected_logits(scorer, words, correction), spellings, VERIFIED)

    def _values(self, type_name: str, values: str) -> ValueModel:
        return ValueModel(self.language(type_name), Counter(values.split("\n")))


def _hypotheses(ink: dict[str, float], prior: Prior | None, one: WordField) -> list[Hypothesis]:
    """The strings with their posterior log probabilities, best first."""
    scores = {text: score + (prior.whole(text) if prior else 0) for text, score in ink.items()}
    if "" in scores and one.words.inked:
        scores[""] += math.log(UNWRITTEN)
    if one.by_characters:
        scores = with_second_opinion(scores, one.by_characters, one.field, lambda text: _value(text, one))
    shares = normalise(np.array(list(scores.values()))).tolist()
    found = [Hypothesis(share, spaced(text, one.words.cells), ()) for text, share in zip(scores, shares, strict=True)]
    return sorted(found, key=lambda hypothesis: -hypothesis.score)


def _by_value(found: list[Hypothesis], field: Field) -> defaultdict[str, float]:
    chances = defaultdict[str, float](float)
    for hypothesis in found:
        chances[value_of(hypothesis.symbols, field)[0]] += math.exp(hypothesis.score)
    return chances


def _value(text: str, one: WordField) -> str:
    return value_of(spaced(text, one.words.cells), one.field)[0]


def _with_doubts(reading: Reading, one: WordField, ink: dict[str, float]) -> Reading:
    """With the reasons for review that the string itself does not show."""
    numeric, other = TYPES[one.field.type].numeric, one.by_characters
    doubts = [
        other.reason if numeric and other and other.value == reading.value else reading.reason,
        _odd(ink, one.field) if numeric else None,
        "there is ink, but no writing was found" if one.words.inked and not reading.value else None,
        "there are several lines" if numeric and len(one.words.breaks) else None,
    ]
    return replace(reading, reason=next(filter(None, doubts), None))


def _odd(ink: dict[str, float], field: Field) -> str | None:
    """Why the type cannot hold what the word network sees, which no second opinion may hide."""
    kind, odd = TYPES[field.type], defaultdict[str, float](float)
    for text, score in ink.items():
        value, reason = kind.value(text, field)
        unseen = not all(map(kind.weight, text))  # it has a sign that the character reader does not look for
        if reason := reason or (broken_rule(value, Field("", field.type)) if unseen else None):
            odd[reason] += math.exp(score)
    return max(odd, key=odd.__getitem__) if sum(odd.values()) > ODD * sum(map(math.exp, ink.values())) else None
