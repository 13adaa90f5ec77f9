"""The ordered stages. Different writers' pages are read at the same time, and all are kept in order of arrival."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from samehand.pipeline.forms.copies import Collator, reconciled
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.jobs import BatchJob, PageJob
from samehand.pipeline.run.recorders import Recorder
from samehand.pipeline.run.tasks import Reply, Task
from samehand.stages.adaptation.profiles import Profile


class Batch(Task):
    """A page, or the pages of one filled-in form. They are kept together, so that a crash never parts them."""

    job: BatchJob

    def __init__(self, pages: list[PageJob], together: bool = False) -> None:
        self.pages, self.together = pages, together
        # Nothing may run beside an earlier batch that could change its profile, or make it a duplicate.
        self.claims = {("page", page.result.id) for page in pages}
        self.claims |= {("writer", page.result.writer) for page in pages if page.result.writer}
        self.fresh: list[bool] | None = None  # None until it has been prepared
        self.read: list[PageJob] | None = None

    def prepare(self, recorder: Recorder) -> None:
        """Gathers the pages that are to be read, and their writers' profiles as they now stand."""
        fresh = recorder.fresh(self.pages)
        new = [replace(page, inks=None) for page, is_fresh in zip(self.pages, fresh, strict=True) if is_fresh]
        recorder.unlearn(new)
        profiles = {writer: recorder.profile(writer) for writer in {page.result.writer for page in new} if writer}
        self.job = BatchJob(new, profiles, recorder.floors(), self.together, recorder.values(new))
        self.fresh, self.read = fresh, None if new else []

    def is_stale(self, recorder: Recorder) -> bool:
        """Whether another process has got in first: with a correction, say."""
        return (
            recorder.fresh(self.pages) != self.fresh
            or recorder.floors() != self.job.floors
            or recorder.values(self.job.pages) != self.job.values
            or any(_stamp(recorder.profile(writer)) != _stamp(old) for writer, old in self.job.profiles.items())
        )

    def results(self) -> Iterator[PageJob]:
        """Each page as it is to be kept."""
        assert self.fresh is not None and self.read is not None
        read = iter(self.read)
        for page, is_fresh in zip(self.pages, self.fresh, strict=True):
            yield replace(next(read), observation=page.observation, inks=page.inks) if is_fresh else page

    def answer(self, reply: Reply) -> None:
        assert isinstance(reply.job, BatchJob)
        pages = reply.job.pages
        results = reconciled([page.result for page in pages])
        self.read = [replace(page, result=result) for page, result in zip(pages, results, strict=True)]

    def give_up(self, message: str) -> None:
        self.read = [page.ended("error", message) for page in self.job.pages]


def _stamp(profile: Profile | None) -> tuple[int, float] | None:
    return (profile.version, profile.age) if profile else None


class Order:
    """Observed pages go in, in order of arrival, and their results come out in the same order."""

    def __init__(self, recorder: Recorder, keep: Callable[[PageJob], PageResult | None] | None = None) -> None:
        """`keep` takes the place of the recorder's own."""
        self.recorder, self.keep = recorder, keep or recorder.keep
        self.collator = Collator()
        self.held: deque[PageJob] = deque()  # waiting for later pages
        self.batches: deque[Batch] = deque()

    def add(self, page: PageJob) -> None:
        """Takes the next page."""
        self.held.append(page)
        self._release(self.collator.add(page.result))

    def flush(self) -> None:
        """Stops waiting for later pages."""
        self._release(self.collator.flush())

    def due(self, size: int) -> list[Batch]:
        """Those of the first `size` batches that are waiting for a worker, and need wait for nothing else."""
        claimed: set[tuple[str, str]] = set()
        waiting = []
        for batch in islice(self.batches, size):
            if batch.fresh is None and claimed.isdisjoint(batch.claims):
                batch.prepare(self.recorder)
            if batch.fresh is not None and batch.read is None and not batch.busy:
                waiting.append(batch)
            claimed |= batch.claims
        return waiting

    def can_commit(self) -> bool:
        """Whether the first batch has been read."""
        return bool(self.batches) and self.batches[0].read is not None

    def commit(self) -> list[PageResult]:
        """Keeps the batches at the front that have been read, in one transaction. If it fails, nothing has changed."""
        results, kept = [], 0
        with self.recorder.transaction():
            for batch in self.batches:
                if batch.read is None:
                    break
                if batch.is_stale(self.recorder):
                    batch.fresh = batch.read = None
                    break
                results += [result for page in batch.results() if (result := self.keep(page))]
                kept += 1
        for _ in range(kept):
            self.batches.popleft()
        return results

    def _release(self, results: list[PageResult]) -> None:
        if results:
            self.batches.append(Batch([replace(self.held.popleft(), result=result) for result in results]))
