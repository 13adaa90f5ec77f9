"""What `samehand read` and the Python API run."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, Self

from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake import STDIN
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.coordinator import Coordinator
from samehand.pipeline.run.daemon.joining import engine_for
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.executors.serial import SerialExecutor
from samehand.pipeline.run.feed import Input, input_jobs, is_path, without_waiting
from samehand.pipeline.run.jobs import PageJob
from samehand.pipeline.run.order import Order
from samehand.pipeline.run.recorders import LedgerRecorder, MemoryRecorder, Recorder
from samehand.pipeline.run.settings import Settings, make_settings
from samehand.pipeline.run.two_pass import TwoPassOrder
from samehand.pipeline.store.ledger import Ledger


class Reader:
    """Reads scans, and remembers each writer for as long as it lives, or in `state` for good.

    The keywords are the settings of docs/settings.md, such as `form`, `writer` and `max_error`.
    """

    def __init__(self, settings: Settings | None = None, /, **options: Any) -> None:
        settings = settings or make_settings(**options)
        state = settings.state
        self.engine = engine_for(settings, state) if state else Engine(settings)
        self.settings = self.engine.settings
        self.recorder: Recorder = LedgerRecorder(Ledger(state, create=True), self.engine) if state else MemoryRecorder()

    def read(self, *inputs: Input) -> Iterator[PageResult]:
        """A result for each page of these paths, folders, file contents or uint8 arrays, in order."""
        if self.settings.writer_from in ("folder", "file") and any(not is_path(one) or one == STDIN for one in inputs):
            raise UsageError(f"--writer-from {self.settings.writer_from} needs paths; here use --writer")
        return self.run(input_jobs(inputs, self.settings))

    def run(self, jobs: Iterable[PageJob]) -> Iterator[PageResult]:
        """A result for each job, whichever stage it has reached."""
        settings = self.settings
        order = TwoPassOrder(self.recorder) if settings.two_pass else Order(self.recorder)
        if settings.jobs or settings.pool or settings.cluster:
            from samehand.pipeline.run.executors.start import start_workers  # only these pay for importing ZeroMQ

            with start_workers(self.engine) as (executor, local), closing(without_waiting(jobs, local.wake)) as coming:
                yield from Coordinator(executor, order).run(coming)
        else:
            with closing(SerialExecutor(self.engine)) as serial:
                yield from Coordinator(serial, order).run(jobs)

    def close(self) -> None:
        """Closes the state folder, if there is one."""
        self.recorder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read(*inputs: Input, **options: Any) -> list[PageResult]:
    """Reads the inputs with a new Reader, and returns all the results."""
    with Reader(**options) as reader:
        return list(reader.read(*inputs))
