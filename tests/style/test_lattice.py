import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.stages.adaptation.alignment import align
from samehand.stages.arrays import normalise
from samehand.stages.field.paths import beam_search, edges_by_field, viterbi
from samehand.stages.records import Lattice


def lattice_of(spans, odds, skip=-30.0):
    start, stop = np.array(spans).T
    return Lattice(
        np.zeros(len(spans), int), start, stop, np.array(odds, float), np.where(stop - start == 1, skip, -np.inf)
    )


def every_path(edges, node, end):
    if node == end:
        yield 0.0, ()
    for edge in edges:
        if edge.start == node:
            for score, rows in every_path(edges, edge.stop, end):
                yield score + edge.odds, (edge.row, *rows)
                yield score + edge.skip, rows


@given(st.integers(0, 10_000), st.integers(1, 5))
def test_the_search_agrees_with_listing_every_path(seed, pieces):
    rng = np.random.default_rng(seed)
    spans = [(a, b) for a in range(pieces) for b in range(a + 1, pieces + 1) if b == a + 1 or rng.random() < 0.5]
    edges = edges_by_field(lattice_of(spans, rng.normal(0, 2, len(spans)), -1.0), 1)[0]
    listed = list(every_path(edges, 0, pieces))
    total = math.log(sum(math.exp(score) for score, _ in listed))

    path = viterbi(edges)
    best = beam_search(edges, [[(math.log(0.7), "a"), (math.log(0.3), "b")]] * len(edges), path.total, 4)[0]

    assert (path.rows, path.total) == (max(listed)[1], pytest.approx(total))
    assert best.score == pytest.approx(max(score + len(rows) * math.log(0.7) for score, rows in listed) - total)


# Two pieces, which are either "1" and "3" or, joined, "8".
SPLIT_OR_WHOLE = [(0, 1), (0, 2), (1, 2)]
SCORES = normalise(np.array([[9.0, 0, 0], [0, 0, 9], [0, 9, 0]]))


def taught(odds, spelling):
    soft_labels = align(lattice_of(SPLIT_OR_WHOLE, odds), SCORES, list("138"), list(spelling), np.zeros(3, bool))
    return list(zip(soft_labels.rows.tolist(), soft_labels.classes.tolist(), soft_labels.weights.tolist(), strict=True))


def test_a_verified_value_of_another_length_is_aligned_again():
    assert taught([2, 1, 2], "8") == [(1, 2, 1.0)]
    assert taught([0, 3, 0], "13") == [(0, 0, 1.0), (2, 1, 1.0)]


def test_a_verified_label_counts_in_full_against_the_shape():
    assert taught([4, -4, 4], "33") == [(0, 1, 1.0), (2, 1, 1.0)]


@pytest.mark.parametrize(
    ("odds", "spelling"), [([8, -8, 8], "8"), ([2, 1, 2], "138"), ([2, 1, 2], "1x"), ([2, 1, 2], "")]
)
def test_nothing_is_learned_from_a_doubtful_alignment(odds, spelling):
    assert taught(odds, spelling) == []
