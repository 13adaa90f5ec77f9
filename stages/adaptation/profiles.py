"""Writers' profiles: sufficient statistics, updated page by page with exponential forgetting."""

from dataclasses import dataclass, replace

import numpy as np

from samehand.stages.adaptation.style import Style, SufficientStats, stats_of
from samehand.stages.arrays import Array
from samehand.stages.records import NO_LABELS, SoftLabels


@dataclass(frozen=True)
class Profile:
    """What has been learned about a writer. Its size depends on the model alone."""

    stats: SufficientStats
    age: float = 0  # half-lives that have passed; evidence added at age a now counts 2 ** (a - age)
    version: int = 0  # rises with every change

    def left_of(self, taught_at: float | None) -> float:
        """The share that remains of labels learned at this age; none if they were never learned."""
        return 0 if taught_at is None else 0.5 ** (self.age - taught_at)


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
        passed = float(soft_labels.weights.sum()) / self.half_life
        stats = self._tally(features, soft_labels, self.scatter).plus(profile.stats, 0.5**passed)
        return Profile(stats, profile.age + passed, profile.version + 1)

    def correct(
        self, profile: Profile, features: Array, old: SoftLabels, taught_at: float | None, new: SoftLabels
    ) -> Profile:
        """Takes out what is left of labels learned at age `taught_at`, if ever, and learns `new` in full."""
        scatter = profile.stats.scatter is not None
        left = profile.left_of(taught_at)
        stats = profile.stats.plus(self._tally(features, old, scatter), -left).plus(self._tally(features, new, scatter))
        return Profile(stats, profile.age, profile.version + 1)

    def _tally(self, features: Array, soft_labels: SoftLabels, scatter: bool) -> SufficientStats:
        u = self.style.whitened(features[soft_labels.rows], soft_labels.classes)
        stats = stats_of(u, soft_labels.classes, soft_labels.weights, len(self.style.own), scatter)
        return replace(stats, verified=stats.counts) if soft_labels.verified else stats
