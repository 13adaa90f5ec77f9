"""Expectation-maximisation (EM): label a writer's glyphs, re-estimate the writer, and repeat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from samehand.stages.adaptation.style import TEMPERATURE, Style, StylePosterior, SufficientStats, reliance, stats_of
from samehand.stages.arrays import Array, log_sum, normalise

LIKENESS = 0.25  # nats a character by which a profile must explain a page better than the trained model does
SETTLED = 0.02  # no weight moves further than this in the last round


@dataclass(frozen=True)
class Word:
    """A field that must be one of a lexicon's entries."""

    rows: Array  # (length,) its glyphs
    entries: Array  # (entries, length) the classes of every entry of that length


@dataclass(frozen=True)
class WriterGlyphs:
    """Glyphs by one writer, each with its shortlist of s classes."""

    style: Style
    features: Array  # (n, d)
    classes: Array  # (n, s)
    scores: Array  # (n, s) singlet log probabilities
    trust: Array  # (n,) the probability that the glyph is a character to learn from
    personal: Array  # (n, s) bool: the class has a shape of the writer's own, as a scribble has not
    words: Sequence[Word] = field(default_factory=tuple)
    adaptation_weight: float = 1  # the weight of what a posterior adds to the scores

    @cached_property
    def u(self) -> Array:
        """(n * s, d): every glyph in the coordinates of each of its classes."""
        return self.style.whitened(np.repeat(self.features, self.classes.shape[1], axis=0), self.classes.ravel())

    @cached_property
    def unadapted(self) -> tuple[Array, Array]:
        """(n, s) log densities and squared distances for an unknown writer."""
        density, distance = self.style.prior.score(self.u, self.classes.ravel())
        return density.reshape(self.classes.shape), distance.reshape(self.classes.shape)

    def part(self, rows: list[int]) -> "WriterGlyphs":
        """Some of the glyphs."""
        return WriterGlyphs(
            self.style,
            self.features[rows],
            self.classes[rows],
            self.scores[rows],
            self.trust[rows],
            self.personal[rows],
            adaptation_weight=self.adaptation_weight,
        )

    def stats(self, weights: Array, scatter: bool = False) -> SufficientStats:
        """The sufficient statistics of the glyphs under (n, s) weights."""
        used = np.flatnonzero(weights)
        return stats_of(self.u[used], self.classes.ravel()[used], weights.ravel()[used], len(self.style.own), scatter)

    def under(self, posterior: StylePosterior, own_weights: Array | None = None) -> tuple[Array, Array]:
        """(n, s) singlet scores plus what the posterior adds to them, and the squared distances."""
        density, distance = posterior.score(
            self.u, self.classes.ravel(), None if own_weights is None else own_weights.ravel()
        )
        gain = (density.reshape(self.classes.shape) - self.unadapted[0]) * (self.adaptation_weight / TEMPERATURE)
        return self.scores + gain * self.personal, distance.reshape(self.classes.shape)


def posteriors(scores: Array) -> Array:
    """Soft labels."""
    return np.exp(normalise(scores))


def decisions(scores: Array) -> Array:
    """Hard labels."""
    return np.eye(scores.shape[1], dtype=np.float32)[scores.argmax(axis=1)]


Start = Callable[
    [WriterGlyphs, Array], Array
]  # from the writing and its scores so far, the (n, s) labels to begin with


@dataclass(frozen=True)
class Method:
    """A way to adapt: how glyphs are labelled, and what is concluded from their statistics."""

    estimate: Callable[[Style, SufficientStats], StylePosterior]
    label: Callable[[Array], Array] = posteriors
    start: Start | None = None
    scatter: bool = False  # the method needs second moments


@dataclass(frozen=True)
class EMResult:
    """The result of EM at convergence."""

    scores: Array  # (n, s) log probabilities of each glyph's classes, given all the other glyphs
    distance: Array  # (n, s)
    weights: Array  # (n, s) each glyph's soft labels
    known: SufficientStats  # as much of the profile as the fit relied on
    merit: float  # for choosing between starts


def run_em(
    writing: WriterGlyphs, known: SufficientStats, method: Method, rounds: int, starts: Sequence[Start] = ()
) -> EMResult:
    """Runs EM from what is `known` of the writer, and again from each further start; keeps the best fit."""
    scores, distance = writing.scores, writing.unadapted[1]
    if known.counts.any():
        informed = writing.under(method.estimate(writing.style, known))
        if writing.trust @ (log_sum(informed[0])[:, 0] - LIKENESS) > 0:
            scores, distance = informed
        else:  # someone else wrote this, or many people share the id: the page is left to itself
            known = known.plus(known, -1)
    first = method.start(writing, scores) if method.start else method.label(scores)
    labellings = [first, *(start(writing, scores) for start in starts)]
    return max(
        (_iterate(writing, known, method, rounds, labels, distance) for labels in labellings), key=lambda fit: fit.merit
    )


def _iterate(
    writing: WriterGlyphs, known: SufficientStats, method: Method, rounds: int, labels: Array, distance: Array
) -> EMResult:
    weights = _weights(writing, labels, distance)
    for _ in range(rounds):
        posterior = method.estimate(writing.style, known.plus(writing.stats(weights, method.scatter)))
        scores, distance = writing.under(posterior, weights)
        before, labels = labels, method.label(scores)
        weights = _weights(writing, labels, distance)
        if np.abs(labels - before).max(initial=0) < SETTLED:
            break
    normalised = normalise(scores)
    merit = writing.trust @ (scores - normalised)[:, 0] - posterior.cost / TEMPERATURE
    return EMResult(normalised, distance, weights, known, float(merit))


def _weights(writing: WriterGlyphs, labels: Array, distance: Array) -> Array:
    weights = labels * writing.personal * writing.trust[:, None] * reliance(distance, writing.features.shape[1])
    return np.where(weights > 0.01, weights, 0).astype(np.float32)
