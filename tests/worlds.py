"""Small worlds of Gaussian writers, in which the right answer can be worked out directly."""

from dataclasses import dataclass

import numpy as np

from samehand.pipeline.training.style_fit import fit_style
from samehand.stages.adaptation.em import WriterGlyphs
from samehand.stages.adaptation.style import Style
from samehand.stages.arrays import normalise
from samehand.stages.singlet.quadratic import Quadratic

CLASSES, DIMS = 4, 6


@dataclass
class World:
    centres: np.ndarray  # (CLASSES, DIMS)
    loadings: np.ndarray  # (CLASSES, DIMS, 2)
    style: Style = None

    def writer(self, rng, boldness=1.0):
        """One writer's class means."""
        return self.centres + boldness * (self.loadings @ rng.normal(size=2) + rng.normal(0, 0.3, (CLASSES, DIMS)))

    def write(self, means, labels, rng):
        return (means[labels] + rng.normal(0, 0.7, (len(labels), DIMS))).astype(np.float32)

    def writing(self, features, words=()):
        classes = np.tile(np.arange(CLASSES), (len(features), 1))
        scores = normalise(Quadratic(self.style)(features))
        return WriterGlyphs(self.style, features, classes, scores, np.ones(len(features)), classes >= 0, words)


def make_world(seed=0, writers=200, each=40):
    rng = np.random.default_rng(seed)
    common = rng.normal(0, 0.8, (DIMS, 2))
    world = World(rng.normal(0, 1.0, (CLASSES, DIMS)), common + rng.normal(0, 0.3, (CLASSES, DIMS, 2)))
    labels = rng.integers(CLASSES, size=(writers, each))
    features = np.concatenate([world.write(world.writer(rng), own, rng) for own in labels])
    world.style = fit_style(features, labels.ravel(), np.arange(writers).repeat(each), 2, 8)
    return world


def joint_covariance(posterior, classes):
    """The covariance of the stacked means of these classes, built in full."""
    shared = np.concatenate(posterior.shared[classes]).astype(float)
    same = np.equal.outer(classes, classes)
    return shared @ shared.T + np.block(
        [[np.diag(posterior.own[c]) * s for s in row] for c, row in zip(classes, same, strict=True)]
    )
