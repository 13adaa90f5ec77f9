"""Trains a model on a user's own characters, of which there may be very few.

Every writer is needed for the fit, so none is set aside for good. Whatever must be learned from unfamiliar
writing (the judge, the tie-breakers' say, confidence, and the error reported) is learned from each fold
under a model fitted on the others. The final model is fitted on all of them.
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
from samehand.pipeline.training.judge import fit_judge
from samehand.pipeline.training.pairs import Pair, Seen, fit_pairs
from samehand.pipeline.training.plan import Plan
from samehand.pipeline.training.samples import Labelled, Written, label_candidates
from samehand.pipeline.training.style_fit import fit_style
from samehand.pipeline.training.train import principal_axes
from samehand.pipeline.training.variants import as_they_are, bent, fields_by, lines_by, some
from samehand.stages.arrays import Array, concatenate
from samehand.stages.features import raw_features
from samehand.stages.model import Model, Perceptron
from samehand.stages.segmentation import Segmenter
from samehand.stages.singlet import Singlet

DIMS, FACTORS, STYLES = 80, 8, 4
SITTING = 150  # characters by one real or made-up writer
COPIES, FEWEST, ENOUGH = 20, 3000, 18_000  # a sample is bent this often, within these totals
JUDGED = 120_000  # the most candidates that the judges learn from
WORN = 0.12
TRIED = 3000  # the most held-out characters that are read in each way
UNREPORTED = "made-up writers"


@dataclass(frozen=True)
class Sitting:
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
    sittings = list(_sittings(plan, rng, progress))
    found = [sitting.labelled.labels != "" for sitting in sittings]
    labels = np.concatenate([sitting.labelled.labels[rows] for sitting, rows in zip(sittings, found, strict=True)])
    if lost := sorted(set(plan.classes) - set(labels.tolist())):
        raise UsageError(f"there is no legible sample of: {' '.join(lost)}")
    raw = np.concatenate([sitting.raw[rows] for sitting, rows in zip(sittings, found, strict=True)])
    classes = np.searchsorted(plan.classes, labels)
    writers = np.repeat(np.arange(len(sittings)), [rows.sum() for rows in found])
    folds, made_up = np.array([(sitting.fold, sitting.made_up) for sitting in sittings])[writers].T
    projection = principal_axes(raw, classes, 0, DIMS)

    def fitted(rows: Array) -> Model:
        rows = rows | ~np.isin(classes, classes[rows])  # a label that one fold alone has cannot be held out
        style = fit_style(raw[rows] @ projection, classes[rows], writers[rows], FACTORS, STYLES)
        return Model(name, plan.classes, None, projection, style, None, UNCALIBRATED)

    *models, final = (fitted(folds != k) for k in progress.track(range(len(plan.folds) + 1), description="Fitting"))
    singlets = [Singlet(model) for model in models]
    judges = _judges(sittings, singlets, rng, progress)
    pairs = []
    if prototypes:
        scores = np.concatenate([singlet.densities(raw[folds == k] @ projection) for k, singlet in enumerate(singlets)])
        seen = Seen(np.concatenate([sitting.glyphs for sitting in sittings]), classes, folds, made_up > 0, scores)
        pairs = fit_pairs(seen, plan.classes, prototypes, progress)
    models = [
        replace(model, judge=judge, tie_breakers=tuple(pair.held_out[k] for pair in pairs))
        for k, (model, judge) in enumerate(zip(models, judges, strict=True))
    ]
    final = replace(final, judge=_averaged(judges), tie_breakers=tuple(pair.breaker for pair in pairs))
    return Trained(final, *_try_out(models, plan, rng, progress), pairs)


def _sittings(plan: Plan, rng: np.random.Generator, progress: Progress) -> Iterator[Sitting]:
    """Fold by fold: every sample as it was written, and then bent copies until there are enough."""
    total = _size([hand for fold in plan.folds for hand in fold.hands])
    copies = max(min(max(COPIES * total, FEWEST), ENOUGH) / total, 1.5)
    task, segmenter = progress.add_task("Describing characters", total=round(copies * total)), Segmenter([], None)
    for number, fold in enumerate(plan.folds):
        owed = copies * _size(fold.hands)
        for turn, hand in ((turn, part) for turn in count() for part in _parts(fold.hands, rng)):
            if turn and owed <= 0:
                break
            if turn:  # a writer's own scatter can be told from their habits only if they repeat each label
                repeats = math.ceil(3 * len(set(hand.labels)) / len(hand.labels))
                hand = bent(some(hand, np.arange(len(hand.labels)).repeat(repeats)), rng)
            labelled = label_candidates(segmenter, fields_by(hand, WORN, rng))
            full = labelled.candidates
            light = replace(labelled, candidates=replace(full, glyphs=np.zeros(0, np.uint8)))
            yield Sitting(number, turn > 0, light, raw_features(full, steady=False), full.glyphs[labelled.labels != ""])
            owed -= len(hand.labels)
            progress.advance(task, len(hand.labels))


def _size(hands: list[Hand]) -> int:
    return sum(len(hand.labels) for hand in hands)


def _parts(hands: list[Hand], rng: np.random.Generator) -> Iterator[Hand]:
    """All that the hands wrote, in random order, in parts of at most SITTING characters by one writer."""
    parts = [
        (hand, rows)
        for hand in hands
        for rows in np.array_split(rng.permutation(len(hand.labels)), math.ceil(len(hand.labels) / SITTING))
    ]
    return (some(*parts[index]) for index in rng.permutation(len(parts)))


def _judges(
    sittings: list[Sitting], singlets: list[Singlet], rng: np.random.Generator, progress: Progress
) -> list[Perceptron]:
    """For each fold, a judge that learned from the other folds, each scored by a model to which it was new."""
    share, parts = JUDGED / sum(len(sitting.raw) for sitting in sittings), []
    for sitting in sittings:
        singlet, labelled = singlets[sitting.fold], sitting.labelled
        rows = (labelled.whole >= 0) & (rng.random(len(sitting.raw)) < share)
        inputs = singlet.judged(labelled.candidates, sitting.raw @ singlet.model.projection, labelled.types)
        parts.append((inputs[rows].astype(np.float32), labelled.whole[rows] > 0, np.full(rows.sum(), sitting.fold)))
    inputs, whole, folds = (np.concatenate(column) for column in zip(*parts, strict=True))
    others = [(folds != k) | (len(singlets) == 1) for k in range(len(singlets))]
    return [
        fit_judge(inputs[rows], whole[rows], seed)
        for seed, rows in enumerate(progress.track(others, description="Learning what is no character"))
    ]


def _averaged(judges: list[Perceptron]) -> Perceptron:
    return Perceptron(
        np.hstack([judge.hidden for judge in judges]),
        np.hstack([judge.hidden_bias for judge in judges]),
        np.hstack([judge.output for judge in judges]) / len(judges),
        float(np.mean([judge.output_bias for judge in judges])),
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
            kinds[UNREPORTED] = [fields_by(bent(hand, rng), WORN, rng) for hand in hands * 4]
        for kind, writers in kinds.items() if hands else ():
            trials.append(run_trials(model, writers, rng))
            fields, wrong = errors.get(kind, (0, 0))
            written = sum(map(len, writers))
            errors[kind] = fields + written, wrong + written - int(trials[-1].right.sum())
    errors.pop(UNREPORTED, None)
    return concatenate(trials) if trials else None, samples, errors
