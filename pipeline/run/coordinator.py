"""Moves pages through an executor. It is the only part that knows their order, and it reads no page itself."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from samehand.pipeline.results import PageResult
from samehand.pipeline.run.executors import Executor
from samehand.pipeline.run.jobs import PageJob
from samehand.pipeline.run.order import Order
from samehand.pipeline.run.stages import STAGES
from samehand.pipeline.run.tasks import Reply, Task
from samehand.pipeline.run.window import Window

TICK = 0.1  # seconds; a dead worker is noticed within one
RECENT = 200  # timings that percentiles are taken over


@dataclass
class Latency:
    """How long a stage takes."""

    count: int = 0
    seconds: float = 0
    recent: deque[float] = field(default_factory=lambda: deque(maxlen=RECENT))

    def add(self, seconds: float) -> None:
        """Notes one more run."""
        self.count += 1
        self.seconds += seconds
        self.recent.append(seconds)

    def to_dict(self) -> dict[str, Any]:
        """As in the status file."""
        ranked = sorted(self.recent) or [0]
        median, p95 = (ranked[int(share * len(ranked))] for share in (0.5, 0.95))
        return {"count": self.count, "seconds": self.seconds, "median": median, "p95": p95}


class Coordinator:
    """Call `run`, or add pages to `window` while there is `room` and keep calling `step`."""

    def __init__(self, executor: Executor, order: Order) -> None:
        self.executor, self.window, self.order = executor, Window(), order
        self.latency = {stage: Latency() for stage in (*STAGES, "commit")}

    @property
    def room(self) -> int:
        """How many more pages or files may be added."""
        return self.executor.size - len(self.window.slots) - len(self.order.batches)

    @property
    def idle(self) -> bool:
        """Whether every page has its result, but for any that are held for the rest of their form."""
        return not self.window.slots and not self.order.batches

    def run(self, jobs: Iterable[PageJob | None]) -> Iterator[PageResult]:
        """A result for each page, in order. None among the jobs means that the next has not come yet."""
        for job in jobs:
            if job:
                self.window.add(job)
            else:
                yield from self.step()
            while self.room <= 0:
                yield from self.step()
        while not self.idle or self.order.held:
            if not self.window.slots:
                self.order.flush()
            yield from self.step()

    def step(self, timeout: float = TICK) -> list[PageResult]:
        """Takes every page as far as it will go now, and returns the new results."""
        self._dispatch()
        self._collect(timeout)
        for page in self.window.finished():
            self.order.add(page)
        results = []
        if self.order.can_commit():
            started = time.perf_counter()
            results = self.order.commit()
            self.latency["commit"].add(time.perf_counter() - started)
        self._dispatch()  # the caller may be a while with the results
        return results

    def stages(self) -> dict[str, dict[str, Any]]:
        """Each stage's latency, and the pages that are waiting for it or in a job that starts with it."""
        depth = Counter(slot.job.stage or "field" for slot in self.window.slots)
        for batch in self.order.batches:
            depth["field" if batch.read is None else "commit"] += len(batch.pages)
        return {stage: latency.to_dict() | {"queued": depth[stage]} for stage, latency in self.latency.items()}

    def _dispatch(self) -> None:
        """The ordered stages go first: one busy writer's pages can move no faster than they do."""
        size = self.executor.size
        tasks: list[Task] = [*self.order.due(size), *self.window.due(size - len(self.order.batches))]
        for task in tasks:
            task.busy = self.executor.offer(task)

    def _collect(self, timeout: float) -> None:
        for task, outcome in self.executor.collect(
            0 if self.order.can_commit() or self.window.has_finished() else timeout
        ):
            task.settle(outcome)
            for stage, seconds in outcome.seconds.items() if isinstance(outcome, Reply) else ():
                self.latency[stage].add(seconds)
