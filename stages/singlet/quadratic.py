"""Quadratic discriminant analysis (QDA) with Student t densities, for one character by an unknown writer."""

import numpy as np

from samehand.stages.adaptation.style import TEMPERATURE, Style, heavy_tailed
from samehand.stages.arrays import Array

BATCH = 64  # rows at a time, so that the product stays in the processor's cache


class Quadratic:
    """Scores each class with its covariance within and between writers, W + B."""

    def __init__(self, style: Style) -> None:
        count, self.dims = style.centre.shape
        covariance = np.eye(self.dims) * (1 + style.own[:, None]) + style.shared @ style.shared.transpose(0, 2, 1)
        whiten = style.whiten @ np.linalg.inv(np.linalg.cholesky(covariance)).transpose(0, 2, 1)
        self.volume = np.linalg.slogdet(whiten)[1].astype(np.float32)
        affine = np.concatenate([whiten, -style.centre[:, None] @ whiten], axis=1)
        self.matrix = affine.transpose(1, 0, 2).reshape(self.dims + 1, count * self.dims).astype(np.float32)

    def __call__(self, features: Array) -> Array:
        """(n, d) features give (n, classes) tempered log densities."""
        padded = np.hstack([features, np.ones((len(features), 1), np.float32)])
        distance = np.empty((len(features), len(self.volume)), np.float32)
        for at in range(0, len(features), BATCH):
            u = (padded[at : at + BATCH] @ self.matrix).reshape(-1, len(self.volume), self.dims)
            distance[at : at + BATCH] = np.einsum("ncd,ncd->nc", u, u)
        return np.asarray((heavy_tailed(distance, self.dims) + self.volume) / TEMPERATURE)
