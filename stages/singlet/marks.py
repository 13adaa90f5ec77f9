"""Decides whether a box is marked, from the share of it that ink covers."""

import math

NOTHING, MARK = 0.008, 0.045  # shares of a box that ink covers; between them a person decides


def classify_mark(cover: float) -> tuple[bool, float, str | None]:
    """Whether a box is marked, how surely, and any reason for review. Sureness grows with distance from the divide."""
    odds = 10 * math.log(max(cover, 1e-4) / math.sqrt(NOTHING * MARK))
    reason = "the mark is too slight to be sure of" if NOTHING < cover < MARK else None
    return odds > 0, 1 / (1 + math.exp(-min(abs(odds), 8))), reason
