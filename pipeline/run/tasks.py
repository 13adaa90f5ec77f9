"""A piece of work as the coordinator tracks it."""

from dataclasses import dataclass

from samehand.pipeline.run.jobs import BatchJob, PageJob

# A page is given up after this many tries. Workers also die through no fault of the page, so deaths get more.
DEATHS, HANGS = 5, 2


@dataclass(frozen=True)
class Reply:
    """A job as a worker left it."""

    job: PageJob | BatchJob
    seconds: dict[str, float]  # in each stage


@dataclass(frozen=True)
class Loss:
    """Why a job has no reply."""

    kind: str  # death, hang, or cluster for any failure there
    cause: str


class Task:
    """Something that workers are to do, however many tries it takes."""

    job: PageJob | BatchJob
    busy = False
    local = False  # the cluster has failed at it
    deaths = hangs = 0

    def settle(self, outcome: Reply | Loss) -> None:
        """Takes the outcome of a job. After a loss the task is free to go out again, unless that is hopeless."""
        self.busy = False
        if isinstance(outcome, Reply):
            self.answer(outcome)
            return
        self.local |= outcome.kind == "cluster"
        self.deaths += outcome.kind == "death"
        self.hangs += outcome.kind == "hang"
        if self.deaths >= DEATHS or self.hangs >= HANGS:
            self.give_up(f"given up after {self.deaths + self.hangs} tries: {outcome.cause}")

    def answer(self, reply: Reply) -> None:
        """Takes a worker's reply."""
        raise NotImplementedError

    def give_up(self, message: str) -> None:
        """Makes the task's pages errors."""
        raise NotImplementedError


Outcome = tuple[Task, Reply | Loss]
