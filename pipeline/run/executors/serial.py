"""Runs the stages in this process, one page at a time."""

from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.executors import run_job
from samehand.pipeline.run.stages import STAGES
from samehand.pipeline.run.tasks import Outcome, Task


class SerialExecutor:
    """Does a task only when it is collected, so that no result waits for the page after it."""

    size = 1

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.tasks: list[Task] = []

    def offer(self, task: Task) -> bool:
        self.tasks.append(task)
        return True

    def collect(self, timeout: float) -> list[Outcome]:
        tasks, self.tasks = self.tasks, []
        return [(task, run_job(self.engine, task.job, STAGES)) for task in tasks]

    def close(self) -> None:
        self.engine.decoder.close()
