"""Goes on training a model's word network on the fields verified in a state folder, and tests it on some held out."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from rich.progress import Progress
from scipy.stats import binomtest

from samehand.pipeline.errors import UsageError
from samehand.pipeline.evaluation.scoring import Score
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import PageJob
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.run.stages import advance
from samehand.pipeline.store.fields import ink_of, verified
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.synthesis.words import Writing
from samehand.pipeline.training.calibrate import Trials
from samehand.pipeline.training.characters import validation_writers
from samehand.pipeline.training.descent import Descent
from samehand.pipeline.training.words.calibration import refitted
from samehand.pipeline.training.words.corpus import Corpus, pick
from samehand.pipeline.training.words.ctc import COLUMNS, descend
from samehand.pipeline.training.words.export import trainable, with_network
from samehand.pipeline.training.words.recipe import WordsRecipe
from samehand.pipeline.training.words.samples import FINE
from samehand.stages.adaptation.output_layer import LONGEST, WORST
from samehand.stages.field.ctc import forward_backward
from samehand.stages.field.types import TYPES
from samehand.stages.field.word_confidence import group_of
from samehand.stages.form import Field, Form
from samehand.stages.model import Model
from samehand.stages.records import Reading, Region
from samehand.stages.segmentation.line_image import HEIGHT, SPREAD

FEWEST, MOST = 50, 20_000  # verified fields; past the most, the latest are used
HELD_OUT, ENOUGH_WRITERS = 0.2, 5
PASSES, RATE, STEPS = 12, 0.0006, (10, 4000)
REHEARSAL = 0.25  # the share of lines that are synthetic, so that characters which the site lacks are not forgotten
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Example:
    """A verified field."""

    group: str  # its writer, or its page if it has none
    field: Field
    region: Region
    value: str


@dataclass(frozen=True)
class Tuned:
    """The new model, and how both read the held-out fields."""

    model: Model
    trained_on: int
    by_writer: bool  # whether whole writers were held out
    before: Score
    after: Score
    verdict: str  # better, worse, or not clearly different


@dataclass(frozen=True)
class _Mix:
    lines: list[Writing]
    synthetic: Corpus

    def __call__(self, rng: np.random.Generator) -> Writing:
        return self.synthetic.draw(rng) if rng.random() < REHEARSAL else pick(self.lines, rng)


def fine_tune(base: Model, name: str, folder: Path, progress: Progress) -> Tuned:
    """The held-out fields are never trained on. They also refit the new network's confidence."""
    if base.words is None:
        raise UsageError(f"--from: the model {base.name} has no word network to go on training; use default")
    examples, by_writer = _examples(folder)
    held = validation_writers({example.group for example in examples}, HELD_OUT)
    training, testing = ([one for one in examples if (one.group in held) == out] for out in (False, True))
    engine = Engine(Settings(), base, [])
    lines = [line for one in progress.track(training, description="Finding lines") if (line := _line(engine, one))]
    if len(lines) < FEWEST // 2:
        raise UsageError(f"only {len(lines)} verified fields of {folder} show writing that fits their value")

    torch.manual_seed(0)
    draw = _Mix(lines, Corpus(WordsRecipe(steps=1, finder_steps=1, texts=5000), folder, [], 0))
    columns = sum(line.ink.shape[1] for line in lines) / FINE / (1 - REHEARSAL)
    network, steps = trainable(base.words), int(np.clip(PASSES * columns / COLUMNS, *STEPS))
    task = progress.add_task("Training the word network", total=steps)
    descent = Descent(network, RATE, steps, None)
    descend(descent, draw, base.words.alphabet, steps, 0, lambda step, _: progress.update(task, completed=step))
    words = with_network(base.words, network, draw)
    model = replace(base, name=name, words=words)

    old, new = (_read(Engine(Settings(), one, []), testing) for one in (base, model))
    rows = [
        (reading.signals, reading.value == one.value, group_of(TYPES[one.field.type]), True, not reading.reason)
        for reading, one in zip(new, testing, strict=True)
        if len(reading.signals) == words.calibration.weights.shape[1] - 1 and reading.value
    ]
    if rows:
        calibration = refitted(words.calibration, Trials(*map(np.array, zip(*rows, strict=True))))
        model = replace(model, words=replace(words, calibration=calibration))
    before, after = (_score(readings, testing) for readings in (old, new))
    return Tuned(model, len(lines), by_writer, before, after, _verdict(old, new, testing))


