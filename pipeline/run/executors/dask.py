"""Runs the stateless stages on a Dask cluster, as plain tasks that take and return bytes."""

import logging
import os
import queue
import threading
import time
import uuid
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from samehand.pipeline.errors import UsageError, need_extra
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.executors import run_job
from samehand.pipeline.run.executors.protocol import Setup
from samehand.pipeline.run.executors.zeromq import PAGES_A_WORKER, ZeroMQExecutor
from samehand.pipeline.run.jobs import PageJob
from samehand.pipeline.run.stages import STATELESS
from samehand.pipeline.run.tasks import Loss, Outcome, Task
from samehand.pipeline.store import wire

SMALL_FILE = 4 * 2**20  # sent whole with each of its pages; a larger file is decoded here, and sent as pixels
JOBS_A_THREAD = 2  # one running and one on its way
CENSUS_EVERY = 2  # seconds between counts of the cluster's threads
CONNECT_TIMEOUT = 10
log = logging.getLogger("samehand")
_one_at_a_time = threading.Lock()  # a worker's threads share one engine


def run_remotely(setup: bytes, job: bytes) -> bytes:
    """What a Dask worker calls."""
    with _one_at_a_time:
        return wire.dumps(run_job(_engine(setup), wire.loads(job), STATELESS))


@lru_cache(2)
def _engine(setup: bytes) -> Engine:
    return wire.loads(setup).engine()


def _is_small(path: str) -> bool:
    with suppress(OSError):
        return os.path.getsize(path) <= SMALL_FILE
    return False


class DaskExecutor:
    """A page is never blamed for what happens on the cluster: the local workers get whatever fails there."""

    def __init__(self, engine: Engine, local: ZeroMQExecutor) -> None:
        settings = engine.settings
        need_extra("the setting cluster", "distributed", "cluster")
        from distributed import Client

        try:
            self.client: Any = Client(settings.cluster, timeout=CONNECT_TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            raise UsageError(f"cannot reach the Dask scheduler at {settings.cluster}: {error}") from error
        self.settings, self.local, self.packed = settings, local, wire.dumps(Setup.of(engine))
        self.setup: Any = None
        self.running: dict[Any, tuple[Task, float]] = {}
        self.answers: queue.SimpleQueue[tuple[Any, bytes | Exception]] = queue.SimpleQueue()
        self.capacity, self.closed = 0, threading.Event()
        self._count_threads()
        threading.Thread(target=self._keep_count, daemon=True).start()

    @property
    def size(self) -> int:
        return self.local.size + PAGES_A_WORKER * self.capacity // JOBS_A_THREAD

    def offer(self, task: Task) -> bool:
        """The ordered stages run locally, and so does the decoding of a large file."""
        job = task.job
        if not self.capacity or task.local or not isinstance(job, PageJob):
            return self.local.offer(task)
        if len(self.running) >= self.capacity:
            return False
        if job.file and not _is_small(job.file.path):
            return self.local.offer(task, alone=True)
        return self._send(task, job)

    def collect(self, timeout: float) -> list[Outcome]:
        """The jobs that have ended or overrun."""
        outcomes = self.local.collect(timeout)
        while not self.answers.empty():
            future, answer = self.answers.get()
            if future in self.running:
                lost = isinstance(answer, Exception)
                outcomes.append(self._lose(future, repr(answer)) if lost else self._take(future, answer))
        for future, (_, since) in list(self.running.items()):
            if not self.capacity or time.monotonic() - since > JOBS_A_THREAD * self.settings.deadline:
                outcomes.append(self._lose(future, "no answer"))
        return outcomes

    def close(self) -> None:
        """Leaves the cluster running."""
        self.closed.set()
        self.client.close()

    def _send(self, task: Task, job: PageJob) -> bool:
        try:
            if job.file:
                job = replace(job, file=replace(job.file, data=Path(job.file.path).read_bytes()))
            if self.setup is None or self.setup.cancelled():
                with warnings.catch_warnings(action="ignore", category=UserWarning):  # of its size; it is sent once
                    self.setup = self.client.submit(bytes, self.packed, key=f"samehand-setup-{uuid.uuid4()}")
            future = self.client.submit(run_remotely, self.setup, wire.dumps(job), key=f"samehand-{uuid.uuid4()}")
        except Exception as error:  # Dask raises a bare Exception when it has lost its scheduler
            log.warning("cannot send a page to the cluster: %s", error)
            task.local = True
            return False
        self.running[future] = task, time.monotonic()
        future.add_done_callback(self._fetch)
        return True

    def _take(self, future: Any, answer: Any) -> Outcome:
        return self.running.pop(future)[0], wire.loads(answer)

    def _lose(self, future: Any, cause: str) -> Outcome:
        log.warning("a page failed on the cluster (%s); reading it here", cause)
        future.release()
        return self.running.pop(future)[0], Loss("cluster", cause)

    def _fetch(self, future: Any) -> None:
        try:
            self.answers.put((future, future.result(self.settings.deadline)))
        except Exception as error:
            self.answers.put((future, error))
        self.local.wake()

    def _count_threads(self) -> None:
        try:
            threads = sum(self.client.nthreads(callback_timeout=CONNECT_TIMEOUT).values())
        except Exception:
            threads = 0
        self.capacity = JOBS_A_THREAD * threads

    def _keep_count(self) -> None:
        while not self.closed.wait(CENSUS_EVERY):
            self._count_threads()
