"""The steps from a recipe to a word recogniser."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import cv2
import numpy as np
from rich.progress import Progress

from samehand.pipeline.training.calibrate import Trials
from samehand.pipeline.training.corpus import Source
from samehand.pipeline.training.samples import write_out
from samehand.pipeline.training.words.calibration import Sample, calibrated, word_trials
from samehand.pipeline.training.words.corpus import Corpus, pick, transcribed
from samehand.pipeline.training.words.ctc import best_path, train_word_network
from samehand.pipeline.training.words.export import word_model
from samehand.pipeline.training.words.finder import train_finder
from samehand.pipeline.training.words.language import count_language
from samehand.pipeline.training.words.networks import WordNetwork
from samehand.pipeline.training.words.real_lines import mislabelled, straightened
from samehand.pipeline.training.words.recipe import WordsRecipe
from samehand.pipeline.training.words.samples import line_sample
from samehand.stages.alphabet import BLOT, WORDS
from samehand.stages.arrays import Array
from samehand.stages.field.rules import broken_rule
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field
from samehand.stages.model import Model

STREAM = 40  # fields that one writer is taken to fill in


@dataclass(frozen=True)
class WordTrainer:
    """Runs a recipe's `[words]` table."""

    recipe: WordsRecipe
    seed: int
    folder: Path
    characters: list[Source]
    progress: Progress

    def add_to(self, model: Model, finder_checkpoint: Path, checkpoint: Path) -> tuple[Model, Trials]:
        """The model with a calibrated word recogniser, and how that read the validation fields."""
        recipe, corpus = self.recipe, self._corpus(held_out=False)
        finding, reading = (
            self._task("Training the line finder", recipe.finder_steps),
            self._task("Training the word network", recipe.steps),
        )
        finder = train_finder(corpus, recipe.finder_steps, self.seed, finder_checkpoint, finding)
        network = train_word_network(corpus, recipe, self.seed, checkpoint, reading)
        transcripts = [line.text for lines in corpus.real for _, line in lines]
        language = count_language(transcripts, recipe.texts, self.seed)
        model = replace(model, words=word_model(network, WORDS, finder, language, corpus.draw))
        rng, task = np.random.default_rng([self.seed, 3]), self.progress.add_task("Calibrating words", total=None)
        trials = word_trials(model, self.validation(network, rng), rng, lambda: self.progress.advance(task))
        return calibrated(model, trials), trials

    def validation(self, network: WordNetwork, rng: np.random.Generator) -> Iterator[list[Sample]]:
        """One writer's fields at a time: every real line that was held out, and then made-up fields of every type."""
        for source in self.recipe.lines:
            lines = transcribed(source, self.folder, held_out=True)
            lines = [
                one
                for one in lines
                if not mislabelled(one.text, best_path(network, straightened(one.grey, one.text))[0])
            ]
            for _, own in groupby(lines, key=lambda line: line.writer):
                while part := list(islice(own, STREAM)):
                    kind = pick(["text", "upper"], rng, (0.7, 0.3))
                    yield _samples([(kind, line.grey, line.text) for line in part], harsh=True)
        corpus = self._corpus(held_out=True)
        for _ in range(self.recipe.calibration_fields // STREAM // 2):
            yield self._synthetic(corpus, rng)
            if sources := self._real_hands():
                hands = pick(sources, rng, [source.recipe.style for source in sources]).validation
                worn = rng.random() < 0.4
                fields = islice(write_out(pick(hands, rng), 300, worn, 0, rng), STREAM)
                yield _samples([(one.type, one.grey, "".join(one.line.labels)) for one in fields], worn)

    def _synthetic(self, corpus: Corpus, rng: np.random.Generator) -> list[Sample]:
        kind = pick(["text", "upper", "alnum", "digits", "number"], rng, (2, 3, 1, 1, 2))
        texts, mix = (corpus.numbers, "numbers") if TYPES[kind].numeric else (corpus.words, "capitals")
        lines = [
            corpus.synthetic(text, "words", rng) if kind == "text" else corpus.synthetic(text.upper(), mix, rng)
            for text in (pick(texts, rng) for _ in range(STREAM))
            if text != "/"  # nobody could tell it from a 1
        ]
        clean = rng.random() < 0.6
        crops = [255 - line_sample(line, pick(lines, rng), rng, clean) for line in lines]
        crops = [cv2.resize(crop, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC) for crop in crops]
        return _samples([(kind, crop, line.text) for crop, line in zip(crops, lines, strict=True)], not clean)

    def _real_hands(self) -> list[Source]:
        return [source for source in self.characters if source.recipe.files]

    def _corpus(self, held_out: bool) -> Corpus:
        hands = [source.validation if held_out else source.training for source in self._real_hands()]
        return Corpus(self.recipe, self.folder, hands, self.seed, held_out)

    def _task(self, title: str, steps: int) -> Callable[[int, float], None]:
        task = self.progress.add_task(title, total=steps)
        return lambda step, loss: self.progress.update(task, completed=step)


def _samples(fields: list[tuple[str, Array, str]], harsh: bool) -> list[Sample]:
    """From each field's type, picture and text. Text that the type cannot hold has no right reading."""
    samples = []
    for name, grey, text in fields:
        if in_line := TYPES[name].in_line:
            symbols = "".join(in_line(character)[0] for character in text)
            value, reason = TYPES[name].value(symbols, Field("", name))
            samples.append(Sample(name, grey, BLOT if reason or broken_rule(value, Field("", name)) else value, harsh))
    return samples
