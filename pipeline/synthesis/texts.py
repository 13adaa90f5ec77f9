"""What people write on forms, in the languages of Europe: names, addresses, prose, numbers and codes."""

import unicodedata

import numpy as np
from faker import Faker
from wordfreq import top_n_list

from samehand.stages.alphabet import DIGITS, LOWER, PUNCTUATION, UPPER, WORDS

# Faker's locales, and their weights. The first two letters name the language.
LOCALES = {
    "en_US": 9, "en_GB": 5, "fr_FR": 10, "fr_CA": 2, "fr_BE": 2, "de_DE": 9, "de_AT": 2, "es_ES": 5, "it_IT": 4,
    "pt_PT": 2, "pt_BR": 1, "nl_NL": 3, "pl_PL": 3, "cs_CZ": 2, "sk_SK": 1, "sv_SE": 1.5, "da_DK": 1.5, "fi_FI": 1,
    "hu_HU": 1.5, "ro_RO": 1.5, "tr_TR": 1.5, "lt_LT": 0.7, "lv_LV": 0.7, "sl_SI": 0.7, "is_IS": 0.4, "en_IN": 2,
}  # fmt: skip
ENTRIES = {"first_name": 5, "last_name": 4, "name": 4, "street_address": 3, "city": 3, "ascii_email": 1.2, "job": 1}
# The shapes of numbers, and their weights. # is a digit, and F a fraction.
NUMBERS = {
    "#": 15, "1": 1, "##": 5, "###": 3, "####": 4, "#####": 4, "#######": 3, "##########": 2, "#00": 1, "##000": 1,
    "#F": 7, "F": 2, "##F": 1, "# F": 0.3, "#.#": 1.5, "##,#": 1, "###.##": 1.5, "##.##": 1, "##,##": 1,
    "#,###.##": 0.6, "###.-": 0.6, "#00.-": 0.4, "##/##/####": 1.5, "##.##.##": 1.2, "#/#/##": 0.6, "####-##-##": 0.8,
    "##:##": 0.8, "-##": 0.6, "+##": 0.3, ".#": 0.4, "<##": 0.3, ">##": 0.3, "##%": 0.4, "$###": 0.3, "##€": 0.3,
    "£##": 0.2, "##°": 0.2, "### ### ###": 0.8, "(###) ###-####": 0.5, "##/##": 0.6, "/": 0.3, "-": 0.3, "X": 0.2,
}  # fmt: skip
VOCABULARY = 40_000  # the commonest words of each language
SIGNS = "".join(character for character in WORDS if character.isalnum() or character in PUNCTUATION)


class Texts:
    """Random strings from Faker's names and addresses and wordfreq's word lists."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.fakers = {locale: Faker(locale) for locale in LOCALES}
        for faker in self.fakers.values():
            faker.seed_instance(int(rng.integers(2**31)))
        self.words = {language: top_n_list(language, VOCABULARY) for language in {locale[:2] for locale in LOCALES}}

    def entry(self) -> str:
        """A name, an address or the like."""
        return _plain(getattr(self.fakers[self._pick(LOCALES)], self._pick(ENTRIES))())

    def prose(self, count: int, evenness: float = 0.0) -> str:
        """Words of one language drawn by Zipf's law, with punctuation. `evenness` favours the rarer ones."""
        vocabulary, words = self.words[self._pick(LOCALES)[:2]], []
        for rank, chance, mark in self.rng.random((count, 3)):
            word = vocabulary[int(3 * (len(vocabulary) / 3) ** rank ** (1 - evenness)) - 3]
            if word in ("l", "d", "qu", "j", "n", "s", "c"):
                word += "'" + next(w for w in vocabulary[int(mark * 3000) :] if w[0] in "aeiouéh")
            word = word.capitalize() if chance < 0.14 else self.number() if chance > 0.975 else word
            marks = ["{},"] * 9 + ["{}."] * 8 + ["({})", '"{}"', "{}:", "{};", "{}?", "{}!", "{} -", "{} &", "{}-"]
            words.append(marks[int(mark * 200)].format(word) if mark * 200 < len(marks) else word)
        return _plain(" ".join(words))

    def number(self) -> str:
        """Digits, an amount, a date, a time, a mark with a fraction, or a measurement."""
        fraction = self._pick({"½": 8, "¼": 1, "¾": 1})
        shape = self._pick(NUMBERS).replace("F", fraction)
        return "".join(DIGITS[self.rng.integers(10)] if c == "#" else c for c in shape)

    def code(self) -> str:
        """Characters in no order, so that the network cannot lean on spelling."""
        pool = self._pick({UPPER: 3, UPPER + DIGITS * 2 + "-/": 3, LOWER: 2, LOWER + UPPER: 1, SIGNS + LOWER * 3: 2.5})
        lengths = self.rng.integers(1, 8, self.rng.integers(1, 3))
        return " ".join("".join(pool[i] for i in self.rng.integers(len(pool), size=length)) for length in lengths)

    def _pick(self, weights: dict[str, float] | dict[str, int]) -> str:
        totals = np.cumsum(list(weights.values()))
        return list(weights)[int(totals.searchsorted(self.rng.uniform(0, totals[-1])))]


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFC", text).replace("’", "'").replace("ţ", "ț")
    return " ".join("".join(c for c in text if c in WORDS or c.isspace()).split())
