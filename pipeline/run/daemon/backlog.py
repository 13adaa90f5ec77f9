"""Feeds the submitted files to the coordinator, and notes how far each has been read."""

import os
from dataclasses import replace

from samehand.pipeline.intake import Scan
from samehand.pipeline.intake.by_page import FilePage
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.jobs import PageJob, file_job, scan_job
from samehand.pipeline.run.recorders import LedgerRecorder
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.store import arrivals
from samehand.pipeline.store.ledger import Row


class Backlog:
    """A page's result and its file's progress are committed together, so a restart neither skips nor repeats."""

    def __init__(self, recorder: LedgerRecorder, settings: Settings) -> None:
        self.recorder, self.ledger, self.settings = recorder, recorder.ledger, settings
        self.offered = 0  # the number of the last arrival

    def waiting(self) -> int:
        """How many files have not been offered yet."""
        return arrivals.count_unread(self.ledger, self.offered)

    def next(self, most: int) -> list[tuple[PageJob, int]]:
        """The first unread page of each of the next files, with the file's number."""
        rows = arrivals.unread(self.ledger, self.offered, most)
        self.offered = rows[-1]["number"] if rows else self.offered
        return [(self._job(row), row["number"]) for row in rows]

    def keep(self, page: PageJob) -> PageResult | None:
        """Stores a page's result, inside the coordinator's transaction. None if the page is to have no new one."""
        arrival = arrivals.row(self.ledger, page.arrival)
        if arrival is None:  # its writer was forgotten meanwhile
            return None
        inherited = arrival["follows"] and arrivals.inherit(self.ledger, arrival, page.result)
        if inherited:  # it has its row, which changes only if the form or the settings have
            result = self.recorder.keep(replace(page, arrival=None)) if page.soft_labels else None
        else:
            result = self.recorder.keep(page)
        arrivals.set_progress(self.ledger, arrival, page.result.page, page.last)
        return result

    def _job(self, arrival: Row) -> PageJob:
        source, path = os.fsdecode(arrival["source"]), os.path.abspath(arrivals.original(self.ledger.folder, arrival))
        writer = arrival["writer"] or self.settings.writer_of(source)
        if arrival["refusal"]:
            return scan_job(Scan(source, 1, None, arrival["refusal"]), writer)
        return file_job(FilePage(source, path, arrival["done"]), writer, arrival["form"])
