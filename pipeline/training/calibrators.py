"""The ways to calibrate a model that has few labelled fields. `train --calibrator` names one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import logit
from sklearn.cluster import KMeans

from samehand.pipeline.knowledge.kernel_approximation import KernelApproximation, Rule
from samehand.pipeline.knowledge.monotone_network import MonotoneNetwork
from samehand.pipeline.training.calibrate import UNCALIBRATED, Trials, calibrate
from samehand.stages.arrays import Array
from samehand.stages.field.confidence import CEILING, KNEE, SIGNALS
from samehand.stages.model import Calibration

CELLS, CELL = 40, 15  # similar fields are pooled into at most this many cells, of about this many or more


def _region(**ranges: tuple[float, float]) -> tuple[Array, Array]:
    """The faces of a box. Signals that are not named keep to their usual ranges."""
    usual = {"lead": (-2, KNEE), "long lead": (KNEE, CEILING), "fit to type": (0, 0), "writer known": (0, 1)}
    usual |= {"unaided lead": (-KNEE, KNEE), "long unaided lead": (KNEE, KNEE)}
    named = usual | {name.replace("_", " "): limits for name, limits in ranges.items()}
    low, high = np.array([named.get(name, (-2, 0)) for name in SIGNALS], float).T
    slack = 0.01  # a flat box defeats the solver
    return np.vstack([np.eye(len(low)), -np.eye(len(low))]), np.append(high, -low) + slack


RULES = (
    # A small margin means high risk: a reading no likelier than its rivals is right three times in four at best.
    Rule(*_region(lead=(-2, 0), long_lead=(KNEE, KNEE)), level=logit(0.75), upper=True),
    # The widest margin, on familiar shapes, means low risk.
    Rule(
        *_region(
            lead=(KNEE, KNEE),
            long_lead=(CEILING, CEILING),
            unaided_lead=(KNEE, KNEE),
            long_unaided_lead=(CEILING, CEILING),
            familiarity=(-0.3, 0),
            mean_familiarity=(-0.3, 0),
        ),
        level=logit(0.99),
    ),
)


def logistic(trials: Trials) -> Calibration:
    """The bundled models' calibrator. With so few fields, all types share one set of weights."""
    fitted = calibrate(replace(trials, numeric=np.zeros_like(trials.numeric)))
    return Calibration(fitted.weights[[0, 0]], 1)


def knowledge(trials: Trials, rules: tuple[Rule, ...] = RULES) -> Calibration:
    """Kernel approximation of the log odds, under RULES. The kernel is linear, so that they hold everywhere.

    Absolute misfits to right and wrong would give the median, which is always "right". So the
    targets are the smoothed log odds in cells of similar fields.
    """
    distinct = len(np.unique(trials.signals, axis=0))
    cells = KMeans(np.clip(distinct // CELL, 1, CELLS), n_init=1, random_state=0).fit(trials.signals)
    right, fields = np.bincount(cells.labels_, trials.right), np.bincount(cells.labels_)
    odds = np.log((right + 0.5) / (fields - right + 0.25))
    fitted = KernelApproximation(rules, shape_cost=1e4, level_cost=1e4, kernel="linear").fit(
        cells.cluster_centers_, odds
    )
    weights = np.append(fitted.dual_coef_ @ fitted.X_fit_, fitted.intercept_)
    return Calibration(np.array([weights, weights]), 1)


def monotone(trials: Trials) -> Calibration:
    """A small network in which no signal can lower confidence. It needs both right and wrong fields."""
    if trials.right.all() or not trials.right.any():
        return logistic(trials)
    network = MonotoneNetwork().fit(trials.signals, trials.right).perceptron_
    return Calibration(np.zeros_like(UNCALIBRATED.weights), 1, network)


CALIBRATORS: dict[str, Callable[[Trials], Calibration]] = {
    "logistic": logistic,
    "knowledge": knowledge,
    "monotone": monotone,
}


def calibrated(name: str, trials: Trials | None, samples: int) -> Calibration:
    """By Laplace's rule of succession, n held-out samples cannot vouch for a risk below 1 / (n + 2)."""
    return replace(CALIBRATORS[name](trials) if trials else UNCALIBRATED, ceiling=1 - 1 / (samples + 2))
