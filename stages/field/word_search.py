"""Finds the strings that a field of words may say, each with its log probability by the ink alone."""

import math
from collections.abc import Callable
from functools import cache

from samehand.stages.arrays import Array
from samehand.stages.field.ctc import forward_backward, prefix_search
from samehand.stages.field.language import Prior
from samehand.stages.field.rules import broken_rule, could_become, value_of
from samehand.stages.field.spelling import indexed
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field

BEAM, JOINED_BEAM = (8, 1e-3), (16, 3e-4)  # the search's width and floor. Joined-up writing leaves more in doubt
RULED_WIDTH, RULED_FLOOR = 12, 2e-5  # a lexicon or a pattern may need symbols that the ink hardly suggests
SETTLED = 0.9  # a reading that keeps the rules, and is this likely, needs no search under them
NEAREST, LONGEST = 3, 100  # entries of a lexicon that are scored in full, for a reading of up to so many characters


def search(
    chances: Array, symbols: list[str], field: Field, general: Prior | None, own: Prior | None
) -> dict[str, float]:
    """Searches under the `general` prior, under the field's `own`, and under its rules.

    The first leaves out the field's values, so that they can never hide what else the ink may say.
    """
    weight: Callable[[str], float] = own or (lambda prefix: 0)
    beam = JOINED_BEAM if TYPES[field.type].joined else BEAM
    searches = [prefix_search(chances, symbols, general or weight, *beam)]
    if own is not general:
        searches.append(prefix_search(chances, symbols, weight, BEAM[0], BEAM[1] / 10))
    kept = [score for text, score in searches[-1].items() if not broken_rule(value_of(text, field)[0], field)]
    if (field.lexicon or field.pattern) and sum(map(math.exp, kept)) < SETTLED:
        viable = cache(lambda prefix: weight(prefix) if could_become(prefix, field) else -math.inf)
        searches.append(prefix_search(chances, symbols, viable, RULED_WIDTH, RULED_FLOOR))
        if field.lexicon and general:
            searches.append(_nearest(chances, symbols, max(searches[0], key=searches[0].__getitem__), field.lexicon))
    return {text: max(found.get(text, -math.inf) for found in searches) for one in searches for text in one}


def _nearest(chances: Array, symbols: list[str], read: str, entries: frozenset[str]) -> dict[str, float]:
    """The entries nearest to a reading. A search from the left loses those whose start is illegible."""
    from rapidfuzz import fuzz, process  # only fields with a lexicon pay for this import

    if not 0 < len(read) <= LONGEST:
        return {}
    near = [entry for entry, _, _ in process.extract(read, indexed(entries).listed, scorer=fuzz.ratio, limit=NEAREST)]
    texts = ["".join(character for character in entry if character in symbols) for entry in near]
    return {text: forward_backward(chances, [symbols.index(c) for c in text])[0] for text in texts if text}
