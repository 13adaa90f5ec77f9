"""Trains a model on a user's own characters, of which there may be very few.

Every writer is needed for the fit, so none is set aside for good. Whatever must be learned from unfamiliar
writing (the segment scorer, the tie-breakers' weights, confidence, and the error reported) is learned from each
fold under a model fitted on the others. The final model is fitted on all of them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from rich.progress import Progress

from samehand.pipeline.errors import UsageError
from samehand.pipeline.knowledge.strokes import Strokes
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.training.calibrate import UNCALIBRATED, Trials, run_trials
from samehand.pipeline.training.pairs import LabelledGlyphs, Pair, fit_pairs
from samehand.pipeline.training.plan import Plan
from samehand.pipeline.training.samples import Labelled, Written, label_candidates
from samehand.pipeline.training.segment_scorer import fit_segment_scorer
from samehand.pipeline.training.style_fit import fit_style
from samehand.pipeline.training.train import principal_axes
from samehand.pipeline.training.variants import as_they_are, distorted, fields_by, lines_by, some
from samehand.stages.arrays import Array, concatenate
from samehand.stages.features import raw_features
from samehand.stages.model import Model, Perceptron
from samehand.stages.segmentation.cuts import Cutter
from samehand.stages.segmentation.segmenter import Segmenter
from samehand.stages.singlet.classifier import Singlet

DIMS, FACTORS, STYLES = 80, 8, 4
SAMPLE_SIZE = 150  # characters by one real or made-up writer
COPIES, FEWEST, ENOUGH = 20, 3000, 18_000  # a sample is distorted this often, within these totals
SCORED = 120_000  # the most candidates that the segment scorers learn from
WORN = 0.12
TRIED = 3000  # the most held-out characters that are read in each way
UNREPORTED = "made-up writers"


@dataclass(frozen=True)
class WriterSample:
    """One real or made-up writer's fields, segmented."""

    fold: int
    made_up: bool
    labelled: Labelled  # without its glyphs
    raw: Array  # (candidates, features)
    glyphs: Array  # of the labelled candidates alone


@dataclass(frozen=True)
class Trained:
    """A model that is yet to be calibrated, and how the held-out folds read."""

    model: Model
    trials: Trials | None  # None if no label has a second sample to hold out
    samples: int  # the different characters in those trials
    errors: dict[str, tuple[int, int]]  # for each kind of field: how many were read, and how many wrongly
    pairs: list[Pair]


def train(name: str, plan: Plan, prototypes: dict[str, Strokes], progress: Progress) -> Trained:
    """With `prototypes`, the model gets tie-breakers."""
    rng = np.random.default_rng(0)
    writer_samples = list(_writer_samples(plan, rng, progress))
    found = [sample.labelled.labels != "" for sample in writer_samples]
    labels = np.concatenate([sample.labelled.labels[rows] for sample, rows in zip(writer_samples, found, strict=True)])
    if lost := sorted(set(plan.classes) - set(labels.tolist())):
        raise UsageError(f"there is no legible sample of: {' '.join(lost)}")
    raw = np.concatenate([sample.raw[rows] for sample, rows in zip(writer_samples, found, strict=True)])
    classes = np.searchsorted(plan.classes, labels)
    writers = np.repeat(np.arange(len(writer_samples)), [rows.sum() for rows in found])
    folds, made_up = np.array([(sample.fold, sample.made_up) for sample in writer_samples])[writers].T
    projection = principal_axes(raw, classes, 0, DIMS)

    def fitted(rows: Array) -> Model:
        rows = rows | ~np.isin(classes, classes[rows])  # a label that one fold alone has cannot be held out
        style = fit_style(raw[rows] @ projection, classes[rows], writers[rows], FACTORS, STYLES)
        return Model(name, plan.classes, None, projection, style, None, UNCALIBRATED)

    *models, final = (fitted(folds != k) for k in progress.track(range(len(plan.folds) + 1), description="Fitting"))
    singlets = [Singlet(model) for model in models]
    scorers = _scorers(writer_samples, singlets, rng, progress)
    pairs = []
    if prototypes:
        scores = np.concatenate([singlet.densities(raw[folds == k] @ projection) for k, singlet in enumerate(singlets)])
        glyphs = LabelledGlyphs(
            np.concatenate([sample.glyphs for sample in writer_samples]), classes, folds, made_up > 0, scores
        )
        pairs = fit_pairs(glyphs, plan.classes, prototypes, progress)
    models = [
        replace(model, segment_scorer=segment_scorer, tie_breakers=tuple(pair.held_out[k] for pair in pairs))
        for k, (model, segment_scorer) in enumerate(zip(models, scorers, strict=True))
    ]
    final = replace(final, segment_scorer=_averaged(scorers), tie_breakers=tuple(pair.breaker for pair in pairs))
    return Trained(final, *_try_out(models, plan, rng, progress), pairs)


