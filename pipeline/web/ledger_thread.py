"""Lets the server's many threads use one connection to the ledger."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.store.ledger import Ledger

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class LedgerThread:
    """A thread that keeps a ledger and its models open, and does one job at a time."""

    def __init__(self, state: Path) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._corrector = self._thread.submit(lambda: Corrector(Ledger(state))).result()

    def __call__(
        self, job: Callable[Concatenate[Corrector, Arguments], Result], *args: Arguments.args, **more: Arguments.kwargs
    ) -> Result:
        """Waits for the job's turn, and returns its result."""
        return self._thread.submit(job, self._corrector, *args, **more).result()

    def close(self) -> None:
        """Finishes the jobs in hand, and closes the ledger."""
        self._thread.submit(self._corrector.ledger.close)
        self._thread.shutdown()
