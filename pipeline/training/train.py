"""The steps from a recipe to a model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rich.progress import Progress

from samehand.pipeline.errors import UsageError
from samehand.pipeline.training.calibrate import UNCALIBRATED, Trials, calibrate, run_trials
from samehand.pipeline.training.corpus import Source
from samehand.pipeline.training.line_dataset import make_dataset
from samehand.pipeline.training.recipe import Recipe
from samehand.pipeline.training.samples import Written, label_candidates, write_out
from samehand.pipeline.training.segment_scorer import fit_segment_scorer
from samehand.pipeline.training.style_fit import fit_style
from samehand.stages.alphabet import BUNDLED
from samehand.stages.arrays import Array, take
from samehand.stages.features import features, raw_features
from samehand.stages.features.chain_code import COUNT
from samehand.stages.model import Model
from samehand.stages.segmentation.segmenter import Segmenter, proposer_for
from samehand.stages.singlet.classifier import Singlet

MOST_A_WRITER = 300  # characters in one pass over a writer
MARKS = 0.03  # punctuation and blots for each character


@dataclass(frozen=True)
class Trainer:
    """Runs a recipe."""

    recipe: Recipe
    sources: list[Source]
    progress: Progress

    def network(self, checkpoint: Path) -> tuple[bytes, Array] | None:
        """The line network and its own classifier, if the recipe has one."""
        schedule = self.recipe.network
        if schedule is None:
            return None
        try:
            from samehand.pipeline.training.network import train_network
        except ModuleNotFoundError as error:
            raise UsageError("this recipe trains a network, which needs samehand's `train` extra") from error
        composing = self.progress.add_task("Composing fields", total=schedule.lines)
        dataset = make_dataset(
            self.sources, schedule.lines, self.recipe.seed, lambda n: self.progress.advance(composing, n)
        )
        task = self.progress.add_task("Training the network", total=schedule.steps)
        return train_network(
            dataset, schedule, self.recipe.seed, checkpoint, lambda step, *_: self.progress.update(task, completed=step)
        )

    def model(self, trained: tuple[bytes, Array] | None) -> tuple[Model, Trials]:
        """The calibrated model, and how it read the validation writers."""
        network, head = trained or (None, None)
        recipe, rng = self.recipe, np.random.default_rng(self.recipe.seed)
        segmenter = Segmenter([], proposer_for(network))
        deslant = network is None  # beside an embedding, the plain chain code is enough
        parts = []
        for writer, fields in enumerate(self._writers("Describing characters", recipe.characters, recipe.worn, rng)):
            labelled = label_candidates(segmenter, fields)
            found = labelled.labels != ""
            described = raw_features(take(labelled.candidates, found), deslant)
            parts.append((described, labelled.labels[found], np.full(found.sum(), writer)))
        raw, labels, writers = (np.concatenate(column) for column in zip(*parts, strict=True))
        classes, numbers = np.unique(labels, return_inverse=True)
        self._check(classes.tolist())
        projection = principal_axes(raw, numbers, recipe.embedding_dims, recipe.chain_code_dims)
        style = fit_style(raw @ projection, numbers, writers, recipe.factors, recipe.styles)
        model = Model(recipe.name, classes.tolist(), network, projection, style, None, UNCALIBRATED, deslant=deslant)
        if head is None:
            model = replace(
                model, segment_scorer=fit_segment_scorer(*self._scorer_inputs(model, segmenter, rng), recipe.seed)
            )
        else:
            model = replace(model, head=head[:, [BUNDLED.index(label) for label in model.classes]])
        trials = run_trials(model, self._writers("Calibrating", 5 * recipe.calibration_fields, 0.45, rng, True), rng)
        return replace(model, calibration=calibrate(trials)), trials

    def _check(self, classes: list[str]) -> None:
        wanted = {
            label
            for s in self.sources
            for hand in s.training + s.validation
            for label in np.unique(hand.labels).tolist()
        }
        if lost := sorted(wanted - set(classes)):
            raise UsageError(f"no training writer has a legible sample of: {' '.join(lost)}")
        if len(classes) < 2:
            raise UsageError("training needs at least two different labels")

    def _scorer_inputs(self, model: Model, segmenter: Segmenter, rng: np.random.Generator) -> tuple[Array, Array]:
        singlet, inputs, whole = Singlet(model), [], []
        for fields in self._writers("Learning what is no character", self.recipe.characters // 2, 0.45, rng):
            labelled = label_candidates(segmenter, fields)
            clear = labelled.whole >= 0
            described = features(labelled.candidates, model)
            inputs.append(singlet.scorer_inputs(labelled.candidates, described, labelled.types)[clear])
            whole.append(labelled.whole[clear] > 0)
        return np.concatenate(inputs), np.concatenate(whole)

    def _writers(
        self, title: str, characters: int, worn: float, rng: np.random.Generator, validation: bool = False
    ) -> Iterator[list[Written]]:
        """One writer's fields at a time, going round each source until it has given its share."""
        task = self.progress.add_task(title, total=characters)
        total = sum(source.recipe.style for source in self.sources)
        for source in self.sources:
            hands = source.validation if validation else source.training
            order, owed, turn = rng.permutation(len(hands)), characters * source.recipe.style / total, 0
            while owed > 0:
                hand = hands[order[turn % len(hands)]]
                yield list(write_out(hand, MOST_A_WRITER, worn, MARKS, rng))
                given = min(len(hand.labels), MOST_A_WRITER)
                self.progress.advance(task, given)
                owed, turn = owed - given, turn + 1


def principal_axes(raw: Array, classes: Array, embedding_dims: int, chain_code_dims: int) -> Array:
    """(raw, d): the leading principal components of the embedding and of the chain code, all classes counting alike."""
    weights = np.bincount(classes)[classes] ** -0.5
    covariance = np.cov(raw, rowvar=False, aweights=weights)
    blocks = []
    for block, dims in ((slice(-COUNT), embedding_dims), (slice(-COUNT, None), chain_code_dims)):
        values, vectors = np.linalg.eigh(covariance[block, block])
        if len(values) and dims:
            axes = np.zeros((len(covariance), min(dims, len(values))), np.float32)
            axes[block] = vectors[:, -dims:] / np.sqrt(values[-dims:].mean())
            blocks.append(axes)
    return np.hstack(blocks)
