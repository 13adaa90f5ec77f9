"""`samehand reread`: finds the stored pages' scans, and takes them through the stages again."""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from samehand.pipeline.intake.by_page import FilePage, PageDecoder
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.coordinator import Coordinator
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.executors.serial import SerialExecutor
from samehand.pipeline.run.jobs import PageJob, scan_job
from samehand.pipeline.run.order import Order
from samehand.pipeline.run.recorders import LedgerRecorder
from samehand.pipeline.run.settings import Settings, stored_settings
from samehand.pipeline.store import arrivals, pages
from samehand.pipeline.store.ledger import Ledger, Row

Way = tuple[str, str]  # the model and the options that a page was read with


def read_again(ledger: Ledger, settings: Settings) -> Iterator[PageResult]:
    """A result for each page that had fields: `ok` if it has new ones, and `duplicate` if nothing had changed.

    Any other result is not stored, and the page keeps what it had. Settings that are not given stay each page's own.
    """
    for way, group in groupby(_with_ways(ledger), key=lambda pair: pair[0]):
        given = settings.model_dump(exclude_unset=True)
        own = Settings.model_validate(stored_settings(json.loads(way[1])) | given)
        engine = Engine(own, None if "model" in given else ledger.model(way[0]))
        yield from _read(ledger, engine, (row for _, row in group))


def _with_ways(ledger: Ledger) -> Iterator[tuple[Way, Row]]:
    """A page without fields goes with the one before it, since it may end that one's copy."""
    way = None
    for row in filter(None, (pages.row(ledger, number) for number in pages.originals(ledger))):
        way = (row["model"], row["options"]) if row["status"] == "ok" else way
        if way:
            yield way, row


def _read(ledger: Ledger, engine: Engine, rows: Iterator[Row]) -> Iterator[PageResult]:
    recorder, names = LedgerRecorder(ledger, engine), {form.name for form in engine.forms}

    def keep(job: PageJob) -> PageResult | None:
        stored = pages.original(ledger, job.result.id)
        if stored is None or (stored["form"] and stored["form"] not in names and not job.soft_labels):
            return None  # it never had fields, or is a page of some other form
        if job.observation or (job.result.status == "blank" and not stored["form"]):
            return recorder.keep(job)
        return job.result

    with closing(SerialExecutor(engine)) as executor:
        yield from Coordinator(executor, Order(recorder, keep)).run(_job(ledger, engine.decoder, row) for row in rows)


def _job(ledger: Ledger, decoder: PageDecoder, row: Row) -> PageJob:
    """The page's pixels, from the archive or from where they were read. Its id shows that they are the same."""
    known = PageJob(PageResult(row["id"], row["source"], row["page"], row["status"]))
    if row["status"] != "ok":
        return known
    arrival = arrivals.row(ledger, row["arrival"])
    by_hand = os.path.join(os.fsdecode(row["directory"] or b""), row["source"])
    path = str(arrivals.original(ledger.folder, arrival)) if arrival else by_hand
    if os.path.isfile(path):
        scan, _ = decoder(FilePage(row["source"], path, row["page"] - 1))
        for writer in dict.fromkeys((arrival["writer"] if arrival else row["writer"], row["writer"], None)):
            if (job := scan_job(scan, writer)).result.id == row["id"]:
                return job
    return known.ended("error", f"its scan is no longer at {path}; give it to samehand read with this --state")
