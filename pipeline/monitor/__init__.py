"""The monitoring stage. It only reads the ledger, so it can come and go without the pipeline knowing."""

import json
from typing import Any

from samehand.pipeline.monitor.figures import Counts, Figures
from samehand.pipeline.store import changes, pages, statistics
from samehand.pipeline.store.ledger import Ledger, Row


class Monitor:
    """Per-writer figures. It holds no connection: give `catch_up` one from any thread, one call at a time."""

    def __init__(self) -> None:
        self.writers: dict[str | None, Figures] = {}
        self._epoch = self._page = self._change = 0

    def catch_up(self, ledger: Ledger) -> None:
        """Takes in what has happened since the last call."""
        with ledger.snapshot():
            epoch = ledger.epoch()
            if epoch != self._epoch:
                self.writers, self._epoch, self._page = {}, epoch, 0
            for writer in statistics.corrected_writers(ledger, self._change, self._page):
                self.writers[writer].counts = Counts()
                self._count(*statistics.fields_by(ledger, writer, self._page))
            self._new_pages(ledger)
            self._page = pages.latest(ledger)
            self._change = changes.latest(ledger)

    def lines(self) -> list[dict[str, Any]]:
        """Each writer's figures, by name."""
        return [self.writers[name].to_dict() for name in sorted(self.writers, key=lambda name: name or "")]

    def _new_pages(self, ledger: Ledger) -> None:
        for writer, count, last in statistics.new_pages(ledger, self._page):
            if writer not in self.writers:
                self.writers[writer] = Figures(writer)
            self.writers[writer].pages += count
            self.writers[writer].last_seen = last
        self._count(*statistics.fields_after(ledger, self._page))
        for row in statistics.likenesses(ledger, self._page):
            self.writers[row[0]].drift.update(*row[1:])

    def _count(self, groups: list[Row], wrong: list[Row]) -> None:
        for group in groups:
            self.writers[group["writer"]].counts.add(group)
        for writer, read, true in wrong:
            self.writers[writer].counts.confuse(json.loads(read), json.loads(true))
