"""scikit-learn's classifiers, on the same segmentation and features as samehand's own."""

from collections.abc import Iterator

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC

from samehand.pipeline.evaluation.fields import Bench, Run, paste_fields
from samehand.pipeline.run.jobs import PageJob
from samehand.pipeline.synthesis.hands import Hand
from samehand.stages.arrays import Array
from samehand.stages.field.paths import edges_by_field, viterbi
from samehand.stages.records import FieldResult

TRAINING_FIELDS = 3000


def _characters(seen: PageJob) -> Array:
    """(length, d): the features along the lattice's best path."""
    assert seen.observation is not None
    evidence = seen.observation.evidence
    return evidence.features[list(viterbi(edges_by_field(evidence.lattice, 1)[0]).rows)]


def baselines(bench: Bench, training: list[Hand], rng: np.random.Generator) -> Iterator[tuple[str, Run]]:
    """Each classifier, trained on some of the `training` writers, on the bench's fields."""
    hands = [training[index] for index in rng.permutation(len(training))]
    enough = np.searchsorted(np.cumsum([len(hand.labels) for hand in hands]), TRAINING_FIELDS * 5) + 1
    pasted = Bench(paste_fields(hands[:enough], 5), **bench.settings)
    pairs = [(_characters(seen), list(field.truth)) for seen, field in zip(pasted.seen, pasted.fields, strict=True)]
    inputs, labels = (
        np.concatenate(column) for column in zip(*(p for p in pairs if len(p[0]) == len(p[1])), strict=True)
    )
    tests = [_characters(seen) for seen in bench.seen]
    classifiers = {
        "nearest mean": NearestCentroid(),
        "naive Bayes": GaussianNB(),
        "LDA": LinearDiscriminantAnalysis(),
        "QDA": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1),
        "SVM": SVC(C=5),
    }
    for name, classifier in classifiers.items():
        read = np.split(
            classifier.fit(inputs, labels).predict(np.concatenate(tests)), np.cumsum([len(t) for t in tests])[:-1]
        )
        yield name, Run(bench.fields, [FieldResult("".join(text), 0, "review", (0, 0, 0, 0)) for text in read])
