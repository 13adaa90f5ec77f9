"""What each piece of prior knowledge does for the line network on a short schedule. It needs the `train` extra.

INPUT: sets of digits (.npz). The networks train on the first, and are scored on its validation writers and
on the writers of any further set, which they have not seen. Test writers are not used.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from samehand.pipeline.errors import UsageError
from samehand.pipeline.evaluation.studies import StudyOptions
from samehand.pipeline.synthesis.compose import Layout, Line, compose
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.synthesis.wear import clean_scan
from samehand.pipeline.terminal import print_table, progress_bar
from samehand.pipeline.training.characters import load_characters, validation_writers
from samehand.pipeline.training.corpus import Source, random_field, split
from samehand.pipeline.training.line_dataset import LineDataset, make_dataset
from samehand.pipeline.training.recipe import SourceRecipe
from samehand.stages.alphabet import DIGITS
from samehand.stages.arrays import Array

STEPS, SEEDS, LINES, SCORED_LINES = 400, 3, 3000, 600
QUICK = 20  # times smaller
SOURCE = SourceRecipe(population="digits", digits=1)


def run(options: StudyOptions) -> None:
    """Prints each variant's error in naming digits, as a mean and range over seeds."""
    try:
        from samehand.pipeline.knowledge.network_variants import Variant, naming_error, train_namer
    except ModuleNotFoundError as error:
        raise UsageError("this study trains networks, which needs samehand's `train` extra") from error
    smaller = QUICK if options.quick else 1
    steps, lines, scored_lines = STEPS // smaller, LINES // smaller, SCORED_LINES // smaller
    training, validation, others = _writers(options)
    scored = {"neat": _dataset(validation, scored_lines, False), "worn": _dataset(validation, scored_lines, True)}
    scored |= {f"{name}, neat": _dataset(hands, scored_lines, False) for name, hands in others.items()}
    plain, augmented = _dataset(training, lines, False), _dataset(training, lines, True)
    groups = [_dataset(training[half::2], lines // 2, True) for half in (0, 1)]
    runs = {
        "no augmentation": ([plain], Variant()),
        "augmentation": ([augmented], Variant()),
        "+ invariance loss": ([augmented], Variant(invariance=True)),
        "+ local normalisation": ([augmented], Variant(normalised=True)),
        "+ coordinate channel": ([augmented], Variant(coordinates=True)),
        "+ two writer groups": (groups, Variant()),
    }
    errors = defaultdict(list)
    with progress_bar() as progress:
        turns = [(name, seed) for name in runs for seed in range(1 if options.quick else SEEDS)]
        for name, seed in progress.track(turns, description="Training networks"):
            datasets, variant = runs[name]
            namers = [
                train_namer(dataset, variant, steps // len(datasets), seed + 100 * n)
                for n, dataset in enumerate(datasets)
            ]
            ways = {name: False} | ({"+ averaging over copies": True} if name == "augmentation" else {})
            for way, averaged in ways.items():
                errors[way].append(
                    [naming_error(namers, dataset, averaged, len(DIGITS)) for dataset in scored.values()]
                )
    rows = [
        (name, *(f"{own.mean():.2f} ({own.min():.2f} to {own.max():.2f})" for own in 100 * np.transpose(found)))
        for name, found in errors.items()
    ]
    print_table(("network", *scored), rows, f"% of digits misnamed after {steps} steps: mean (range over seeds)")


def _writers(options: StudyOptions) -> tuple[list[Hand], list[Hand], dict[str, list[Hand]]]:
    """The first set's training and validation writers, and the writers of each further set."""
    sets = [
        [hand for hand in load_characters(path).hands() if len(hand.labels) >= 10 and set(hand.labels) <= set(DIGITS)]
        for path in options.inputs
    ]
    if not sets or not all(sets) or len(sets[0]) < 3:
        raise UsageError("give one or more .npz sets of digits alone, the first with at least three writers")
    first = split(SOURCE, sets[0], validation_writers({hand.writer for hand in sets[0]}, SOURCE.validation))
    return first.training, first.validation, {p.stem: s for p, s in zip(options.inputs[1:], sets[1:], strict=True)}


def _dataset(hands: list[Hand], lines: int, augmented: bool) -> LineDataset:
    source = replace(split(SOURCE, hands, set()), rarity=dict.fromkeys(DIGITS, 1.0))
    return make_dataset([source], lines, 0, lambda _: None, random_field if augmented else _neat_field)


def _neat_field(sources: list[Source], rng: np.random.Generator) -> tuple[str, Line, Array]:
    """Digits as they were written, evenly spaced, on a clean scan."""
    hand, layout = sources[0].training[rng.integers(len(sources[0].training))], Layout(wobble=0)
    line = compose(hand, rng.integers(len(hand.labels), size=7).tolist(), layout, rng)
    return "digits", line, clean_scan(line, layout.height, hand.blurred)
