"""`--two-pass`: each writer's pages are read together, so that every page gains from the later ones too."""

from dataclasses import replace

from samehand.pipeline.results import PageResult
from samehand.pipeline.run.jobs import PageJob
from samehand.pipeline.run.order import Batch, Order
from samehand.pipeline.run.recorders import Recorder
from samehand.stages.records import PageFeatures

TOGETHER = 4000  # candidates that are read at once; a writer with more is read in several parts


class TwoPassOrder(Order):
    """Holds every page until the input ends, and every result until the last is kept."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self.positions: list[int] = []  # in the input, of the pages in the order that they are read
        self.results: list[PageResult] = []

    def add(self, page: PageJob) -> None:
        self.held.append(page)

    def flush(self) -> None:
        collated = [result for page in self.held for result in self.collator.add(page.result)] + self.collator.flush()
        pages = [replace(self.held.popleft(), result=result) for result in collated]
        for part in _by_writer(pages):
            self.batches.append(Batch([pages[position] for position in part], together=True))
            self.positions += part

    def commit(self) -> list[PageResult]:
        self.results += super().commit()
        if self.batches:
            return []
        by_position = dict(zip(self.positions, self.results, strict=True))
        return [by_position[position] for position in sorted(by_position)]


def _by_writer(pages: list[PageJob]) -> list[list[int]]:
    """The positions of the pages that are read together. A copy is never parted, and without a writer is alone."""
    groups: dict[str | int, list[list[int]]] = {}
    sizes: dict[str | int, int] = {}
    for position, page in enumerate(pages):
        key = page.result.writer or (page.result.copy and f"\0{page.result.copy}") or position
        groups.setdefault(key, [[]])
        if sizes.get(key, 0) > TOGETHER and page.result.copy in (None, page.result.id):
            groups[key].append([])
            sizes[key] = 0
        groups[key][-1].append(position)
        sizes[key] = sizes.get(key, 0) + (_size(page.observation) if page.observation else 0)
    return [part for parts in groups.values() for part in parts]


def _size(page: PageFeatures) -> int:
    """Its candidates, or about as many as its words have characters."""
    return max(len(page.evidence.features), sum(len(words.frames) for words in page.words if words) // 3)
