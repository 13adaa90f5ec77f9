"""Knowledge-based kernel approximation on the three examples of Mangasarian, Shavlik and Wild.

As in their paper, settings are tuned against the true function, here over one grid with and without the
rules. The noisy example is tuned on some draws of the noise and scored on others.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from samehand.pipeline.evaluation.studies import StudyOptions
from samehand.pipeline.knowledge.kernel_approximation import KernelApproximation, Rule
from samehand.pipeline.terminal import print_table
from samehand.stages.arrays import Array

TUNING_DRAWS, DRAWS = 15, 60
HOLE = 1.43  # the sinc examples have no sound data nearer to the origin than this
AT_ORIGIN = [1.0, 0.0, -1.0]
# Of C. From a third on, a rule outweighs the three values at the origin; below 1, it yields to any one sound datum.
SHAPE_SHARES = [0.1, 0.35, 0.7]


@dataclass(frozen=True)
class Example:
    """A function, a few data about it, and what else is known."""

    name: str
    truth: Callable[[Array], Array]
    data: Callable[[int], tuple[Array, Array]]  # from the number of a draw
    rules: list[Rule]
    grid: Array  # where the error is measured
    gammas: list[float]
    costs: list[float]
    noisy: bool = False

    def error(self, settings: dict[str, float], knowing: bool, draws: range) -> float:
        """The median over draws of the mean absolute error."""
        model = KernelApproximation(self.rules if knowing else ()).set_params(**settings)
        misfits = (model.fit(*self.data(draw)).predict(self.grid) - self.truth(self.grid) for draw in draws)
        return float(np.median([np.abs(misfit).mean() for misfit in misfits]))

    def tuned(self, knowing: bool, quick: bool) -> tuple[float, dict[str, float]]:
        """The error under the best settings, and those settings."""
        shares = SHAPE_SHARES if knowing else [1]
        grid = [
            {"gamma": gamma, "C": cost, "shape_cost": share * cost, "level_cost": 1e7}
            for gamma, cost, share in product(self.gammas, self.costs, shares)
        ]
        tuning = range(DRAWS, DRAWS + (TUNING_DRAWS if self.noisy and not quick else 1))
        best = min(grid, key=lambda settings: self.error(settings, knowing, tuning))
        return self.error(best, knowing, range(DRAWS if self.noisy else 1)), best


def _sinc(x: Array) -> Array:
    return np.sinc(x).prod(axis=1)


def _noisy_sinc(draw: int) -> tuple[Array, Array]:
    x = np.outer([-1, 1], np.linspace(HOLE, 3, 26)).reshape(-1, 1)
    y = _sinc(x) + np.random.default_rng(draw).normal(0, 0.5, len(x))
    return np.vstack([x, np.zeros((3, 1))]), np.append(y, AT_ORIGIN)


def _holed_sinc(draw: int) -> tuple[Array, Array]:
    x = np.random.default_rng(0).uniform(-3, 3, (1000, 2))
    x = x[np.abs(x).max(axis=1) >= HOLE][:210]
    return np.vstack([x, np.zeros((3, 2))]), np.append(_sinc(x), AT_ORIGIN)


def _diagonal(draw: int) -> tuple[Array, Array]:
    x = np.linspace(-5, 5, 11)
    return np.column_stack([x, x]), x * x


def _box(dims: int, half: float) -> Rule:
    """Within `half` of the origin, f is no less than sinc is in the box's corners."""
    return Rule(np.vstack([np.eye(dims), -np.eye(dims)]), np.full(2 * dims, half), float(np.sinc(half) ** dims))


def _square(half: float) -> Array:
    return np.array(list(product(np.linspace(-half, half, 41), repeat=2)))


_CONE = np.array([[-1 / 3, -1], [2 / 3, 1]])  # −x₁/3 ≤ x₂ ≤ −2x₁/3
EXAMPLES = (
    Example(
        "sinc(x)", _sinc, _noisy_sinc, [_box(1, 0.25)], np.linspace(-3, 3, 101)[:, None], [1, 2, 7], [0.1, 4, 13], True
    ),
    Example("sinc(x₁) sinc(x₂)", _sinc, _holed_sinc, [_box(2, 0.1)], _square(3), [0.2, 1], [10, 1e4]),
    Example(
        "x₁x₂",
        lambda x: x.prod(axis=1),
        _diagonal,
        [
            Rule(_CONE, np.zeros(2), 0, np.array([10, 0]), upper=True),
            Rule(-_CONE, np.zeros(2), 0, np.array([0, 10]), upper=True),
        ],
        _square(5),
        [0.002, 0.005, 0.01, 0.03, 0.1, 0.3],
        [10, 1e4],
    ),
)


def run(options: StudyOptions) -> None:
    """Prints each example's error without and with its rules."""
    rows = []
    for example in EXAMPLES:
        (without, _), (knowing, settings) = (example.tuned(knows, options.quick) for knows in (False, True))
        named = ", ".join(f"{name} {value:g}" for name, value in settings.items())
        rows.append((example.name, f"{without:.4f}", f"{knowing:.4f}", named))
    print_table(("function", "without rules", "with rules", "settings with rules"), rows, "Mean absolute error")
