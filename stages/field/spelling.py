"""What may differ between two ways of writing one value: spaces, accents and punctuation."""

import re
import unicodedata
from bisect import bisect_left
from functools import lru_cache

# Letters that Unicode does not split into a plain one and an accent.
PLAIN = str.maketrans("øłđðıß", "olddis")


def skeleton(text: str) -> str:
    """The text's letters and digits, without case or accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFD", text.casefold())).translate(PLAIN)


def spaced(text: str, cells: str) -> str:
    """The text with a space wherever a comb's cells were left empty, if it has a character for each of the others."""
    words, closed = cells.split(), text.replace(" ", "")
    if sum(map(len, words)) != len(closed):
        return text
    characters = iter(closed)
    return " ".join("".join(next(characters) for _ in word) for word in words)


class Lexicon:
    """A list of words, sorted by skeleton, which serves as a trie."""

    def __init__(self, entries: frozenset[str]) -> None:
        self.entries: dict[str, str | None] = {}  # None where several have the same skeleton
        for entry in entries:
            key = skeleton(entry)
            self.entries[key] = None if key in self.entries else entry
        self.skeletons, self.listed = sorted(self.entries), sorted(entries)

    def entry(self, text: str) -> str | None:
        """The only entry that differs from the text by no more than case, spaces, accents and punctuation."""
        return self.entries.get(skeleton(text))

    def has_prefix(self, text: str) -> bool:
        """Whether any entry starts so."""
        start = skeleton(text)
        at = bisect_left(self.skeletons, start)
        return at < len(self.skeletons) and self.skeletons[at].startswith(start)


indexed = lru_cache(64)(Lexicon)
