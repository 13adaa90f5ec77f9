"""The style model: a hierarchical Gaussian with factor-analysis structure, behind all the classifiers and adaptation.

A writer is a set of class means. Each class c has coordinates u = (x - centre[c]) @ whiten[c] in which
a writer's characters scatter about their own mean with unit covariance. Across writers that mean is
shared[c] @ z + e, where z ~ N(0, I) is common to all classes and e ~ N(0, diag(own[c])) is not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samehand.stages.arrays import Array

TAILS = 10.0  # degrees of freedom of the Student t that stands in for each Gaussian
TEMPERATURE = 2.2  # features are not independent, so raw log densities are this much too sure


def heavy_tailed(distance: Array, dims: int) -> Array:
    """The log density, but for its constant, at a squared Mahalanobis distance."""
    return np.asarray(-(TAILS + dims) / 2 * np.log1p(distance / TAILS))


def reliance(distance: Array, dims: int) -> Array:
    """How much a glyph at this squared distance counts as evidence: 1, falling for outliers."""
    return np.asarray(np.minimum((TAILS + dims) / (TAILS + distance), 1))


@dataclass(frozen=True)
class SufficientStats:
    """The sufficient statistics of weighted glyphs, in each class's own coordinates."""

    counts: Array  # (classes,)
    sums: Array  # (classes, d)
    scatter: Array | None = None  # (classes, d, d), kept only by methods that adapt covariances
    verified: Array | None = None  # (classes,) the part of `counts` that a person has checked

    def plus(self, other: "SufficientStats", times: float = 1) -> "SufficientStats":
        """These statistics with `times` the other added; a negative factor takes it out again."""
        scatter = None if self.scatter is None or other.scatter is None else self.scatter + times * other.scatter
        verified = self.verified
        if other.verified is not None:
            verified = ((0 if verified is None else verified) + times * other.verified).clip(0)
        return SufficientStats(
            (self.counts + times * other.counts).clip(0), self.sums + times * other.sums, scatter, verified
        )


def stats_of(u: Array, classes: Array, weights: Array, class_count: int, scatter: bool = False) -> SufficientStats:
    """The statistics of (m, d) whitened glyphs with their (m,) classes and weights."""
    member = np.zeros((class_count, len(u)), np.float32)
    member[classes, np.arange(len(u))] = weights
    moments = np.array([(u[row > 0].T * row[row > 0]) @ u[row > 0] for row in member]) if scatter else None
    return SufficientStats(member.sum(axis=1), member @ u, moments)


@dataclass(frozen=True)
class StylePosterior:
    """The Gaussian over one writer's class means. The prior has the same form."""

    means: Array  # (classes, d)
    own: Array  # (classes, d) the variance that each class has by itself
    shared: Array  # (classes, d, k) loadings on the factors that tie the classes together
    cost: float = 0  # minus the log prior density of `means`, but for its constant
    metric: Array | None = None  # (classes, d, d) whitens the scatter, where that is not the trained one
    metric_counts: Array | None = None  # (classes,) the glyphs that the metric was estimated from

    @cached_property
    def variance(self) -> Array:
        """(classes, d): the diagonal of each mean's covariance."""
        return np.asarray(self.own + np.einsum("cdk,cdk->cd", self.shared, self.shared))

    def given(self, stats: SufficientStats) -> "StylePosterior":
        """The posterior once the glyphs with these statistics have been seen."""
        counts = stats.counts[:, None]
        kept = 1 / (1 + counts * self.own)
        pull = (stats.sums - counts * self.means) * kept
        loadings = self.shared.reshape(self.means.size, -1)
        precision = np.eye(loadings.shape[1]) + (loadings * (counts * kept).reshape(-1, 1)).T @ loadings
        root = np.linalg.inv(np.linalg.cholesky(precision)).T.astype(np.float32)  # Cov(z) = root @ root.T
        z = root @ (root.T @ (pull.ravel() @ loadings))
        common = (loadings @ z).reshape(kept.shape)
        alone = self.own * (pull - counts * kept * common)
        shared = ((loadings * kept.reshape(-1, 1)) @ root).reshape(self.shared.shape)
        cost = float(z @ z + (alone**2 / self.own).sum()) / 2
        return StylePosterior(self.means + common + alone, self.own * kept, shared, cost)

    def score(self, u: Array, classes: Array, own_weights: Array | None = None) -> tuple[Array, Array]:
        """Log density and squared distance of (m, d) whitened glyphs under their (m,) classes.

        A glyph that went into this posterior with `own_weights` is scored as if it had been left out,
        so that no guess can confirm itself.
        """
        offsets, variance = u - self.means[classes], self.variance[classes]
        volume = np.zeros(len(u), np.float32)
        if self.metric is not None:
            offsets = by_class(offsets, classes, self.metric)
            volume -= np.linalg.slogdet(self.metric)[1][classes]
        if own_weights is not None:
            if self.metric_counts is not None:  # Sherman and Morrison's formula takes the glyph out of the scatter
                left = (1 - own_weights * (offsets**2).sum(axis=1) / self.metric_counts[classes]).clip(0.05)
                offsets, volume = offsets / np.sqrt(left)[:, None], volume + np.log(left) / 2
            kept = np.maximum(1 - own_weights[:, None] * variance, np.float32(0.02))
            offsets, variance = offsets / kept, variance / kept
        volume += np.log1p(variance).sum(axis=1) / 2
        distance = np.einsum("md,md->m", offsets, offsets / (1 + variance))
        return heavy_tailed(distance, u.shape[1]) - volume, distance


def by_class(rows: Array, classes: Array, matrices: Array) -> Array:
    """Each of the (m, d) rows times its own class's matrix."""
    order = np.argsort(classes, kind="stable")
    ends = np.bincount(classes).cumsum().tolist()
    grouped = rows[order]
    for label, (start, stop) in enumerate(zip([0, *ends], ends, strict=False)):
        if stop > start:
            grouped[start:stop] = grouped[start:stop] @ matrices[label]
    result = np.empty_like(grouped)
    result[order] = grouped
    return result


@dataclass(frozen=True)
class Style:
    """The trained model, in float32."""

    centre: Array  # (classes, d)
    whiten: Array  # (classes, d, d)
    own: Array  # (classes, d)
    shared: Array  # (classes, d, k)
    samples: Array  # (classes,) how many characters each class was trained on
    discrete: Array  # (styles, classes, d) the means of a few typical styles
    discrete_shares: Array  # (styles,)
    discrete_spread: Array  # (classes, d) the variance of writers' means within a style

    @cached_property
    def prior(self) -> StylePosterior:
        """The prior, for a writer never seen."""
        return StylePosterior(np.zeros_like(self.own), self.own, self.shared)

    def whitened(self, features: Array, classes: Array) -> Array:
        """(m, d) features in the coordinates of their (m,) classes."""
        return by_class(features - self.centre[classes], classes, self.whiten)
