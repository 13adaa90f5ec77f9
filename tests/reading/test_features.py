import numpy as np
import pytest

from samehand.stages.features.chain_code import chain_code
from samehand.stages.segmentation.glyphs import GLYPH, cut_out

Y, X = np.mgrid[:GLYPH, :GLYPH]
INSIDE = (np.minimum(X, Y) > 2) & (np.maximum(X, Y) < GLYPH - 3)


def planes(mask):
    return chain_code((mask[None] * 255).astype(np.uint8))[0].reshape(4, 5, 5)


@pytest.mark.parametrize(("direction", "across"), list(enumerate([Y - 16, X - 16, X + Y - 31, X - Y])))
def test_a_stroke_lights_its_own_direction(direction, across):
    steps = (planes((abs(across) < 2) & INSIDE) ** 2).sum(axis=(1, 2))
    assert steps[direction] > 0.75 * steps.sum()


def test_transposing_a_glyph_swaps_level_and_upright():
    mask = np.random.default_rng(0).random((GLYPH, GLYPH)) < 0.4
    np.testing.assert_allclose(planes(mask.T), planes(mask)[[1, 0, 2, 3]].transpose(0, 2, 1), rtol=1e-4)


def test_a_glyphs_features_do_not_depend_on_its_batch():
    glyphs = np.random.default_rng(1).integers(0, 256, (9, GLYPH, GLYPH), np.uint8)
    np.testing.assert_allclose(chain_code(glyphs)[4], chain_code(glyphs[4:5])[0], rtol=1e-4)


def test_a_glyph_holds_only_its_own_pieces_at_any_size():
    def ring(centre, radius):
        return abs(np.hypot(*(np.mgrid[:48, :120] - np.array([24, centre])[:, None, None])) - radius) < radius / 5

    pieces = np.select([ring(20, 10), ring(70, 20), ring(70, 6)], [0, 1, 2], -1)
    glyphs, centres, _ = cut_out(np.uint8(255) * (pieces >= 0), pieces, np.array([0, 1, 1]), np.array([1, 2, 3]))
    np.testing.assert_allclose(centres, [20, 70, 70], atol=0.1)
    assert np.abs(glyphs[0] / 255 - glyphs[1] / 255).mean() < 0.08
    assert not glyphs[1, 11:21, 11:21].any() and glyphs[2, 11:21, 11:21].any()


def test_steady_features_mind_a_slant_less_but_still_tell_a_slash_from_a_one():
    strokes = np.array([(abs(X - 16 + lean * (Y - 16)) < 2) & INSIDE for lean in (0, 0.6)], np.uint8) * np.uint8(255)
    plain, deslant = (np.linalg.norm(np.diff(chain_code(strokes, deslant=how), axis=0)) for how in (False, True))
    assert 0.2 * plain < deslant < 0.85 * plain
