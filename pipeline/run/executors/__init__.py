"""Where the stages run: in this process, in local workers behind ZeroMQ, or on a Dask cluster."""

from collections.abc import Collection
from dataclasses import replace
from typing import Protocol

from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import BatchJob, PageJob
from samehand.pipeline.run.stages import advance
from samehand.pipeline.run.tasks import Outcome, Reply, Task
from samehand.pipeline.store.inks import inks_of, without_images


class Executor(Protocol):
    """Has `run_job` called on each task's job. `serial.py` is the simplest."""

    @property
    def size(self) -> int:
        """The most pages that should be worked on at once."""

    def offer(self, task: Task) -> bool:
        """Takes the task, unless there is no room for it now."""

    def collect(self, timeout: float) -> list[Outcome]:
        """The tasks that have ended. It waits up to `timeout` seconds for one."""

    def close(self) -> None:
        """Ends whatever it has started."""


def run_job(engine: Engine, job: PageJob | BatchJob, stages: Collection[str]) -> Reply:
    """Runs the stages, and leaves out of the reply what the coordinator has or does not need."""
    seconds: dict[str, float] = {}
    if isinstance(job, BatchJob):
        batch = advance(engine, job, stages, seconds)
        return Reply(replace(batch, pages=[replace(page, observation=None) for page in batch.pages]), seconds)
    job = advance(engine, job, stages, seconds)
    if job.observation:
        inks = inks_of(job.observation) if engine.settings.state else None
        job = replace(job, observation=without_images(job.observation), inks=inks)
    return Reply(job, seconds)