def _writer_samples(plan: Plan, rng: np.random.Generator, progress: Progress) -> Iterator[WriterSample]:
    """Fold by fold: every sample as it was written, and then distorted copies until there are enough."""
    total = _size([hand for fold in plan.folds for hand in fold.hands])
    copies = max(min(max(COPIES * total, FEWEST), ENOUGH) / total, 1.5)
    task, segmenter = progress.add_task("Describing characters", total=round(copies * total)), Segmenter([], Cutter())
    for number, fold in enumerate(plan.folds):
        owed = copies * _size(fold.hands)
        for turn, hand in ((turn, part) for turn in count() for part in _parts(fold.hands, rng)):
            if turn and owed <= 0:
                break
            if turn:  # a writer's own scatter can be told from their habits only if they repeat each label
                repeats = math.ceil(3 * len(set(hand.labels)) / len(hand.labels))
                hand = distorted(some(hand, np.arange(len(hand.labels)).repeat(repeats)), rng)
            labelled = label_candidates(segmenter, fields_by(hand, WORN, rng))
            full = labelled.candidates
            light = replace(labelled, candidates=replace(full, glyphs=np.zeros(0, np.uint8)))
            yield WriterSample(
                number, turn > 0, light, raw_features(full, deslant=False), full.glyphs[labelled.labels != ""]
            )
            owed -= len(hand.labels)
            progress.advance(task, len(hand.labels))


def _size(hands: list[Hand]) -> int:
    return sum(len(hand.labels) for hand in hands)


def _parts(hands: list[Hand], rng: np.random.Generator) -> Iterator[Hand]:
    """All that the hands wrote, in random order, in parts of at most SAMPLE_SIZE characters by one writer."""
    parts = [
        (hand, rows)
        for hand in hands
        for rows in np.array_split(rng.permutation(len(hand.labels)), math.ceil(len(hand.labels) / SAMPLE_SIZE))
    ]
    return (some(*parts[index]) for index in rng.permutation(len(parts)))


def _scorers(
    writer_samples: list[WriterSample], singlets: list[Singlet], rng: np.random.Generator, progress: Progress
) -> list[Perceptron]:
    """For each fold, a segment scorer that learned from the other folds, each scored by a model to which it was new."""
    share, parts = SCORED / sum(len(sample.raw) for sample in writer_samples), []
    for sample in writer_samples:
        singlet, labelled = singlets[sample.fold], sample.labelled
        rows = (labelled.whole >= 0) & (rng.random(len(sample.raw)) < share)
        inputs = singlet.scorer_inputs(labelled.candidates, sample.raw @ singlet.model.projection, labelled.types)
        parts.append((inputs[rows].astype(np.float32), labelled.whole[rows] > 0, np.full(rows.sum(), sample.fold)))
    inputs, whole, folds = (np.concatenate(column) for column in zip(*parts, strict=True))
    others = [(folds != k) | (len(singlets) == 1) for k in range(len(singlets))]
    return [
        fit_segment_scorer(inputs[rows], whole[rows], seed)
        for seed, rows in enumerate(progress.track(others, description="Learning what is no character"))
    ]


def _averaged(scorers: list[Perceptron]) -> Perceptron:
    return Perceptron(
        np.hstack([segment_scorer.hidden for segment_scorer in scorers]),
        np.hstack([segment_scorer.hidden_bias for segment_scorer in scorers]),
        np.hstack([segment_scorer.output for segment_scorer in scorers]) / len(scorers),
        float(np.mean([segment_scorer.output_bias for segment_scorer in scorers])),
    )


def _try_out(
    models: list[Model], plan: Plan, rng: np.random.Generator, progress: Progress
) -> tuple[Trials | None, int, dict[str, tuple[int, int]]]:
    """Reads each fold with the model that never saw it."""
    trials, samples, errors = [], 0, dict[str, tuple[int, int]]()
    for model, fold in zip(models, progress.track(plan.folds, description="Reading held-out writing"), strict=True):
        hands: list[Hand] = []
        for hand in _parts(fold.testable, rng):
            if _size(hands) < TRIED / len(models):
                hands.append(hand)
        samples += _size(hands)
        kinds: dict[str, list[list[Written]]] = {
            "single characters": [as_they_are(hand, rng) for hand in hands],
            "neat lines of 1 to 10": [lines_by(hand, 0, rng) for hand in hands * 2],
            "crowded or worn lines": [lines_by(hand, 1, rng) for hand in hands],
        }
        if not plan.by_writer:  # confidence must still allow for strangers, so made-up ones stand in
            kinds[UNREPORTED] = [fields_by(distorted(hand, rng), WORN, rng) for hand in hands * 4]
        for kind, writers in kinds.items() if hands else ():
            trials.append(run_trials(model, writers, rng))
            fields, wrong = errors.get(kind, (0, 0))
            written = sum(map(len, writers))
            errors[kind] = fields + written, wrong + written - int(trials[-1].right.sum())
    errors.pop(UNREPORTED, None)
    return concatenate(trials) if trials else None, samples, errors
