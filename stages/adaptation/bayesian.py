"""MAP estimates of a writer's means, which stay near the trained ones until the evidence says otherwise."""

from dataclasses import replace

import numpy as np

from samehand.stages.adaptation.style import Style, StylePosterior, SufficientStats


def inter_class(style: Style, stats: SufficientStats) -> StylePosterior:
    """Each class also tells about the others: a slanted 1 foretells a slanted L."""
    return style.prior.given(stats)


def intra_class(style: Style, stats: SufficientStats) -> StylePosterior:
    """Each class learns only from its own characters."""
    return replace(style.prior, own=style.prior.variance, shared=style.shared[..., :0]).given(stats)


def small_sample(style: Style, stats: SufficientStats) -> StylePosterior:
    """Semi-supervised learning: the trained means are uncertain only because they came from few samples."""
    counts = (style.samples + stats.counts)[:, None]
    across_writers = np.eye(style.own.shape[1], dtype=np.float32) / np.sqrt(1 + style.prior.variance)[:, None]
    return StylePosterior(
        stats.sums / counts, np.ones_like(style.own) / counts, style.shared[..., :0], metric=across_writers
    )
