"""Field classifiers for writing that comes in a few distinct styles, such as fonts or national hands."""

import numpy as np

from samehand.stages.adaptation.style import TEMPERATURE, heavy_tailed
from samehand.stages.arrays import Array, log_sum
from samehand.stages.field.classifier import FieldGlyphs, Labellings, product, ranked


def _by_style(glyphs: FieldGlyphs) -> Array:
    """(styles, L, s): each character's score once the style is known, rather than any of them."""
    style = glyphs.style
    distance = ((glyphs.u - style.discrete[:, glyphs.classes]) ** 2 / (1 + style.discrete_spread[glyphs.classes])).sum(
        axis=3
    )
    density = heavy_tailed(distance, glyphs.u.shape[2]) / TEMPERATURE
    return np.asarray(glyphs.scores + density - log_sum(density + np.log(style.discrete_shares)[:, None, None], axis=0))


def mixture(glyphs: FieldGlyphs) -> Labellings:
    """Sums over the styles, all of a field's characters being in the same one."""
    scores = _by_style(glyphs)
    choices = np.unique(np.concatenate([product(one).choices for one in scores]), axis=0)
    totals = scores[:, np.arange(choices.shape[1]), choices].sum(axis=2)
    return ranked(choices, log_sum(totals + np.log(glyphs.style.discrete_shares)[:, None], axis=0)[0])


def style_first(glyphs: FieldGlyphs) -> Labellings:
    """Identifies the field's style, or font, and then reads each character in it."""
    scores = _by_style(glyphs)
    return product(scores[np.argmax(log_sum(scores).sum(axis=(1, 2)) + np.log(glyphs.style.discrete_shares))])
