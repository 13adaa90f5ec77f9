"""How much a field looks like its writer's earlier writing. The monitor's drift alert watches this."""

import numpy as np

from samehand.stages.adaptation.profiles import Profile
from samehand.stages.adaptation.style import TEMPERATURE, Style
from samehand.stages.records import Evidence, SoftLabels

FEWEST = 10  # characters that a profile must hold before anything is compared with it


def likeness(
    style: Style, profile: Profile | None, evidence: Evidence, soft_labels: SoftLabels
) -> dict[int, tuple[float, int]]:
    """For each field with any labels: its likeness, and the characters that this is the mean of.

    A character's likeness is the log odds that the profile's owner wrote it, and not a stranger.
    """
    if profile is None or profile.stats.counts.sum() < FEWEST or not len(soft_labels.rows):
        return {}
    u = style.whitened(evidence.features[soft_labels.rows], soft_labels.classes)
    own, anyone = (
        posterior.score(u, soft_labels.classes)[0] for posterior in (style.prior.given(profile.stats), style.prior)
    )
    fields = evidence.lattice.field[soft_labels.rows]
    odds = np.bincount(fields, soft_labels.weights * (own - anyone) / TEMPERATURE)
    sizes = np.bincount(fields, soft_labels.weights).tolist()
    return {at: (round(float(odds[at]) / size, 3), round(size)) for at, size in enumerate(sizes) if size > 0.5}
