"""Builds tie-breakers for the pairs of classes that a model confuses most."""

from dataclasses import dataclass, replace

import numpy as np
from rich.progress import Progress
from scipy.optimize import minimize_scalar

from samehand.pipeline.knowledge.explanation_svm import ExplanationSVC
from samehand.pipeline.knowledge.explanations import StrokeExplainer
from samehand.pipeline.knowledge.feature_kernel import FeatureKernel
from samehand.pipeline.knowledge.strokes import Strokes
from samehand.pipeline.knowledge.tuning import best_k
from samehand.stages.arrays import Array, normalise, take
from samehand.stages.model import TieBreaker
from samehand.stages.singlet.tie_breakers import contested, pixels

PAIRS = 4
MOST = 120  # glyphs of each class that an SVM learns from; real ones come first
LOUDEST = 4.0  # log odds for each margin


@dataclass(frozen=True)
class LabelledGlyphs:
    """Labelled glyphs, in order of their folds."""

    glyphs: Array
    classes: Array
    folds: Array
    made_up: Array  # bool
    scores: Array  # (n, classes) under the model that did not see the glyph's fold


@dataclass(frozen=True)
class Pair:
    """A tie-breaker, and what it did for held-out glyphs whose best two classes were its own."""

    breaker: TieBreaker
    held_out: list[TieBreaker]  # for each fold, one fitted without it
    explainer: StrokeExplainer
    means: Array  # (2, pixels) the two classes' average images
    weight: float  # log odds for each margin; 0 if it did not help
    contested: int  # real glyphs, as are the two counts below
    wrong_before: int
    wrong_after: int


def fit_pairs(
    labelled: LabelledGlyphs, labels: list[str], prototypes: dict[str, Strokes], progress: Progress
) -> list[Pair]:
    """Only classes that have prototypes, and samples in more than one fold, are considered."""
    confusion = np.zeros((len(labels), len(labels)))
    np.add.at(confusion, labelled.classes, np.exp(normalise(labelled.scores)))
    able = [
        label in prototypes and len(set(labelled.folds[labelled.classes == c])) > 1 for c, label in enumerate(labels)
    ]
    candidates = np.argwhere(np.triu(np.outer(able, able), 1))
    worst = candidates[np.argsort(-(confusion + confusion.T)[tuple(candidates.T)], kind="stable")[:PAIRS]].tolist()
    return [
        _fit_pair(labelled, (a, b), np.array(labels), prototypes)
        for a, b in progress.track(worst, description="Fitting tie-breakers")
    ]


def _fit_pair(labelled: LabelledGlyphs, pair: tuple[int, int], labels: Array, prototypes: dict[str, Strokes]) -> Pair:
    folds = range(labelled.folds.max() + 1)
    own = take(labelled, np.isin(labelled.classes, pair))
    images, names = pixels(own.glyphs), labels[own.classes]
    order = np.lexsort([np.random.default_rng(0).random(len(names)), own.made_up])

    def fitted(without: int | None) -> tuple[TieBreaker, StrokeExplainer]:
        rows = np.concatenate([order[((own.classes == c) & (own.folds != without))[order]][:MOST] for c in pair])
        explainer = StrokeExplainer(prototypes).fit(images[rows], names[rows])
        kernel = FeatureKernel(explainer.regions_).fit(images[rows])
        stressed, masks = kernel.transform(images[rows]), explainer.explain(images[rows], names[rows])
        svm = ExplanationSVC(best_k(stressed, names[rows], masks)).fit(stressed, names[rows], masks)
        vectors = (svm.gamma * svm.support_vectors_ * kernel.scale_).astype(np.float32)
        return TieBreaker(pair, vectors, svm.dual_coef_, svm.intercept_), explainer

    held_out = [fitted(fold)[0] for fold in folds]
    ties = contested(own.scores, pair)
    sign = np.where(own.classes[ties] == pair[1], 1, -1)
    lead = sign * (own.scores[ties, pair[1]] - own.scores[ties, pair[0]])
    margin = sign * np.choose(own.folds[ties], [breaker(images[ties]) for breaker in held_out])
    weight = _weight(lead, margin)
    breaker, explainer = fitted(None)
    breaker, *held_out = (replace(b, weights=weight * b.weights, bias=weight * b.bias) for b in (breaker, *held_out))
    real = ~own.made_up[ties]
    before, after = (int(np.count_nonzero(odds[real] < 0)) for odds in (lead, lead + weight * margin))
    means = np.array([images[own.classes == c].mean(axis=0) for c in pair])
    return Pair(breaker, held_out, explainer, means, weight, int(real.sum()), before, after)


def _weight(lead: Array, margin: Array) -> float:
    """The multiple of the SVM's margin that, added to the true class's lead, makes the truth likeliest."""

    def cost(weight: float) -> float:
        return float(np.logaddexp(0, -lead - weight * margin).sum() + weight**2 / 2)

    return round(float(minimize_scalar(cost, bounds=(0, LOUDEST)).x), 2)
