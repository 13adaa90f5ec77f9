"""The monitor's figures, for the dashboard."""

import heapq
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter

from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.store.statistics import learning_curve, throughput
from samehand.pipeline.web.ledger_thread import LedgerThread

if TYPE_CHECKING:
    from samehand.pipeline.monitor import Monitor

LISTED = 100  # writers in the table; a search finds the others
ALERTS = 10
PERIODS = {"hour": (60, 60), "day": (1800, 48), "month": (86_400, 30)}  # the seconds in a bar, and the bars


class Dashboard:
    """Follows the ledger from the first look on. The monitor's libraries are slow to load, so they wait for it too."""

    def __init__(self) -> None:
        self.monitor: Monitor | None = None

    def __call__(self, corrector: Corrector, search: str, writer: str | None, period: str) -> dict[str, Any]:
        """Totals, the writers who most need attention, and the learning curve of `writer` or else the first of them."""
        from samehand.pipeline.monitor import Monitor

        ledger, self.monitor = corrector.ledger, self.monitor or Monitor()
        self.monitor.catch_up(ledger)
        lines = self.monitor.lines()
        found = [line for line in lines if search.casefold() in (line["writer"] or "").casefold()]
        listed = heapq.nlargest(LISTED, found, key=lambda line: (line["waiting"], line["estimated_error_rate"]))
        chosen = next((line for line in lines if (line["writer"] or "") == writer), listed[0] if listed else None)
        alerts = [alert | {"writer": line["writer"]} for line in lines for alert in line["drift"]]
        return {
            "totals": {key: sum(line[key] for line in lines) for key in ("pages", "fields", "waiting", "verified")},
            "found": len(found),
            "writers": listed,
            "chosen": chosen and chosen | {"curve": learning_curve(ledger, chosen["writer"])},
            "alerts": heapq.nlargest(ALERTS, alerts, key=lambda alert: alert["at"]),
            "throughput": throughput(ledger, *PERIODS.get(period, PERIODS["hour"])),
        }


def routes(in_thread: LedgerThread) -> APIRouter:
    """The dashboard's request."""
    router, figures = APIRouter(), Dashboard()

    @router.get("/dashboard")
    def dashboard(search: str = "", writer: str | None = None, period: str = "hour") -> Any:
        return in_thread(figures, search, writer, period)

    return router
