"""What the line network is shown: writers made from fonts, and more of the hard characters."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import crop, hand, run

import samehand
from samehand.pipeline.synthesis.fonts import font_hand
from samehand.pipeline.training.corpus import random_field, split
from samehand.pipeline.training.difficulty import STRESS, difficulties
from samehand.pipeline.training.recipe import SourceRecipe
from samehand.pipeline.training.variants import some
from samehand.stages.alphabet import DIGITS

FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf")


@pytest.mark.skipif(not FONT.exists(), reason="needs Debian's fonts-dejavu-core")
def test_a_bold_font_becomes_a_legible_hand_with_the_pen_asked_for():
    fine, broad = (font_hand(FONT, DIGITS, pen) for pen in (1.3, 2.8))
    assert 1.3 * fine.pen < broad.pen
    assert samehand.read(crop("90817263", writer=fine))[0].fields["text"].value == "90817263"


def test_a_recipe_whose_font_is_missing_names_it(tmp_path):
    (tmp_path / "recipe.toml").write_text('name = "m"\n[[source]]\npopulation = "fonts"\nfonts = ["caveat"]\n')
    done = run("train", "recipe.toml", "--data-folder", ".", "--out", "m.model", cwd=tmp_path, status=2)
    assert b"caveat.woff" in done.stderr


def test_a_character_that_looks_like_another_is_drawn_more_often():
    hands = [some(hand(1), np.flatnonzero(np.isin(hand(1).labels, ["0", "1"])))] * 40
    images = hands[0].images.copy()
    images[0] = images[1]
    odds = difficulties([replace(hands[0], images=images), *hands])[0]
    assert odds[0] > STRESS and odds[1:].max() < 2


def test_a_source_of_capitals_alone_writes_no_field_of_small_letters():
    capitals, rng = some(hand(), np.char.isupper(hand().labels)), np.random.default_rng(0)
    source = split(SourceRecipe(population="capitals", letters=1), [capitals], set())
    assert {random_field([source], rng)[0] for _ in range(30)} == {"upper", "any"}
