"""What the stages take and return: one page for the stateless stages, and a batch for the ordered ones."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import xxhash

from samehand.pipeline.intake import Scan
from samehand.pipeline.intake.by_page import FilePage
from samehand.pipeline.results import PageResult
from samehand.pipeline.store.inks import Ink
from samehand.stages.adaptation.profiles import Profile
from samehand.stages.arrays import Array
from samehand.stages.field.word_pages import Values
from samehand.stages.records import Described, PageFeatures, Region, Segmented, SoftLabels


@dataclass(frozen=True)
class PageJob:
    """A page on its way. Each stage drops what it has used, and adds what the next one needs."""

    result: PageResult  # so far
    stage: str | None = None  # the next stateless stage; None once the page is through them, or has failed
    form: str | None = None  # the name of the only form that it may be
    file: FilePage | None = None
    file_pages: int | None = None  # how many its file has, once that has been opened
    grey: Array | None = None
    regions: list[Region] | None = None  # given in place of `grey` if the fields of form 0 are already cut out
    segmented: Segmented | None = None
    features: Described | None = None
    observation: PageFeatures | None = None  # without this, the result is final after the stateless stages
    inks: list[Ink] | None = None  # the observation's pictures, as a ledger keeps them
    soft_labels: SoftLabels | None = None  # set once the page has been read
    profile: Profile | None = None  # the writer's, with this page in it; None if the page adapted nothing
    arrival: int | None = None  # the daemon's number for its file
    last: bool = True  # of its file

    def ended(self, status: str, message: str | None) -> "PageJob":
        """The page with a final result that has no fields."""
        result = replace(self.result, status=status, message=message)
        return PageJob(result, file_pages=self.file_pages, arrival=self.arrival, last=self.last)


@dataclass(frozen=True)
class BatchJob:
    """Observed pages in their order of arrival, with all that the ordered stages need from the ledger."""

    pages: list[PageJob]
    profiles: dict[str, Profile | None] = field(default_factory=dict)  # by writer
    floors: Sequence[tuple[float, float]] = ()  # for each max_error, the least confidence that audits allow
    together: bool = False  # the pages are by one writer, and inform each other
    values: Values = ()
    stage: str | None = "field"


def file_job(file: FilePage, writer: str | None = None, form: str | None = None) -> PageJob:
    """The job of a page that is yet to be decoded, and so has no id."""
    return PageJob(PageResult("", file.source, file.index + 1, "ok", writer=writer), "intake", form, file)


def scan_job(scan: Scan, writer: str | None = None, form: str | None = None) -> PageJob:
    """The job of a decoded page. Its id is a digest of its writer and its pixels."""
    digest = xxhash.xxh3_128(ascii(writer).encode())
    if scan.grey is None:
        digest.update(ascii((scan.source, scan.page, scan.error)).encode())
    else:
        digest.update(ascii(scan.grey.shape).encode())
        digest.update(np.ascontiguousarray(scan.grey).data)
    source = os.fsencode(scan.source).decode(errors="backslashreplace")
    result = PageResult(digest.hexdigest()[:20], source, scan.page, "ok", writer=writer)
    job = PageJob(result, "segmentation", form, grey=scan.grey)
    return job.ended("error", scan.error) if scan.grey is None else job
