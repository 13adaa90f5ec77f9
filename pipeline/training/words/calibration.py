"""Fits the word recogniser's confidence, on writers, fonts and a whole source that it was not trained on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from samehand.pipeline.intake import Scan
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import scan_job
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.run.stages import advance
from samehand.pipeline.training.calibrate import Trials, fit_logistic, widest_leeway
from samehand.stages.arrays import Array, take
from samehand.stages.field.types import TYPES
from samehand.stages.field.word_confidence import GROUPS, SIGNALS, group_of
from samehand.stages.form import lone_field
from samehand.stages.model import Calibration, Model
from samehand.stages.recogniser import Recogniser
from samehand.stages.records import PageFeatures

# Until data says otherwise: the weight of each signal, and the intercept.
CAUTIOUS = np.array([0.3, 0.3, 0.3, 0.2, 0.1, 0.1, 0.3, 0.3, 0.3, 0.2, 0.5, 0.7, 0.0])
LEAST = {"lead": 0.15, "long lead": 0.1, "ink": 0.1, "lines": 0.3}
UNCALIBRATED = Calibration(np.array([CAUTIOUS] * len(GROUPS)), 1.0)
UNLUCKY = 0.06  # the share of near misses that are just what the field would be misread as
MISLABELLED = 0.003  # the share of validation fields that is taken to say something other than its label
HISTORY = 200  # values that a field is given to have had verified


@dataclass(frozen=True)
class Sample:
    """A picture of a field, and its true value."""

    type: str
    grey: Array
    value: str
    harsh: bool  # real paper, or a worn scan. The error rate must hold on these and on the others alike


def word_trials(
    model: Model, writers: Iterable[list[Sample]], rng: np.random.Generator, advanced: Callable[[], None]
) -> Trials:
    """Reads each writer's fields as a stream or one by one, in a field that knows no values or some.

    What it knows may hold the true value, or only a near miss: one letter away from it, or what it is misread as.
    """
    base = Engine(Settings(), model, [])
    engines = {name: base.for_forms([lone_field(name)]) for name, kind in TYPES.items() if kind.in_line}
    rows = []
    for samples in writers:
        profile, stream = base.recogniser.adapt.blank, rng.random() < 0.6
        for sample in samples:
            recogniser, kind = engines[sample.type].recogniser, TYPES[sample.type]
            page = advance(engines[sample.type], scan_job(Scan("", 1, sample.grey))).observation
            assert page is not None
            misread = partial(_misreading, recogniser, page, sample.value)
            known = _known_values(sample, samples, misread, rng) if kind.words else ""
            (decision,) = recogniser.decide([page], profile, [(0, [known])])
            if stream:
                profile = recogniser.adapt(profile, page.evidence.features, decision.soft_labels)
            if (reading := decision.readings[0]).value:
                right = reading.value == sample.value
                rows.append((reading.signals, right, group_of(kind), sample.harsh, not reading.reason))
            advanced()
    return Trials(*(np.array(column) for column in zip(*rows, strict=True)))


def _known_values(sample: Sample, others: list[Sample], misread: Callable[[], str], rng: np.random.Generator) -> str:
    chance = rng.random()
    if chance < 0.6 or not sample.value:
        return ""
    values = [other.value for other in others[:HISTORY] if other.type == sample.type and other.value != sample.value]
    at, letter = rng.integers(len(sample.value)), str(rng.choice(list(sample.value)))
    near = sample.value[:at] + letter * rng.integers(2) + sample.value[at + rng.integers(2) :]
    known = sample.value if chance < 0.8 else misread() if rng.random() < UNLUCKY else near
    return "\n".join(values + [known] * rng.integers(1, 6))


def _misreading(recogniser: Recogniser, page: PageFeatures, value: str) -> str:
    """The wrong value that the field looks most like."""
    reading = recogniser.read_alone(page, 0)
    return next((str(text) for text, _ in [(reading.value, 0), *reading.alternatives] if text != value), "")


def refitted(calibration: Calibration, trials: Trials) -> Calibration:
    """The weights that best explain the trials, drawn toward those given. `trials.numeric` holds their groups."""
    least = [LEAST.get(name, 0) for name in SIGNALS]
    groups = [trials.eligible & (trials.numeric == group) for group in range(len(GROUPS))]
    weights = [
        fit_logistic(trials.signals[rows], trials.right[rows], start, least, MISLABELLED)
        for rows, start in zip(groups, calibration.weights, strict=True)
    ]
    return replace(calibration, weights=np.array(weights))


def calibrated(model: Model, trials: Trials) -> Model:
    """The model with its words' confidence fitted, and their leeway."""
    assert model.words is not None
    calibration = refitted(UNCALIBRATED, trials)
    confidence, words = (
        calibration.confidence(trials.signals, trials.numeric),
        trials.numeric != GROUPS.index("numeric"),
    )
    leeways = replace(model.calibration, word_leeway=widest_leeway(take(trials, words), confidence[words]))
    return replace(model, calibration=leeways, words=replace(model.words, calibration=calibration))
