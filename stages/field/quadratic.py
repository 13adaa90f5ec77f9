"""The quadratic field classifier: a field's characters as one Gaussian vector, searched by branch and bound.

The joint covariance is never built. Given the counts n and sums s of each class's offsets from its
mean, the joint log density exceeds that of characters with known means by

    gain = ½ Σ [own s² / (1 + n own) - log(1 + n own)] + ½ bᵀM⁻¹b - ½ log det M,

with b = Σ sharedᵀ s / (1 + n own) and M = I + Σ sharedᵀ shared n / (1 + n own). Being a function of
sums, it cannot depend on the order of the characters.
"""

from dataclasses import dataclass

import numpy as np

from samehand.stages.adaptation.style import TEMPERATURE
from samehand.stages.arrays import Array, take
from samehand.stages.field.classifier import MARGIN, FieldGlyphs, Labellings, marginals, product, ranked

WIDEST = 48  # partial labellings kept at each step when reading; None searches exactly


@dataclass(frozen=True)
class _Partials:
    """Labellings of some of the characters."""

    choices: Array  # (m, L); -1 where still open
    plain: Array  # (m,) the terms that add up character by character, and class by class
    b: Array  # (m, k)
    precision: Array  # (m, k, k): M

    def scores(self) -> Array:
        root = np.linalg.cholesky(self.precision)
        z = np.linalg.solve(root, self.b[..., None])[..., 0]
        gain = (z**2).sum(axis=1) / 2 - np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        return np.asarray(self.plain + gain / TEMPERATURE)


class _Search:
    def __init__(self, glyphs: FieldGlyphs) -> None:
        self.glyphs, self.posterior = glyphs, glyphs.posterior
        self.length, self.rank = len(glyphs.scores), glyphs.posterior.shared.shape[2]
        offsets = glyphs.u - self.posterior.means[glyphs.classes]
        self.sums = offsets * glyphs.weights[..., None]
        self.open = np.isfinite(glyphs.scores)
        rows, options = np.nonzero(self.open)

        # Each character's own score already counts its gain when alone, so only the rest may be added.
        plain, b, precision = self._terms(
            glyphs.classes[rows, options], glyphs.weights[rows, options], self.sums[rows, options]
        )
        alone = _Partials(rows, plain, b, precision + np.eye(self.rank)).scores()
        self.bias = np.full(self.open.shape, -np.inf)
        self.bias[rows, options] = glyphs.scores[rows, options] - alone
        # A character can add no more than if it fell exactly on a mean already known for certain.
        self.ceiling = (self.bias + (self.sums * offsets).sum(axis=2) / 2 / TEMPERATURE).max(axis=1)

    def _terms(self, classes: Array, counts: Array, sums: Array) -> tuple[Array, Array, Array]:
        """What classes with these (m,) counts and (m, d) sums add to `plain`, b and M."""
        own, shared = self.posterior.own[classes], self.posterior.shared[classes]
        kept = 1 / (1 + counts[:, None] * own)
        plain = (own * kept * sums**2 + np.log(kept)).sum(axis=1) / 2 / TEMPERATURE
        weighted = (shared * kept[..., None]).transpose(0, 2, 1)
        return plain, (weighted @ sums[..., None])[..., 0], counts[:, None, None] * (weighted @ shared)

    def whole(self, choices: Array) -> _Partials:
        """The one partial labelling with these (L,) choices."""
        rows = np.flatnonzero(choices >= 0)
        classes, inverse = np.unique(self.glyphs.classes[rows, choices[rows]], return_inverse=True)
        member = np.eye(len(classes), dtype=np.float32)[inverse].T
        plain, b, precision = self._terms(
            classes, member @ self.glyphs.weights[rows, choices[rows]], member @ self.sums[rows, choices[rows]]
        )
        total = plain.sum() + self.bias[rows, choices[rows]].sum()
        return _Partials(
            choices[None], total[None], b.sum(axis=0)[None], (np.eye(self.rank) + precision.sum(axis=0))[None]
        )

    def extend(self, partials: _Partials, position: int) -> _Partials:
        """Every partial labelling with every choice for one more character."""
        parents, options = np.nonzero(np.tile(self.open[position], (len(partials.plain), 1)))
        grown, label = take(partials, parents), self.glyphs.classes[position, options]
        everywhere = np.arange(self.length)
        same = (grown.choices >= 0) & (self.glyphs.classes[everywhere, grown.choices] == label[:, None])
        counts = (same * self.glyphs.weights[everywhere, grown.choices]).sum(axis=1)
        sums = np.einsum("ml,mld->md", same, self.sums[everywhere, grown.choices])
        before = self._terms(label, counts, sums)
        after = self._terms(label, counts + self.glyphs.weights[position, options], sums + self.sums[position, options])
        plain, b, precision = (new - old for new, old in zip(after, before, strict=True))
        grown.choices[:, position] = options
        return _Partials(
            grown.choices, grown.plain + plain + self.bias[position, options], grown.b + b, grown.precision + precision
        )


def fewest_field_errors(glyphs: FieldGlyphs, widest: int | None = WIDEST) -> Labellings:
    """The likeliest labellings of the whole field. The bound never drops one within MARGIN of the best."""
    search = _Search(glyphs)
    floor = search.whole(glyphs.scores.argmax(axis=1)).scores()[0] - MARGIN - 1e-3
    doubtful = np.flatnonzero(search.open.sum(axis=1) > 1)
    doubtful = doubtful[np.argsort(glyphs.scores[doubtful].max(axis=1) - search.ceiling[doubtful], kind="stable")]
    sure = glyphs.scores.argmax(axis=1)
    sure[doubtful] = -1
    partials, visited = search.whole(sure), 0
    for step, position in enumerate(doubtful.tolist(), 1):
        partials = search.extend(partials, position)
        visited += len(partials.plain)
        hopes = partials.scores() + search.ceiling[doubtful[step:]].sum()
        order = np.argsort(-hopes, kind="stable")[:widest]
        partials = take(partials, order[hopes[order] >= min(floor, hopes.max())])
    return ranked(partials.choices, partials.scores(), visited)


def fewest_character_errors(glyphs: FieldGlyphs) -> Labellings:
    """Each character's likeliest class, summed over the labellings of the others."""
    return product(marginals(fewest_field_errors(glyphs), glyphs.scores.shape[1]))
