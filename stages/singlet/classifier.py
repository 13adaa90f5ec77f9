"""The singlet classifier: what each candidate is when seen alone, and whether it is a character at all."""

from dataclasses import replace

import numpy as np

from samehand.stages.arrays import Array, log_sum, normalise
from samehand.stages.field.types import TYPES
from samehand.stages.model import Model
from samehand.stages.records import Candidates, Evidence
from samehand.stages.singlet.quadratic import Quadratic
from samehand.stages.singlet.tie_breakers import break_ties

SHORTLIST = 5  # classes that later stages may choose from
PLAIN = 0.2  # nats of doubt in a whole field
VOTE, HEAD_VOTE = 0.45, 0.85  # the weights of the Gaussians and of the network's own classifier, where there is one


class Singlet:
    """Shortlists the classes that each candidate's field allows."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.densities = Quadratic(model.style)
        self.priors = {name: model.log_prior(name) for name in TYPES}

    def __call__(self, candidates: Candidates, features: Array, types: list[str]) -> Evidence:
        """`types` names the type of each of the page's fields."""
        lattice = candidates.lattice
        densities, joint = self._joint(candidates, features, types)
        if self.model.segment_scorer is not None:
            lattice = replace(
                lattice, odds=self.model.segment_scorer(_scorer_inputs(candidates, features, joint, types))
            )
        if self.model.tie_breakers:
            joint = break_ties(joint, candidates.glyphs, self.model.tie_breakers)
        classes = np.argsort(-joint, axis=1, kind="stable")[:, :SHORTLIST]
        scores = normalise(np.take_along_axis(joint, classes, axis=1))
        misfit = densities.max(axis=1) - np.where(joint > -5e3, densities, -np.inf).max(axis=1)
        return Evidence(lattice, features, classes, scores, misfit)

    def scorer_inputs(self, candidates: Candidates, features: Array, types: list[str]) -> Array:
        """The inputs from which the model's segment scorer is trained."""
        return _scorer_inputs(candidates, features, self._joint(candidates, features, types)[1], types)

    def _joint(self, candidates: Candidates, features: Array, types: list[str]) -> tuple[Array, Array]:
        densities, head = self.densities(features), self.model.head
        if head is not None:
            densities = VOTE * densities + HEAD_VOTE * (candidates.embedding @ head[:-1] + head[-1])
        return densities, densities + np.array([self.priors[name] for name in types])[candidates.lattice.field]


def _scorer_inputs(candidates: Candidates, features: Array, joint: Array, types: list[str]) -> Array:
    """How well the allowed classes explain each candidate, beside its size, its cuts and its shape.

    Densities alone cannot compare paths of different lengths. From these the segment scorer learns
    the likelihood ratio of a character against the halves and pairs that the lattice also holds.
    """
    numeric = np.array([TYPES[name].numeric for name in types])[candidates.lattice.field, None]
    total = log_sum(joint)
    return np.hstack([total, joint.max(axis=1, keepdims=True) - total, numeric, candidates.geometry, features])


def plain_digits(candidates: Candidates, model: Model, fields: int) -> Array:
    """(fields,) whether the line network is sure that each holds nothing but digits, and of where they are."""
    if model.head is None:
        return np.zeros(fields, bool)
    scores = normalise(candidates.embedding @ model.head[:-1] + model.head[-1] + model.log_prior("digits"))
    surest = scores[:, [label.isdigit() for label in model.classes]].max(axis=1, initial=-np.inf)
    odds = candidates.lattice.odds
    doubt = np.where(odds > 0, -surest, 0) + np.logaddexp(0, -np.abs(odds))
    return np.bincount(candidates.lattice.field, doubt, fields) < PLAIN
