"""Counts the general language model: made-up names, addresses and prose, and the real lines' transcripts."""

from collections import Counter
from dataclasses import replace

import numpy as np

from samehand.pipeline.synthesis.texts import Texts
from samehand.pipeline.training.words.corpus import pick
from samehand.stages.alphabet import WORDS
from samehand.stages.field.language import folded_codes
from samehand.stages.field.ngram import NGrams

CONTEXT, RARE = 5, 3  # an n-gram seen less often keeps a shorter context


def count_language(transcripts: list[str], made_up: int, seed: int) -> NGrams:
    """From the transcripts and this many made-up strings."""
    rng = np.random.default_rng([seed, 2])
    texts = Texts(rng)
    makers = [texts.entry, lambda: texts.prose(int(rng.integers(1, 16)), 0.1), texts.number]
    strings = [*transcripts, *(pick(makers, rng, (0.58, 0.4, 0.02))() for _ in range(made_up))]
    codes = folded_codes(WORDS)
    counted = Counter(bytes(codes[character] for character in string) for string in strings)
    ngrams = NGrams.of(counted, CONTEXT).pruned(CONTEXT - 1, RARE).pruned(CONTEXT - 2, RARE)
    return replace(ngrams, counts=ngrams.counts.clip(max=60_000).astype(np.float16))
