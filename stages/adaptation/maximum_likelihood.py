"""Estimates that take the writer's own averages, with no model of how writers differ."""

from dataclasses import replace

import numpy as np

from samehand.stages.adaptation.style import Style, StylePosterior, SufficientStats

ANCHOR = 1.0  # characters' worth of the trained mean, so that a class not yet written stays where it was
SHRINKAGE = 2.0  # characters' worth, for each dimension, of the trained covariance


def means(style: Style, stats: SufficientStats) -> StylePosterior:
    """The weighted mean of each class."""
    counts = stats.counts[:, None] + np.float32(ANCHOR)
    return StylePosterior(stats.sums / counts, np.ones_like(style.own) / counts, style.shared[..., :0])


def means_and_covariances(style: Style, stats: SufficientStats) -> StylePosterior:
    """The means, and each class's covariance shrunk toward the trained one."""
    posterior = means(style, stats)
    if stats.scatter is None:
        return posterior
    dims = style.own.shape[1]
    about_mean = stats.scatter - stats.sums[:, :, None] * posterior.means[:, None]
    counts = stats.counts + SHRINKAGE * dims
    covariance = (about_mean + SHRINKAGE * dims * np.eye(dims)) / counts[:, None, None]
    metric = np.linalg.inv(np.linalg.cholesky(covariance)).transpose(0, 2, 1).astype(np.float32)
    return replace(posterior, metric=metric, metric_counts=counts)
