"""Turns the inputs of a `read` into jobs."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from typing import TypeGuard

from samehand.pipeline.intake import STDIN, Scan, memory_scans, scans, walk
from samehand.pipeline.intake.by_page import FilePage
from samehand.pipeline.run.coordinator import TICK
from samehand.pipeline.run.jobs import PageJob, file_job, scan_job
from samehand.pipeline.run.settings import Settings
from samehand.stages.arrays import Array

Input = str | os.PathLike[str] | bytes | Array


def is_path(one: Input) -> TypeGuard[str | os.PathLike[str]]:
    """Whether the input names a file, a folder or standard input."""
    return isinstance(one, str | os.PathLike)


def input_jobs(inputs: Iterable[Input], settings: Settings) -> Iterator[PageJob]:
    """Files are left for the intake stage to decode. A stream can be read only once, so it is decoded here."""
    for one in inputs:
        if not is_path(one):
            yield from scan_jobs(memory_scans(one, settings), settings)
            continue
        for file in walk([one]):
            if file != STDIN and os.path.isfile(file):
                yield file_job(FilePage(file, os.path.realpath(file)), settings.writer_of(file))
            else:
                yield from scan_jobs(scans([file], settings), settings)


def scan_jobs(pages: Iterable[Scan], settings: Settings) -> Iterator[PageJob]:
    """A job for each decoded page."""
    return (scan_job(scan, settings.writer_of(scan.source)) for scan in pages)


def without_waiting(jobs: Iterable[PageJob], wake: Callable[[], None]) -> Generator[PageJob | None, None, None]:
    """The jobs, with None whenever the next has not come yet. A thread waits for it, and then calls `wake`."""
    fetched: queue.Queue[PageJob | Exception | None] = queue.Queue(2)
    stopped = threading.Event()

    def fetch() -> None:
        for item in _then_end(jobs):
            while not stopped.is_set():
                with suppress(queue.Full):
                    fetched.put(item, timeout=TICK)
                    wake()
                    break
            else:
                return

    threading.Thread(target=fetch, daemon=True).start()
    try:
        while True:
            if fetched.empty():
                yield None
            elif isinstance(item := fetched.get(), PageJob):
                yield item
            elif item:
                raise item
            else:
                return
    finally:
        stopped.set()


def _then_end(jobs: Iterable[PageJob]) -> Iterator[PageJob | Exception | None]:
    try:
        yield from jobs
        yield None
    except Exception as error:
        yield error
