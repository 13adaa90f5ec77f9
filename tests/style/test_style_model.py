import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from worlds import CLASSES, DIMS, joint_covariance, make_world

from samehand.stages.adaptation.style import TEMPERATURE, StylePosterior, heavy_tailed, stats_of
from samehand.stages.singlet.quadratic import Quadratic

WORLD = make_world()


@given(st.integers(0, 10_000), st.integers(1, 9))
def test_the_posterior_is_that_of_plain_gaussian_conditioning(seed, count):
    rng, prior = np.random.default_rng(seed), WORLD.style.prior
    classes, u = rng.integers(CLASSES, size=count), rng.normal(0, 2, (count, DIMS)).astype(np.float32)
    everything = joint_covariance(prior, np.concatenate([np.arange(CLASSES), classes]))
    split = CLASSES * DIMS
    gain = everything[:split, split:] @ np.linalg.inv(everything[split:, split:] + np.eye(count * DIMS))

    posterior = prior.given(stats_of(u, classes, np.ones(count), CLASSES))

    np.testing.assert_allclose(posterior.means.ravel(), gain @ u.ravel(), atol=1e-3)
    expected = everything[:split, :split] - gain @ everything[split:, :split]
    np.testing.assert_allclose(joint_covariance(posterior, np.arange(CLASSES)), expected, atol=1e-3)


def test_evidence_in_two_parts_gives_the_same_belief_as_in_one():
    rng = np.random.default_rng(1)
    first, second = (
        stats_of(rng.normal(size=(7, DIMS)), rng.integers(CLASSES, size=7), rng.random(7), CLASSES) for _ in "ab"
    )
    stepwise, at_once = WORLD.style.prior.given(first).given(second), WORLD.style.prior.given(first.plus(second))
    np.testing.assert_allclose(stepwise.means, at_once.means, atol=1e-4)
    np.testing.assert_allclose(stepwise.variance, at_once.variance, atol=1e-4)


def test_a_glyph_is_scored_as_if_left_out():
    rng = np.random.default_rng(2)
    prior = StylePosterior(WORLD.style.prior.means, WORLD.style.own, WORLD.style.shared[..., :0])
    u, classes, weights = rng.normal(size=(6, DIMS)), np.array([0, 0, 0, 1, 1, 2]), rng.uniform(0.3, 1, 6)
    scores, _ = prior.given(stats_of(u, classes, weights, CLASSES)).score(u, classes, weights)
    for row in range(6):
        without = prior.given(stats_of(u, classes, weights * (np.arange(6) != row), CLASSES))
        assert scores[row] == pytest.approx(without.score(u, classes)[0][row], abs=1e-3)


def test_the_singlet_classifier_uses_the_covariance_within_and_between_writers():
    style, x = WORLD.style, np.random.default_rng(3).normal(size=(5, DIMS)).astype(np.float32)
    for label in range(CLASSES):
        back = np.linalg.inv(style.whiten[label])
        covariance = back.T @ (np.eye(DIMS) + joint_covariance(style.prior, np.array([label]))) @ back
        offsets = x - style.centre[label]
        distance = np.einsum("nd,de,ne->n", offsets, np.linalg.inv(covariance), offsets)
        expected = (heavy_tailed(distance, DIMS) - np.linalg.slogdet(covariance)[1] / 2) / TEMPERATURE
        np.testing.assert_allclose(Quadratic(style)(x)[:, label], expected, atol=1e-3)


def test_training_recovers_how_writers_tie_classes_together():
    loadings = np.linalg.inv(WORLD.style.whiten).transpose(0, 2, 1) @ WORLD.style.shared
    found, true = loadings[0] @ loadings[1].T, WORLD.loadings[0] @ WORLD.loadings[1].T
    assert np.linalg.norm(found - true) < 0.25 * np.linalg.norm(true)
    within = np.linalg.inv(WORLD.style.whiten[0] @ WORLD.style.whiten[0].T)
    np.testing.assert_allclose(within, 0.49 * np.eye(DIMS), atol=0.06)
