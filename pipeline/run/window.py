"""The pages in the stateless stages. They are worked on in any order, and leave in the order they came."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from samehand.pipeline.intake import Scan
from samehand.pipeline.run.jobs import PageJob, file_job, scan_job
from samehand.pipeline.run.tasks import Reply, Task


class Slot(Task):
    """One page. How many follow it in its file is not known until a worker has opened that."""

    job: PageJob

    def __init__(self, job: PageJob, arrival: int | None, count: int | None = None) -> None:
        self.job, self.arrival, self.count = job, arrival, count
        self.file, self.writer, self.form = job.file, job.result.writer, job.form
        self.followed = False  # the file's next page has a slot

    def successor(self) -> "Slot | None":
        """For the next page of the file, if it is known to have one."""
        if self.file and self.count and self.file.index + 1 < self.count:
            following = replace(self.file, index=self.file.index + 1)
            return Slot(file_job(following, self.writer, self.form), self.arrival, self.count)
        return None

    def answer(self, reply: Reply) -> None:
        assert isinstance(reply.job, PageJob)
        self.job, self.count = reply.job, self.count or reply.job.file_pages

    def give_up(self, message: str) -> None:
        file = self.job.file
        if file is None:
            self.job = self.job.ended("error", message)
        elif not file.error and self.count is None:  # one more try, to learn whether other pages follow
            self.job = replace(self.job, file=replace(file, error=message))
        else:
            self.job = scan_job(Scan(file.source, file.index + 1, None, file.error or message), self.writer)


class Window:
    """Only the first pages have slots, so a file of any length takes little memory."""

    def __init__(self) -> None:
        self.slots: deque[Slot] = deque()

    def add(self, job: PageJob, arrival: int | None = None) -> None:
        """Queues a decoded page, or a file from this page to its end."""
        self.slots.append(Slot(job, arrival))

    def due(self, size: int) -> list[Slot]:
        """Those of the first `size` pages that are waiting for a worker."""
        waiting, position = [], 0
        while position < min(size, len(self.slots)):
            slot = self.slots[position]
            self._follow(slot, position)
            if not slot.busy and slot.job.stage:
                waiting.append(slot)
            position += 1
        return waiting

    def has_finished(self) -> bool:
        """Whether the first page is through."""
        return bool(self.slots) and not self.slots[0].job.stage

    def finished(self) -> Iterator[PageJob]:
        """Takes out the pages at the front that are through."""
        while self.has_finished():
            self._follow(self.slots[0], 0)
            slot = self.slots.popleft()
            yield replace(slot.job, arrival=slot.arrival, last=not slot.followed)

    def _follow(self, slot: Slot, position: int) -> None:
        if not slot.followed and (successor := slot.successor()):
            self.slots.insert(position + 1, successor)
            slot.followed = True