def _examples(folder: Path) -> tuple[list[Example], bool]:
    """The latest verified fields that the word recogniser reads, and whether they are grouped by writer."""
    with Ledger(folder) as ledger:
        stored = [(one.number, one["writer"], one["id"], one.field, str(one.value)) for one in verified(ledger)]
        stored = [entry for entry in stored if TYPES[entry[3].type].in_line][-MOST:]
        if len(stored) < FEWEST or len({entry[2] for entry in stored}) < 2:
            raise UsageError(
                f"{folder} has {len(stored)} verified fields of writing. Training needs {FEWEST} from several pages, "
                "and gains most from thousands: verify more with samehand review or samehand correct"
            )
        by_writer = len({entry[1] for entry in stored if entry[1]}) >= ENOUGH_WRITERS
        return [
            Example(
                writer if by_writer and writer else page, replace(field, sum_of=()), ink_of(ledger, n).region(), value
            )
            for n, writer, page, field, value in stored
        ], by_writer


def _line(engine: Engine, example: Example) -> Writing | None:
    """The field's lines end to end, with the way of writing its value that best fits them."""
    recogniser, kind, value = engine.recogniser, TYPES[example.field.type], example.value
    assert recogniser.segmenter.finder and recogniser.word_network and recogniser.word_reader
    lines = recogniser.segmenter.finder(example.region, kind.words)[1]
    if kind.words:
        spellings = [value] if kind.joined else [value.upper(), value.title(), value.lower()]
    else:
        spellings = [way.replace("/", gap) for way in kind.spellings(value, example.field) for gap in "/.-"]
    words, scorer = recogniser.word_network(lines), recogniser.word_reader.scorer("text")
    spellings = [text for text in spellings if set(text) <= set(scorer.index) and len(text) <= LONGEST]
    if not (spellings and lines.images):
        return None
    chances = scorer.chances(scorer.logits(words), words.breaks)
    fit, text = max((forward_backward(chances, [scorer.index[c] for c in text])[0], text) for text in set(spellings))
    ink = cv2.resize(np.hstack(lines.images), None, fx=FINE, fy=FINE, interpolation=cv2.INTER_CUBIC)
    return Writing(ink, text, FINE * HEIGHT / 2, FINE * SPREAD, real=True) if fit > WORST * (len(text) + 2) else None


def _read(engine: Engine, examples: list[Example]) -> list[Reading]:
    readings = []
    for example in examples:
        own = engine.for_forms([Form(None, [example.field])])
        page = advance(own, PageJob(PageResult("", "", 1, "ok"), "segmentation", regions=[example.region])).observation
        readings.append(own.recogniser.read_alone(page, 0) if page else Reading("", 0, None, [], np.zeros(0)))
    return readings


def _score(readings: list[Reading], examples: list[Example]) -> Score:
    score = Score()
    for reading, example in zip(readings, examples, strict=True):
        score.add(str(reading.value), example.value)
    return score


def _verdict(old: list[Reading], new: list[Reading], examples: list[Example]) -> str:
    """A sign test on the fields in which one model makes fewer errors than the other."""
    gains = np.array([
        Levenshtein.distance(str(before.value), one.value) - Levenshtein.distance(str(after.value), one.value)
        for before, after, one in zip(old, new, examples, strict=True)
    ])  # fmt: skip
    wins, losses = np.count_nonzero(gains > 0), np.count_nonzero(gains < 0)
    if wins + losses == 0 or binomtest(wins, wins + losses).pvalue > SIGNIFICANCE:
        return "not clearly different"
    return "better" if wins > losses else "worse"
