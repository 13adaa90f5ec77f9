"""Raises the confidence needed for acceptance when audits show that more fields are wrong than was allowed."""

from samehand.pipeline.store import changes
from samehand.pipeline.store.ledger import Ledger

WINDOW = 5000  # the latest audits
SIGNIFICANCE = 0.05


class AuditFloors:
    """A function of the ledger alone, which is worked out again only after a change."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._as_of: tuple[int, int] | None = None
        self._floors: dict[tuple[str, float], float] = {}

    def under(self, model: str) -> list[tuple[float, float]]:
        """Each max_error that is not being met under this model, with the least confidence that would meet it."""
        now = changes.latest(self.ledger), self.ledger.epoch()
        if now != self._as_of:
            self._as_of, self._floors = now, self._all_floors() if now[0] else {}
        return [(limit, floor) for (version, limit), floor in self._floors.items() if version == model and floor]

    def _all_floors(self) -> dict[tuple[str, float], float]:
        audits: dict[tuple[str, float], list[tuple[float, bool]]] = {}
        limits: dict[str, dict[str, float | None]] = {}
        for confidence, wrong, model, form, name, max_error in changes.audits(self.ledger, WINDOW):
            if form not in limits:
                limits[form] = {field.name: field.max_error for field in self.ledger.form(form).fields}
            audits.setdefault((model, limits[form][name] or max_error), []).append((confidence, bool(wrong)))
        return {key: floor_for(found, key[1]) for key, found in audits.items()}


def floor_for(audits: list[tuple[float, bool]], max_error: float) -> float:
    """Given each audit's confidence and whether it was wrong, a floor above which the limit was met.

    Nothing changes until a one-sided binomial test rejects the limit. Fields that are held back stay in the
    audit sample, so the floor falls again when they turn out right.
    """
    errors, size, floor = sum(wrong for _, wrong in audits), len(audits), 0.0
    if errors < 2 or _chance_of_at_least(errors, size, max_error) > SIGNIFICANCE:
        return floor
    for confidence, wrong in sorted(audits):
        if errors <= max_error * size:
            break
        errors, size, floor = errors - wrong, size - 1, confidence + 1e-6
    return floor


def _chance_of_at_least(errors: int, size: int, rate: float) -> float:
    from scipy.special import bdtrc  # slow to import, and needed only once audits have found errors

    return float(bdtrc(errors - 1, size, rate))
