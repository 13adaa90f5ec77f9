"""Finds the unusual characters, so that the line network can be shown more of them."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from samehand.pipeline.synthesis.hands import Hand
from samehand.stages.arrays import Array

STRESS = 5  # a character that a simple classifier gets wrong is drawn this many more times
DIMS = 40
FEWEST = 10 * DIMS  # samples a class, on average, without which the simple classifier knows nothing


def difficulties(hands: list[Hand]) -> list[Array]:
    """For each hand, how often each of its characters should be drawn, against an easy one."""
    labels = np.concatenate([hand.labels for hand in hands])
    pixels = np.concatenate([hand.images for hand in hands]).reshape(len(labels), -1)
    odds = np.ones(len(labels))
    for group in (np.char.isdigit(labels), np.char.isupper(labels), np.char.islower(labels)):
        counts = np.unique(labels[group], return_counts=True)[1]
        if len(counts) > 1 and counts.mean() >= FEWEST and counts.min() > DIMS:
            odds[group] += STRESS * _doubt(pixels[group], labels[group])
    return np.split(odds, np.cumsum([len(hand.labels) for hand in hands])[:-1])


def _doubt(pixels: Array, labels: Array) -> Array:
    """The probability that a quadratic classifier on raw pixels gives to the wrong classes."""
    axes = PCA(DIMS, whiten=True, random_state=0).fit(pixels[:: len(pixels) // 10_000 + 1].astype(np.float32))
    reduced = axes.transform(pixels.astype(np.float32))
    classes, numbers = np.unique(labels, return_inverse=True)
    simple = QuadraticDiscriminantAnalysis(priors=np.full(len(classes), 1 / len(classes)), reg_param=0.05)
    return np.asarray(1 - simple.fit(reduced, numbers).predict_proba(reduced)[np.arange(len(labels)), numbers])
