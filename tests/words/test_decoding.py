"""CTC decoding and the n-gram models, against brute force."""

import math
from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.stages.field.ctc import forward_backward, prefix_search
from samehand.stages.field.language import Language, ValueModel
from samehand.stages.field.ngram import NGrams
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field

SYMBOLS = ["", "a", "b", " "]


def random_frames(seed, count=5):
    return np.random.default_rng(seed).dirichlet(np.ones(len(SYMBOLS)), count)


def every_path(chances):
    """Each path with its probability, and the string that it spells."""
    for path in product(range(len(SYMBOLS)), repeat=len(chances)):
        yield path, chances[np.arange(len(chances)), path].prod(), "".join(SYMBOLS[s] for s, _ in groupby(path))


@given(st.integers(0, 1000))
def test_a_wide_beam_gives_each_string_its_exact_probability(seed):
    chances, exact = random_frames(seed), Counter()
    for _, chance, text in every_path(chances):
        exact[" ".join(text.split())] += chance
    found = prefix_search(chances, SYMBOLS, lambda prefix: 0, 1000, 1e-30)
    assert {text: math.exp(score) for text, score in found.items()} == pytest.approx(dict(exact))


def test_a_barred_prefix_is_never_found():
    found = prefix_search(random_frames(1), SYMBOLS, lambda prefix: -math.inf if "b" in prefix else 0, 8, 1e-6)
    assert "a" in found and not any("b" in text for text in found)


@given(st.integers(0, 1000), st.text("ab", min_size=1, max_size=3))
def test_forward_backward_sums_the_paths_that_spell_the_target(seed, target):
    chances = random_frames(seed)
    expected = np.zeros_like(chances)
    for path, chance, text in every_path(chances):
        expected[np.arange(len(path)), path] += chance * (text == target)
    fit, occupancy = forward_backward(chances, [SYMBOLS.index(symbol) for symbol in target])
    assert math.exp(fit) == pytest.approx(expected[0].sum())
    np.testing.assert_allclose(occupancy, expected / expected[0].sum(), atol=1e-7)


@given(st.dictionaries(st.text("\1\2\3", max_size=9), st.integers(1, 5), min_size=1), st.text("\0\1\2", max_size=4))
def test_ngrams_count_what_followed_a_context(strings, context):
    expected = np.zeros(4)
    for string, count in strings.items():
        padded = "\0" * 7 + string + "\0"
        for at in range(7, len(padded)):
            expected[ord(padded[at])] += count * padded[:at].endswith(context)
    counted = NGrams.of({string.encode(): count for string, count in strings.items()}).after(context.encode(), 4)
    assert (np.zeros(4) if counted is None else counted).tolist() == expected.tolist()


@given(st.text("ab ", max_size=7))
def test_a_fields_values_give_a_distribution_that_rules_nothing_out(history):
    language = Language(NGrams.of({b"\2\3\1\2": 1}), "ab ", SYMBOLS)
    following = ValueModel(language, {"abba": 3, "b a": 1}).following(history)
    assert following.sum() == pytest.approx(1) and following.min() > 0


@pytest.mark.parametrize(
    ("symbols", "value"),
    [("2½", "2.5"), ("½", "0.5"), ("21/2", "2.5"), ("-1¾", "-1.75"), ("10¼", "10.25"), ("3/4", "0.75"), ("2/7", "2/7")],
)
def test_numbers_have_halves_and_quarters(symbols, value):
    number, field = TYPES["number"], Field("", "number")
    assert number.value(symbols, field) == (value, None)
    if number.measure(value):
        assert number.typed(symbols, field) == value and symbols in number.spellings(value, field)
