"""The contract that every field classifier keeps, and the quadratic one against brute force."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from worlds import CLASSES, DIMS, joint_covariance, make_world

from samehand.stages.adaptation.style import TEMPERATURE, reliance
from samehand.stages.arrays import normalise
from samehand.stages.field.classifier import MARGIN, FieldGlyphs
from samehand.stages.field.classifiers import CLASSIFIERS
from samehand.stages.field.quadratic import fewest_character_errors, fewest_field_errors

WORLD = make_world()
every_classifier = pytest.mark.parametrize("classify", CLASSIFIERS.values(), ids=CLASSIFIERS)


def field(seed, length):
    rng = np.random.default_rng(seed)
    labels = rng.integers(CLASSES, size=length)
    writing = WORLD.writing(WORLD.write(WORLD.writer(rng), labels, rng))
    u, weights = writing.u.reshape(length, CLASSES, DIMS), reliance(writing.unadapted[1], DIMS)
    return FieldGlyphs(WORLD.style, WORLD.style.prior, u, writing.classes, writing.scores, weights), labels


def gaussian_field(seed, length):
    """A field scored by plain Gaussians, and the log density of every labelling from the full joint covariance."""
    glyphs, _ = field(seed, length)
    volume = np.linalg.slogdet(WORLD.style.whiten)[1]

    def density(rows, labels):
        covariance = joint_covariance(glyphs.posterior, np.array(labels)) + np.eye(len(rows) * DIMS)
        return (
            multivariate_normal(cov=covariance).logpdf(glyphs.u[rows, labels].ravel()) + volume[labels].sum()
        ) / TEMPERATURE

    alone = np.array([[density([row], [label]) for label in range(CLASSES)] for row in range(length)])
    every = {
        labels: density(list(range(length)), list(labels))
        for labels in itertools.product(range(CLASSES), repeat=length)
    }
    return replace(glyphs, scores=alone, weights=np.ones_like(alone)), every


@given(st.integers(0, 10_000), st.integers(1, 3))
def test_bounded_search_equals_brute_force(seed, length):
    glyphs, every = gaussian_field(seed, length)
    found = fewest_field_errors(glyphs, None)
    listed = dict(zip(map(tuple, found.choices.tolist()), found.scores, strict=True))
    best = max(every.values())
    assert listed.keys() >= {labels for labels, score in every.items() if score > best - MARGIN + 0.01}
    assert listed == pytest.approx({labels: every[labels] for labels in listed}, abs=0.01)


def test_the_bound_prunes_and_still_finds_the_best():
    glyphs, every = gaussian_field(5, 5)
    found = fewest_field_errors(glyphs, None)
    assert tuple(found.choices[0]) == max(every, key=every.get)
    assert found.visited < sum(CLASSES**depth for depth in range(1, 6))


@pytest.mark.parametrize("seed", range(5))
def test_fewest_character_errors_takes_the_marginals(seed):
    glyphs, every = gaussian_field(seed, 3)
    chance = np.exp(normalise(np.array(list(every.values())))).reshape((CLASSES,) * 3)
    expected = [chance.sum(axis=tuple({0, 1, 2} - {axis})).argmax() for axis in range(3)]
    assert fewest_character_errors(glyphs).choices[0].tolist() == expected


@every_classifier
@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_characters_does_not_matter(classify, seed):
    glyphs, _ = field(seed, 4)
    order = np.array([2, 0, 3, 1])
    shuffled = replace(glyphs, u=glyphs.u[order], scores=glyphs.scores[order], weights=glyphs.weights[order])
    assert classify(shuffled).choices[0].tolist() == classify(glyphs).choices[0][order].tolist()


@every_classifier
@pytest.mark.parametrize("length", [1, 2, 30])
def test_labellings_are_ranked_and_respect_barred_classes(classify, length):
    glyphs, labels = field(0, length)
    scores = glyphs.scores.copy()
    scores[0, labels[0]] = -np.inf
    found = classify(replace(glyphs, scores=scores))
    assert found.choices.shape[1] == length
    assert (np.diff(found.scores) <= 0).all()
    assert labels[0] not in found.choices[:, 0]


@every_classifier
def test_style_context_beats_reading_each_character_alone(classify):
    fields = [field(seed, 5) for seed in range(250)]
    alone = sum((glyphs.scores.argmax(axis=1) != labels).sum() for glyphs, labels in fields)
    together = sum((classify(glyphs).choices[0] != labels).sum() for glyphs, labels in fields)
    assert together < 0.9 * alone
