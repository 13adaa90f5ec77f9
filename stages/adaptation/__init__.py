"""Stage 5: folds what a page teaches into its writer's profile."""

from dataclasses import dataclass, replace

import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.records import NO_LESSON, Lesson
from samehand.stages.style import Style, Tally, tally_of


@dataclass(frozen=True)
class Profile:
    """What has been learned about a writer. Its size depends on the model alone."""

    tally: Tally
    age: float = 0  # half-lives that have passed; evidence added at age a now counts 2 ** (a - age)
    version: int = 0  # rises with every change

    def left_of(self, taught_at: float | None) -> float:
        """The share that remains of a lesson learned at this age; none if it was never learned."""
        return 0 if taught_at is None else 0.5 ** (self.age - taught_at)


class Adapter:
    """Returns new profiles, and never changes one."""

    def __init__(self, style: Style, half_life: float, scatter: bool) -> None:
        self.style, self.half_life, self.scatter = style, half_life, scatter
        self.blank = Profile(self._tally(style.centre, NO_LESSON, scatter))

    def resume(self, profile: Profile | None) -> Profile:
        """A stored profile, or a blank one, ready for this adapter's method."""
        if profile is None:
            return self.blank
        if not self.scatter or profile.tally.scatter is not None:
            return profile
        counts, sums = profile.tally.counts[:, None, None], profile.tally.sums  # assume the trained scatter so far
        scatter = counts * np.eye(sums.shape[1], dtype=np.float32) + sums[:, :, None] * sums[:, None] / counts.clip(
            1e-6
        )
        return replace(profile, tally=replace(profile.tally, scatter=scatter))

    def __call__(self, profile: Profile, features: Array, lesson: Lesson) -> Profile:
        """The profile after a page. Old evidence fades by as much as the page brings new."""
        passed = float(lesson.weights.sum()) / self.half_life
        tally = self._tally(features, lesson, self.scatter).plus(profile.tally, 0.5**passed)
        return Profile(tally, profile.age + passed, profile.version + 1)

    def correct(self, profile: Profile, features: Array, old: Lesson, taught_at: float | None, new: Lesson) -> Profile:
        """Takes out what is left of a lesson learned at age `taught_at`, if ever, and learns `new` in full."""
        scatter = profile.tally.scatter is not None
        left = profile.left_of(taught_at)
        tally = profile.tally.plus(self._tally(features, old, scatter), -left).plus(self._tally(features, new, scatter))
        return Profile(tally, profile.age, profile.version + 1)

    def _tally(self, features: Array, lesson: Lesson, scatter: bool) -> Tally:
        u = self.style.whitened(features[lesson.rows], lesson.classes)
        tally = tally_of(u, lesson.classes, lesson.weights, len(self.style.own), scatter)
        return replace(tally, verified=tally.counts) if lesson.verified else tally
