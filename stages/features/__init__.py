"""Stage 3: a vector for each candidate, from its chain code and the line network's embedding."""

import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.features.chain_code import chain_code
from samehand.stages.model import Model
from samehand.stages.records import Candidates


def raw_features(candidates: Candidates, deslant: bool) -> Array:
    """(n, embedding + chain code), before the model's projection."""
    return np.hstack([candidates.embedding, chain_code(candidates.glyphs, deslant=deslant)])


def features(candidates: Candidates, model: Model) -> Array:
    """(n, d) float32."""
    return np.asarray(raw_features(candidates, model.deslant) @ model.projection)
