"""The adaptation methods, by the names that settings use."""

from samehand.stages.adaptation import bayesian, clustering, maximum_likelihood
from samehand.stages.adaptation.em import Method, Start, WriterGlyphs, decisions, posteriors
from samehand.stages.adaptation.style import TEMPERATURE
from samehand.stages.arrays import Array


def _untempered(scores: Array) -> Array:
    """Tempered labels would widen each covariance toward its neighbours, until the classes merged."""
    return posteriors(scores * TEMPERATURE)


METHODS = {
    "decision-directed": Method(maximum_likelihood.means, decisions),
    "ml-means": Method(maximum_likelihood.means),
    "ml-covariances": Method(maximum_likelihood.means_and_covariances, _untempered, scatter=True),
    "map-intra": Method(bayesian.intra_class),
    "map": Method(bayesian.inter_class),
    "small-sample": Method(bayesian.small_sample),
    "clustering": Method(maximum_likelihood.means, decisions, clustering.nearest_class),
    "cipher": Method(maximum_likelihood.means, decisions, clustering.cipher),
}


def _hesitant(writing: WriterGlyphs, scores: Array) -> Array:
    return posteriors(scores / 6)


# Further starts against local optima, tried in this order.
STARTS: list[Start] = [clustering.distinct_classes, _hesitant, clustering.nearest_class]
