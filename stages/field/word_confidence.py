"""The signals from which the confidence of a field of words is calibrated. More of any never makes it less sure."""

import math
from dataclasses import dataclass

import numpy as np

from samehand.stages.field.confidence import CEILING, KNEE, log_odds
from samehand.stages.field.rules import SLIP
from samehand.stages.field.types.base import FieldType

SIGNALS = (
    *("lead", "long lead", "ink", "long ink", "second opinion", "long second opinion"),
    *("brevity", "plausibility", "lines", "informed lead", "known", "margin"),
)
GROUPS = ("joined", "letters", "numeric")  # the kinds of field that are calibrated apart
# The most that a field's verified values may add to a lead, so that a new value cannot pass for a known one near it.
AID = 1.5
MARGIN = 4.0  # the margin, in nats, at which being a known value counts in full


@dataclass(frozen=True)
class Support:
    """The probabilities of a field's best value."""

    chance: float  # given everything
    unruled: float  # without the field's rules
    general: float  # without its verified values either
    ink: float  # by the word network alone, among all strings
    characters: float | None  # by the character reader, if it has read the field
    margin: float | None  # if it has been verified before: its log odds, without the values, against any one other
    plausibility: float  # the nats for each character that language in general gives it


def group_of(kind: FieldType) -> int:
    """An index into GROUPS."""
    return 2 if kind.numeric else 0 if kind.joined else 1


def signals(support: Support, length: int, lines: float) -> list[float]:
    """`lines` is how sure the line finder was."""
    by_rules = min(log_odds(support.chance) - log_odds(support.unruled), -math.log(SLIP))
    by_values = min(log_odds(support.unruled) - log_odds(support.general), AID)
    lead, ink = (log_odds(chance) + by_rules + by_values for chance in (support.general, support.ink))
    second = 0 if support.characters is None else log_odds(support.characters)
    pieces = [[max(min(odds, KNEE), -2 * KNEE), min(max(odds, KNEE), CEILING) - KNEE] for odds in (lead, ink, second)]
    known = [0, 0] if support.margin is None else [1, min(max(support.margin, 0), MARGIN) ** 0.5]
    informed = min(max(log_odds(support.chance), -KNEE), KNEE)
    sure = min(log_odds(lines), KNEE) - KNEE
    return [*np.ravel(pieces), -math.log1p(length), support.plausibility, sure, informed, *known]
