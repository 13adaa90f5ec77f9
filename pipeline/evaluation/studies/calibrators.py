"""Compares the confidence calibrators when few fields are labelled.

INPUT: one character set. A model is trained on six of its writers, each calibrator is fitted on some of that
model's held-out fields, and all are scored on further writers. Test writers are not used.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from samehand.pipeline.errors import UsageError
from samehand.pipeline.evaluation.studies import StudyOptions
from samehand.pipeline.terminal import print_table, progress_bar
from samehand.pipeline.training.calibrate import Trials, run_trials
from samehand.pipeline.training.calibrators import CALIBRATORS, knowledge
from samehand.pipeline.training.characters import load_characters
from samehand.pipeline.training.few_sheets import train
from samehand.pipeline.training.plan import deal
from samehand.pipeline.training.variants import as_they_are, lines_by, some
from samehand.stages.arrays import take
from samehand.stages.field.types import TYPES
from samehand.stages.model import Calibration

TRAINING, SCORING = 6, 30  # writers
SIZES, DRAWS = (30, 100, 300, 1000), 20
MAX_ERROR = 0.02
METHODS: dict[str, Callable[[Trials], Calibration]] = CALIBRATORS | {
    "knowledge, no rules": partial(knowledge, rules=())
}


def run(options: StudyOptions) -> None:
    """Prints each calibrator's log loss, and what it accepts, by the number of labelled fields."""
    if len(options.inputs) != 1:
        raise UsageError("this study reads one set of characters")
    characters, rng = load_characters(options.inputs[0]), np.random.default_rng(0)
    hands = characters.hands()
    training, scoring = (2, 2) if options.quick else (TRAINING, SCORING)
    if len(hands) <= training:
        raise UsageError(f"this study needs more than {training} writers outside the test rows")
    chosen = np.isin(characters.writers.astype(str), [hand.writer for hand in hands[:training]])
    with progress_bar() as progress:
        trained = train("study", deal(take(characters, chosen), str(options.inputs[0]), []), {}, progress)
    if trained.trials is None:
        raise UsageError("the first writers have too few samples to hold any out")
    others = [some(hand, rng.permutation(len(hand.labels))[:150]) for hand in hands[training : training + scoring]]
    fields = [own for hand in others for own in (as_they_are(hand, rng), lines_by(hand, 0.3, rng))]
    scored = run_trials(trained.model, fields, rng)
    rows = []
    for size in (size for size in SIZES if size <= len(trained.trials.right)):
        draws = [rng.permutation(len(trained.trials.right))[:size] for _ in range(2 if options.quick else DRAWS)]
        for name, method in METHODS.items():
            results = np.array([_score(method(take(trained.trials, draw)), scored) for draw in draws])
            loss, accepted, wrong = results.mean(axis=0)
            spread, broke = results[:, 0].std(ddof=1) / len(draws) ** 0.5, results[:, 2] > MAX_ERROR * results[:, 1]
            rates = f"{accepted:.0%}", f"{wrong / max(accepted, 1e-9):.2%}", f"{broke.sum()} of {len(draws)}"
            rows.append((name, size, f"{loss:.3f} ± {spread:.3f}", *rates))
    caption = f"{len(scored.right)} fields, {1 - scored.right.mean():.1%} wrong; accepting at --max-error {MAX_ERROR}"
    print_table(("calibrator", "labelled", "log loss", "accepted", "wrong of those", "draws over"), rows, caption)


def _score(calibration: Calibration, trials: Trials) -> tuple[float, float, float]:
    """The log loss, and the shares of all fields that are accepted, and accepted though wrong."""
    confidence = calibration.confidence(trials.signals, trials.numeric).clip(1e-6, 1 - 1e-6)
    accepted = trials.eligible & (confidence >= calibration.threshold(MAX_ERROR, TYPES["any"]))
    loss = -np.log(np.where(trials.right, confidence, 1 - confidence)).mean()
    return float(loss), float(accepted.mean()), float((accepted & ~trials.right).mean())
