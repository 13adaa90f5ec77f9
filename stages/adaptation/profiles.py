"""Writers' profiles: sufficient statistics, updated page by page with exponential forgetting."""

from dataclasses import dataclass, replace

import numpy as np

from samehand.stages.adaptation.output_layer import OutputCorrection, with_steps
from samehand.stages.adaptation.style import Style, SufficientStats, stats_of
from samehand.stages.arrays import Array
from samehand.stages.records import NO_LABELS, SoftLabels

# Words are learned from their few mistakes, so they need a longer memory. Their characters count for a quarter of
# the time that passes, and what they teach fades at a quarter of the rate.
SLOWER = 4


@dataclass(frozen=True)
class Profile:
    """What has been learned about a writer. The model sets a bound on its size."""

    stats: SufficientStats
    age: float = 0  # half-lives that have passed; evidence added at age a now counts 2 ** (a - age)
    version: int = 0  # rises with every change
    words: OutputCorrection | None = None

    def left_of(self, taught_at: float | None) -> float:
        """The share that remains of labels learned at this age; none if they were never learned."""
        return 0 if taught_at is None else 0.5 ** (self.age - taught_at)

    def faded(self, labels: SoftLabels, taught_at: float | None) -> SoftLabels:
        """What remains of labels learned at this age."""
        left = self.left_of(taught_at)
        slow = left ** (1 / SLOWER)
        steps = [replace(s, coefficients=s.coefficients * slow, characters=s.characters * slow) for s in labels.steps]
        return replace(labels, weights=labels.weights * left, steps=tuple(steps))


class Adapter:
    """Returns new profiles, and never changes one."""

    def __init__(self, style: Style, half_life: float, scatter: bool) -> None:
        self.style, self.half_life, self.scatter = style, half_life, scatter
        self.blank = Profile(self._tally(style.centre, NO_LABELS, scatter))

    def resume(self, profile: Profile | None) -> Profile:
        """A stored profile, or a blank one, ready for this adapter's method."""
        if profile is None:
            return self.blank
        if not self.scatter or profile.stats.scatter is not None:
            return profile
        counts, sums = profile.stats.counts[:, None, None], profile.stats.sums  # assume the trained scatter so far
        scatter = counts * np.eye(sums.shape[1], dtype=np.float32) + sums[:, :, None] * sums[:, None] / counts.clip(
            1e-6
        )
        return replace(profile, stats=replace(profile.stats, scatter=scatter))

    def __call__(self, profile: Profile, features: Array, soft_labels: SoftLabels) -> Profile:
        """The profile after a page. Old evidence fades by as much as the page brings new."""
        in_words = sum(step.characters for step in soft_labels.steps) / SLOWER
        passed = max(float(soft_labels.weights.sum()), in_words) / self.half_life
        words = with_steps(profile.words, soft_labels.steps, kept=0.5 ** (passed / SLOWER))
        stats = self._tally(features, soft_labels, self.scatter).plus(profile.stats, 0.5**passed)
        return Profile(stats, profile.age + passed, profile.version + 1, words)

    def correct(
        self, profile: Profile, features: Array, old: SoftLabels, taught_at: float | None, new: SoftLabels
    ) -> Profile:
        """Takes out what is left of labels learned at age `taught_at`, if ever, and learns `new` in full."""
        scatter = profile.stats.scatter is not None
        left = profile.left_of(taught_at)
        stats = profile.stats.plus(self._tally(features, old, scatter), -left).plus(self._tally(features, new, scatter))
        words = with_steps(with_steps(profile.words, old.steps, -(left ** (1 / SLOWER))), new.steps)
        return Profile(stats, profile.age, profile.version + 1, words)

    def _tally(self, features: Array, soft_labels: SoftLabels, scatter: bool) -> SufficientStats:
        u = self.style.whitened(features[soft_labels.rows], soft_labels.classes)
        stats = stats_of(u, soft_labels.classes, soft_labels.weights, len(self.style.own), scatter)
        return replace(stats, verified=stats.counts) if soft_labels.verified else stats
