"""`samehand serve`: the loop that joins the inbox, the workers, the ledger and the outbox."""

import logging
import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from samehand.pipeline.errors import SamehandError, UsageError
from samehand.pipeline.run.coordinator import TICK, Coordinator
from samehand.pipeline.run.daemon.backlog import Backlog
from samehand.pipeline.run.daemon.collector import Collector
from samehand.pipeline.run.daemon.joining import announce
from samehand.pipeline.run.daemon.outbox import Outbox
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.executors.start import start_workers
from samehand.pipeline.run.executors.zeromq import ZeroMQExecutor
from samehand.pipeline.run.order import Order
from samehand.pipeline.run.recorders import LedgerRecorder
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.store import owner, unsent
from samehand.pipeline.store.folders import STATUS
from samehand.pipeline.store.ledger import Ledger, LedgerError

RETRY = 1.0  # seconds after a failure of the disk or the share
TAKEN_AT_ONCE = 32  # files that share a commit; no more are taken while any of them waits
FORM_WAIT = 60  # seconds without a new page, after which the rest of a form is taken to be missing
log = logging.getLogger("samehand")


@dataclass
class PeriodicTask:
    """Something to do again and again. While the disk or the share fails it, the other tasks go on."""

    name: str
    every: float
    act: Callable[[], object]  # returns True to be run again at once
    due: float = 0
    trouble: str | None = None

    def run(self) -> None:
        """Does it, if it is time."""
        if time.monotonic() < self.due:
            return
        try:
            more, trouble = self.act() is True, None
        except (OSError, LedgerError) as error:
            more, trouble = False, f"cannot {self.name}: {error}"
        if trouble and not self.trouble:
            log.error("%s; will keep trying", trouble)
        elif self.trouble and not trouble:
            log.info("can %s again", self.name)
        self.trouble, self.due = trouble, time.monotonic() + (RETRY if trouble else 0 if more else self.every)


class Service:
    """Everything runs in one thread, and nothing in memory matters after a crash."""

    def __init__(
        self,
        backlog: Backlog,
        collector: Collector,
        coordinator: Coordinator,
        workers: ZeroMQExecutor,
        outbox: Outbox | None,
    ) -> None:
        self.backlog, self.collector, self.coordinator, self.outbox = backlog, collector, coordinator, outbox
        self.ledger, self.workers = backlog.ledger, workers
        self.stopping = False
        self.progress = time.time()  # when there was last a result, or nothing to do
        self.last_page = time.monotonic()
        self.reading = PeriodicTask("store results", 0, self._read)
        self.tasks = [
            PeriodicTask("look in the inbox", 0, collector.look),
            PeriodicTask("take files from the inbox", 0, self._take),
            self.reading,
            PeriodicTask("tidy the inbox", 1, collector.tidy),
            PeriodicTask("write the status", 0.5, self._report),
            *([PeriodicTask("write to the outbox", TICK, outbox.send)] if outbox else []),
        ]

    def run(self) -> None:
        """Works until it is told to stop, and then finishes the files that it has taken."""
        while not (self.stopping and self.coordinator.idle and not self.backlog.waiting()):
            for task in self.tasks:
                task.run()
            if self.reading.trouble and self.stopping:
                raise SamehandError(f"{self.reading.trouble}. The next start will read what is left")
            if self.reading.trouble:
                time.sleep(TICK)
        while self.outbox and self.outbox.send():
            pass
        self.collector.tidy(stopping=True)
        self._report()

    def _take(self) -> None:
        if (
            not self.stopping
            and self.collector.inbox.settled
            and self.coordinator.room > 0
            and not self.backlog.waiting()
        ):
            self.collector.take(TAKEN_AT_ONCE)

    def _read(self) -> None:
        coordinator = self.coordinator
        for page, arrival in self.backlog.next(coordinator.room):
            coordinator.window.add(page, arrival)
        if coordinator.window.slots:
            self.last_page = time.monotonic()
        elif time.monotonic() - self.last_page > FORM_WAIT:
            coordinator.order.flush()
        if coordinator.step() or coordinator.idle:
            self.progress = time.time()

    def _report(self) -> None:
        workers = self.workers
        queues = {"inbox": len(self.collector.inbox.seen), "archive": self.backlog.waiting()}
        status = {
            "at": time.time(),
            "progress_at": self.progress,
            "pid": os.getpid(),
            "workers": [worker.process.pid for worker in workers.workers.values() if worker.ready],
            "restarts": workers.restarts,
            "queues": queues | {"outbox": unsent.count(self.ledger) if self.outbox else 0},
            "stages": self.coordinator.stages(),
            "troubles": [task.trouble for task in self.tasks if task.trouble],
        }
        owner.publish(self.ledger.folder, STATUS, status)


def serve(settings: Settings) -> None:
    """Runs the daemon until SIGTERM or SIGINT. A second signal ends it at once, which loses nothing either."""
    inbox, state = _checked(settings)
    engine = Engine(settings)
    with Ledger(state, create=True) as ledger, owner.own(state):
        inbox.mkdir(parents=True, exist_ok=True)
        recorder = LedgerRecorder(ledger, engine)
        backlog, collector = Backlog(recorder, settings), Collector(ledger, settings, inbox)
        outbox = Outbox(ledger, settings.outbox) if settings.outbox else None
        announce(engine, recorder)
        with start_workers(engine) as (executor, local):
            coordinator = Coordinator(executor, Order(recorder, backlog.keep))
            service = Service(backlog, collector, coordinator, local, outbox)
            _stop_on_signals(service)
            log.info("watching %s with %d workers", inbox, len(local.workers))
            service.run()
    log.info("stopped")


def _checked(settings: Settings) -> tuple[Path, Path]:
    inbox, state = settings.inbox, settings.state
    if inbox is None or state is None:
        raise UsageError("serve needs --inbox DIR and --state DIR")
    if settings.two_pass:
        raise UsageError("--two-pass waits for a writer's last page, which a daemon never sees: use samehand read")
    if state.resolve().is_relative_to(inbox.resolve()):
        raise UsageError(f"the state folder {state} is inside the inbox, where its archive would be read again")
    if any(inbox.resolve().is_relative_to(state.resolve() / own) for own in ("archive", "quarantine")):
        raise UsageError(f"the inbox {inbox} is one of the state folder's own")
    return inbox, state


def _stop_on_signals(service: Service) -> None:
    stops = (signal.SIGTERM, signal.SIGINT)

    def stop(*_: object) -> None:
        service.stopping = True
        for number in stops:
            signal.signal(number, signal.SIG_DFL)

    for number in stops:
        signal.signal(number, stop)
