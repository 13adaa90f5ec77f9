"""Trains the "not a character" score of a model whose lattice comes from cuts and joins."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from samehand.stages.arrays import Array
from samehand.stages.model import Perceptron


def fit_segment_scorer(inputs: Array, whole: Array, seed: int) -> Perceptron:
    """From (n, inputs) rows and whether each is one whole character."""
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    if whole.all():  # nothing was ever cut or joined wrongly
        return Perceptron(np.zeros((len(mean), 1), np.float32), np.zeros(1), np.zeros(1), 5.0)
    network = MLPClassifier(
        (96,), alpha=0.02, batch_size=min(512, len(inputs)), max_iter=25, random_state=seed, learning_rate_init=0.002
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the short schedule is deliberate
        network.fit((inputs - mean) / scale, whole)
    (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    return Perceptron(
        hidden / scale[:, None], hidden_bias - (mean / scale) @ hidden, output[:, 0], float(output_bias[0])
    )
