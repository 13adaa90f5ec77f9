"""Estimates the style model from features labelled with their class and writer."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from sklearn.cluster import KMeans

from samehand.stages.adaptation.style import Style, StylePosterior, SufficientStats
from samehand.stages.arrays import Array

ROUNDS = 8
POOLING = 0.3  # each class's covariances are drawn this far toward the average class's
WIDENING = 0.3  # added to every writer variance: hands from elsewhere differ more than the training set's do


@dataclass(frozen=True)
class _Writers:
    """Each writer's mean of each class."""

    counts: Array  # (classes, writers)
    offsets: Array  # (classes, writers, d) from the class's centre; 0 where the class is missing

    @property
    def votes(self) -> Array:
        """A writer counts at most once, however much they wrote."""
        return np.asarray(self.counts / (self.counts + 2))


def fit_style(features: Array, classes: Array, writers: Array, factors: int, styles: int) -> Style:
    """From (n, d) features and (n,) class numbers, each of which must occur, and writer numbers."""
    _, writers = np.unique(writers, return_inverse=True)
    counts = np.zeros((classes.max() + 1, writers.max() + 1))
    sums = np.zeros((*counts.shape, features.shape[1]), np.float32)
    np.add.at(counts, (classes, writers), 1)
    np.add.at(sums, (classes, writers), features)
    means = sums / counts.clip(1)[..., None]
    votes = _Writers(counts, means).votes
    centre = np.einsum("cw,cwd->cd", votes, means) / votes.sum(axis=1)[:, None]
    seen = _Writers(counts, (means - centre[:, None]) * (counts > 0)[..., None])

    within = _within(features - means[classes, writers], classes, counts, np.atleast_2d(np.cov(features.T)))
    spread = (seen.offsets * votes[..., None]).transpose(0, 2, 1) @ seen.offsets
    sampling = (votes / counts.clip(1)).sum(axis=1)  # a mean of n characters varies by W/n even within a writer
    between = (spread - within * sampling[:, None, None]) / votes.sum(axis=1)[:, None, None]
    within = _pooled(within, POOLING)
    loadings = _loadings(seen, between, within, min(factors, counts.shape[1] - 1))
    own, whiten = _diagonalise(_pooled(between - loadings @ loadings.transpose(0, 2, 1), POOLING), within)
    shared = whiten.transpose(0, 2, 1) @ loadings
    discrete = _discrete(
        StylePosterior(np.zeros_like(own), own + WIDENING, shared), counts, seen.offsets @ whiten, styles
    )
    parts = (centre, whiten, own + WIDENING, shared, counts.sum(axis=1), *discrete)
    return Style(*(np.ascontiguousarray(part, np.float32) for part in parts))


def _within(residuals: Array, classes: Array, counts: Array, overall: Array) -> Array:
    """Each class's scatter about its writers' own means. Rare classes lean on the common ones."""
    dims = residuals.shape[1]
    scatter = np.array([own.T @ own for own in (residuals[classes == c].astype(float) for c in range(len(counts)))])
    freedom = (counts - 1).clip(0).sum(axis=1)
    pooled = (scatter.sum(axis=0) + dims * (0.2 * overall + 1e-4 * np.eye(dims))) / (freedom.sum() + dims)
    return np.asarray((scatter + 2 * dims * pooled) / (freedom + 2 * dims)[:, None, None])


def _pooled(matrices: Array, share: float) -> Array:
    return np.asarray((1 - share) * matrices + share * matrices.mean(axis=0))


def _diagonalise(own: Array, within: Array) -> tuple[Array, Array]:
    """For each class, the axes in which `within` is the identity and `own` diagonal, and that diagonal."""
    pairs = [scipy.linalg.eigh(r, w) for r, w in zip(own, within, strict=True)]
    return np.array([values for values, _ in pairs]).clip(0.01), np.array([vectors for _, vectors in pairs])


def _loadings(seen: _Writers, between: Array, within: Array, rank: int) -> Array:
    """(classes, d, rank): factor analysis, by EM, of the writers' stacked means with missing classes."""
    count, writers, dims = seen.offsets.shape
    loadings = (
        np.random.default_rng(0).normal(0, 0.1, (count, dims, rank)) * np.sqrt(within.diagonal(0, 1, 2))[..., None]
    )
    for _ in range(ROUNDS if rank else 0):
        own, whiten = _diagonalise(between - loadings @ loadings.transpose(0, 2, 1), within)
        shared = whiten.transpose(0, 2, 1) @ loadings
        precision = seen.counts[..., None] / (1 + seen.counts[..., None] * own[:, None])
        outer = (shared[..., None] * shared[:, :, None]).reshape(count * dims, -1)
        information = precision.transpose(1, 0, 2).reshape(writers, -1) @ outer
        covariance = np.linalg.inv(np.eye(rank) + information.reshape(writers, rank, rank))
        z = np.einsum("wkj,wj->wk", covariance, ((precision * (seen.offsets @ whiten)) @ shared).sum(axis=0))
        moments = covariance + z[:, :, None] * z[:, None]
        gram = np.tensordot(seen.votes, moments, 1) + 5 * np.eye(rank)
        loadings = np.linalg.solve(gram, (z.T * seen.votes[:, None]) @ seen.offsets).transpose(0, 2, 1)
        loadings = loadings @ np.linalg.cholesky(moments.mean(axis=0))
    return np.asarray(loadings)


def _discrete(prior: StylePosterior, counts: Array, offsets: Array, styles: int) -> tuple[Array, Array, Array]:
    """Clusters the writers: each style's means, its share, and the variance left within a style."""
    chosen = np.unique(np.linspace(0, counts.shape[1] - 1, 1000).astype(int))
    means = np.array(
        [prior.given(SufficientStats(counts[:, w], offsets[:, w] * counts[:, w, None])).means for w in chosen]
    )
    fitted = KMeans(min(styles, len(means)), n_init=2, random_state=0).fit(means.reshape(len(means), -1))
    centres = fitted.cluster_centers_.reshape(-1, *means.shape[1:])
    shares = (np.bincount(fitted.labels_, minlength=len(centres)) + 0.01) / (len(means) + 0.01 * len(centres))
    return centres, shares, (prior.variance - np.tensordot(shares, centres**2, 1)).clip(0.01)
