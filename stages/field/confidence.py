"""The signals from which a reading's confidence is calibrated. More of any never makes a reading less sure."""

import math
from typing import NamedTuple

import numpy as np

from samehand.stages.adaptation.em import EMResult
from samehand.stages.adaptation.style import SufficientStats
from samehand.stages.arrays import Array, log_sum
from samehand.stages.records import Evidence

# A model is calibrated on as many of these as existed when it was trained, so new ones go last.
SIGNALS = (
    *("lead", "long lead", "familiarity", "mean familiarity", "fit to type", "brevity", "writer known"),
    *("unaided lead", "long unaided lead"),
)
KNEE, CEILING = 3.0, 12.0  # log odds
SOFTEN = 0.5  # scores that EM works best with are too sure to be weighed against segmentation and rules
AID = 2.0  # the most that unverified guesses may add to a lead
VOUCHING = 2  # verified characters of a class with which half of what adaptation adds counts as unaided
ACQUAINTED = 5  # characters of a class with which the writer's shape for it is half known


class CharacterSignals(NamedTuple):
    """What one character says for its field's confidence."""

    unaided: float  # its lead over other symbols, without unverified guesses: they can agree and all be wrong
    strangeness: float  # the log of its squared distance, for each dimension, from the writer's shape
    misfit: float
    rival_seen: float  # how often the writer has written the runner-up; if never, this may be how they do


def character_signals(
    evidence: Evidence, fit: EMResult, symbols: Array, seen: SufficientStats
) -> list[CharacterSignals]:
    """One for each candidate. `symbols` is (n, s), and `seen` sums all of the writer's characters."""
    rows = np.arange(len(symbols))
    best = rows, fit.scores.argmax(axis=1)
    same, both = symbols == symbols[best][:, None], np.array([fit.scores, evidence.scores])
    rivals = np.where(same, -99, both)
    aided, alone = SOFTEN * (log_sum(np.where(same, both, -99)) - log_sum(rivals))[..., 0]
    verified = 0 if seen.verified is None else seen.verified[evidence.classes[best]]
    columns = (
        alone + (aided - alone) * verified / (verified + VOUCHING),
        np.log(np.maximum(fit.distance[best] / evidence.features.shape[1], 0.5)),
        evidence.misfit,
        seen.counts[evidence.classes[rows, rivals[0].argmax(axis=1)]],
    )
    return list(map(CharacterSignals, *(column.tolist() for column in columns)))


def signals(chance: float, by_ink: float, characters: list[CharacterSignals]) -> list[float]:
    """For a value of this probability, which would be `by_ink` without the field's rules.

    Both already hold the doubt about segmentation.
    """
    characters = characters or [CharacterSignals(CEILING, 0, 0, 0)]
    weakest, strange = min(characters), [one.strangeness for one in characters]
    unaided = weakest.unaided + log_odds(chance) - log_odds(by_ink)
    odds = min(log_odds(chance), unaided + AID)
    return [
        min(odds, KNEE),
        min(max(odds, KNEE), CEILING),
        -max(strange),
        -sum(strange) / len(strange),
        -math.log1p(max(one.misfit for one in characters)),
        -math.log(len(strange)),
        weakest.rival_seen / (weakest.rival_seen + ACQUAINTED),
        min(max(unaided, -KNEE), KNEE),
        min(max(unaided, KNEE), CEILING),
    ]


def log_odds(chance: float) -> float:
    """The logit, kept finite."""
    return math.log((chance + 1e-9) / max(1 - chance, 1e-9))
