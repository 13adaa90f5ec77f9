"""Starts that label whole clusters of a writer's glyphs, since one writer's like characters look alike."""

import numpy as np

from samehand.stages.adaptation.em import WriterGlyphs, posteriors
from samehand.stages.arrays import Array

GLYPHS_A_CLUSTER = 4  # at least, on average
CIPHER_ROUNDS = 30


def clusters(writing: WriterGlyphs, count: int) -> Array:
    """(n,) cluster numbers, by Ward's method."""
    from scipy.cluster.hierarchy import fcluster, ward  # slow to import, and most runs never cluster

    count = min(count, len(writing.features) // GLYPHS_A_CLUSTER)
    if count < 2:
        return np.arange(len(writing.features))
    return np.asarray(fcluster(ward(writing.features), count, "maxclust") - 1)


def nearest_class(writing: WriterGlyphs, scores: Array) -> Array:
    """Gives each cluster the trained class that its glyphs lie nearest to."""
    cluster = clusters(writing, 2 * len(np.unique(writing.classes[:, 0])))
    return _labels(writing, _votes(writing, scores, cluster)[cluster] ** 8, scores)


def distinct_classes(writing: WriterGlyphs, scores: Array) -> Array:
    """Gives every cluster a different class. This finds a class that the writer's habit has hidden in another."""
    from scipy.optimize import linear_sum_assignment

    seen = np.bincount(writing.classes.ravel(), np.exp(scores / 4).ravel())
    cluster = clusters(writing, int(np.count_nonzero(seen > 0.08 * seen.max(initial=0))))
    gains = np.log(_votes(writing, scores / 4, cluster) + 1e-4) * np.bincount(cluster)[:, None]
    chosen = np.zeros_like(gains)
    chosen[linear_sum_assignment(gains, maximize=True)] = 1
    return _labels(writing, chosen[cluster], scores)


def cipher(writing: WriterGlyphs, scores: Array) -> Array:
    """Names the clusters so that the fields spell their lexicons' entries, whatever the glyphs look like."""
    words = [word for word in writing.words if len(word.entries)]
    if not words:
        return nearest_class(writing, scores)
    cluster = clusters(writing, 2 * len(np.unique(np.concatenate([word.entries.ravel() for word in words]))))
    key = _votes(writing, scores, cluster) + 1  # (clusters, classes); shapes only break ties
    for _ in range(CIPHER_ROUNDS):
        emission = np.log(key / key.sum(axis=0))
        key = np.full_like(key, 0.01)
        for word in words:
            chance = posteriors(emission[cluster[word.rows], word.entries].sum(axis=1))
            np.add.at(key, (cluster[word.rows], word.entries), chance[:, None])
    return _labels(writing, (key / key.sum(axis=1, keepdims=True))[cluster] ** 4, scores)


def _votes(writing: WriterGlyphs, scores: Array, cluster: Array) -> Array:
    """(clusters, classes): the mean probability of each class in each cluster."""
    votes = np.zeros((cluster.max(initial=0) + 1, len(writing.style.own)))
    np.add.at(votes, (cluster[:, None], writing.classes), posteriors(scores))
    return votes / votes.sum(axis=1, keepdims=True).clip(1e-9)


def _labels(writing: WriterGlyphs, wanted: Array, scores: Array) -> Array:
    """(n, s) labels from (n, classes) wishes. A glyph whose shortlist lacks the wish keeps its own label."""
    listed = np.take_along_axis(wanted / wanted.max(axis=1, keepdims=True).clip(1e-30), writing.classes, axis=1)
    return posteriors(np.log(listed + 1e-6 * posteriors(scores) + 1e-30))
