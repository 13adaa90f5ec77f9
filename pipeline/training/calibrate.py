"""Fits confidence, and the threshold for accepting a field, on validation writers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from samehand.pipeline.intake import Scan
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import scan_job
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.run.stages import advance
from samehand.pipeline.training.corpus import ALPHABETS
from samehand.pipeline.training.samples import Written
from samehand.stages.arrays import Array, take
from samehand.stages.field.confidence import SIGNALS
from samehand.stages.field.types import TYPES
from samehand.stages.form import lone_field
from samehand.stages.model import Calibration, Model

# Until data says otherwise, a reading is taken to be half as sure, in log odds, as it claims.
CAUTIOUS = np.array([0.5, 0.5, *[0.0] * (len(SIGNALS) - 2), -1.5])
UNCALIBRATED = Calibration(np.array([CAUTIOUS, CAUTIOUS]), 1.0)
LEAST = {"familiarity": 0.3, "mean familiarity": 0.3}  # validation fields hold no alien ink to show that these matter
LEEWAYS = (1.5, 2, 2.5, 3, 3.5, 4, 5, 6)
RATES = (0.005, 0.02)  # the values of --max-error at which a leeway is tried


@dataclass(frozen=True)
class Trials:
    """Fields read under a model."""

    signals: Array  # (n, signals)
    right: Array  # (n,) bool
    numeric: Array  # (n,) bool; for the word recogniser, each field's row of the calibration's weights
    worn: Array  # (n,) bool
    eligible: Array  # (n,) bool: only its confidence decides whether the field is accepted


def run_trials(model: Model, writers: Iterable[list[Written]], rng: np.random.Generator) -> Trials:
    """Reads each writer's fields in one of the ways users do: as a stream, one by one, or unadapted."""
    base = Engine(Settings(), model, [])
    engines = {name: base.for_forms([lone_field(name)]) for name in ALPHABETS}
    rows = []
    for fields in writers:
        way = rng.choice(["stream", "alone", "unadapted"], p=[0.55, 0.3, 0.15])
        profile = base.recogniser.adapt.blank
        for written in fields:
            engine = engines[written.type]
            job = advance(engine, scan_job(Scan("", 1, written.grey)))
            recogniser, form, page = engine.recogniser, engine.forms[0], job.observation
            assert page is not None, job.result.message
            reader = recogniser.read_unadapted if way == "unadapted" else recogniser.read_fields
            decision = reader(page.evidence, form.fields, profile.stats)
            if way == "stream":
                profile = recogniser.adapt(profile, page.evidence.features, decision.soft_labels)
            kind, reading = TYPES[written.type], decision.readings[0]
            truth = kind.value("".join(map(kind.symbol, written.line.labels)), form.fields[0])[0]
            if reading.value and all(map(kind.weight, written.line.labels)):  # a / among digits has no right reading
                rows.append((reading.signals, reading.value == truth, kind.numeric, written.worn, not reading.reason))
    return Trials(*(np.array(column) for column in zip(*rows, strict=True)))


def calibrate(trials: Trials) -> Calibration:
    """The calibration that best explains the trials."""
    least = [LEAST.get(name, 0) for name in SIGNALS]
    weights = np.array(
        [
            fit_logistic(trials.signals[rows], trials.right[rows], CAUTIOUS, least)
            for rows in (~trials.numeric, trials.numeric)
        ]
    )
    confidence = Calibration(weights, 1).confidence(trials.signals, trials.numeric)
    # Letters get no leeway: few are read with great confidence, so there is little to offset the doubtful ones.
    return Calibration(
        weights, 1, numeric_leeway=widest_leeway(take(trials, trials.numeric), confidence[trials.numeric])
    )


def fit_logistic(signals: Array, right: Array, start: Array, least: list[float], noise: float = 0) -> Array:
    """Logistic regression with a Gaussian prior about `start`. No signal's weight may fall below its `least`.

    The share `noise` of right readings is taken to be labelled wrong, so that a few bad labels do not flatten the fit.
    """
    inputs = np.column_stack([signals, np.ones(len(signals))])

    def loss(weights: Array) -> tuple[float, Array]:
        chance, drift = expit((inputs @ weights).clip(-30, 30)), weights - start
        seen = np.where(right, chance, 1 - (1 - noise) * chance)
        slope = np.where(right, -1, 1 - noise) * chance * (1 - chance) / seen
        return float(drift @ drift / 2 - np.log(seen).sum()), inputs.T @ slope + drift

    return np.asarray(minimize(loss, start, jac=True, bounds=[*((low, None) for low in least), (None, None)]).x)


def widest_leeway(trials: Trials, confidence: Array) -> float:
    """The widest leeway at which neat fields and worn ones, each taken alone, keep within every rate."""

    def holds(leeway: float, rate: float, worn: bool) -> bool:
        rows = trials.eligible & (trials.worn == worn) & (confidence >= 1 - leeway * rate)
        seen, expected = np.count_nonzero(~trials.right[rows]), (1 - confidence[rows]).sum()
        return bool(rows.any() and (seen + expected) / 2 <= rate * rows.sum())  # errors seen are too few to go by alone

    return max((k for k in LEEWAYS if all(holds(k, rate, worn) for rate in RATES for worn in (False, True))), default=1)
