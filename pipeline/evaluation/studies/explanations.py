"""Learning curves of the plain cubic SVM, the feature kernel and the explanation-augmented SVM.

INPUT: character sets (.npz) with test writers, and ideal strokes (.json) for anything but digits.
"""

from collections import defaultdict

import numpy as np

from samehand.pipeline.evaluation.plots import picture
from samehand.pipeline.evaluation.studies import StudyOptions
from samehand.pipeline.knowledge.explanation_svm import ExplanationSVC
from samehand.pipeline.knowledge.explanations import StrokeExplainer
from samehand.pipeline.knowledge.feature_kernel import FeatureKernel
from samehand.pipeline.knowledge.pair_sets import PairSet, pair_sets
from samehand.pipeline.knowledge.pictures import draw_regions
from samehand.pipeline.knowledge.tuning import best_k
from samehand.pipeline.terminal import print_table
from samehand.stages.arrays import Array

SIZES, SEEDS = (5, 10, 25, 50, 100, 200), 6
QUICK_SIZES, QUICK_SEEDS = (5, 25), 1
PLAIN = "plain"

Curves = dict[str, Array]  # for each method, (sizes, seeds, 2): its error and its support vectors


def run(options: StudyOptions) -> None:
    """Prints a table for each pair, and how much data the plain SVM needs to match each method."""
    sizes, seeds = (QUICK_SIZES, QUICK_SEEDS) if options.quick else (SIZES, SEEDS)
    regions, worth, methods = [], [], []
    for number, pair in enumerate(pair_sets(options.inputs), 1):
        own = [size for size in sizes if size <= np.unique(pair.labels, return_counts=True)[1].min()] or [1]
        curves = _curves(pair, own, seeds)
        methods = list(curves)
        rows = [(size, *(_cell(curve[at]) for curve in curves.values())) for at, size in enumerate(own)]
        print_table(("a class", *curves), rows, f"{pair.name}: % wrong ± standard error (support vectors)")
        errors = {name: curve[..., 0].mean(axis=1) for name, curve in curves.items()}
        worth.append((pair.name, *(f"{_worth(own, errors[PLAIN], errors[name]):.1f}" for name in methods[1:])))
        if options.plots:
            explainer = StrokeExplainer(pair.prototypes).fit(pair.images, pair.labels)
            regions.append((explainer, np.array([pair.images[pair.labels == c].mean(0) for c in explainer.classes_])))
            path = options.plots / f"learning-curve-{number}.png"
            with picture(path, f"pair {number}", "samples a class", "wrong, %") as axes:
                for name, error in errors.items():
                    axes.semilogx(own, 100 * error, "o:" if "wrong" in name else "o-", label=name)
    print_table(("pair", *methods[1:]), worth, "Times as many samples that the plain SVM needs to do as well")
    if options.plots:
        draw_regions(regions, options.plots / "informative-regions.png")


def _curves(pair: PairSet, sizes: list[int], seeds: int) -> Curves:
    """Every method sees the same samples, drawn from the training writers, and is scored on the test writers."""
    found = defaultdict(list)
    for size in sizes:
        for seed in range(seeds):
            rng = np.random.default_rng([seed, size])
            groups = [rng.permutation(np.flatnonzero(pair.labels == c))[:size] for c in np.unique(pair.labels)]
            for name, (svm, kernel) in _fit_all(pair, np.concatenate(groups), rng).items():
                error = 1 - svm.score(kernel.transform(pair.test_images), pair.test_labels)
                found[name].append((error, len(svm.support_vectors_)))
    return {name: np.reshape(results, (len(sizes), seeds, 2)) for name, results in found.items()}


def _fit_all(pair: PairSet, rows: Array, rng: np.random.Generator) -> dict[str, tuple[ExplanationSVC, FeatureKernel]]:
    """Wrong prototypes are random scribbles, with as many strokes as the right ones."""
    X, y = pair.images[rows], pair.labels[rows]
    even = FeatureKernel().fit(X)
    fitted = {PLAIN: (ExplanationSVC(K=0).fit(X, y), even)}
    scribbles = {label: list(rng.random((len(pair.prototypes[label]), 3, 2))) for label in np.unique(y).tolist()}
    for suffix, prototypes in (("", pair.prototypes), (", wrong strokes", scribbles)):
        explainer = StrokeExplainer(prototypes).fit(X, y)
        kernel, masks = FeatureKernel(explainer.regions_).fit(X), explainer.explain(X, y)
        fitted[f"feature kernel{suffix}"] = ExplanationSVC(K=0).fit(kernel.transform(X), y), kernel
        fitted[f"explained{suffix}"] = ExplanationSVC(best_k(X, y, masks)).fit(X, y, masks), even
    return fitted


def _cell(runs: Array) -> str:
    error, vectors = runs.mean(axis=0)
    spread = f" ± {100 * runs[:, 0].std(ddof=1) / len(runs) ** 0.5:.1f}" if len(runs) > 1 else ""
    return f"{100 * error:.1f}{spread} ({vectors:.0f})"


def _worth(sizes: list[int], plain: Array, other: Array) -> float:
    """The geometric mean, over sizes up to a fifth of the largest, of the plain SVM's matching size over that size.

    The plain curve is interpolated, and is not extended past its ends.
    """
    logs = np.log(sizes)
    matching = np.interp(-other, -np.minimum.accumulate(plain), logs)
    return float(np.exp((matching - logs)[np.array(sizes) <= max(sizes[-1] / 5, sizes[0])].mean()))
