"""The one list of stages. Every executor runs it, and so do rereads, carry-over and calibration."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from samehand.pipeline.results import PageResult, writer_id
from samehand.pipeline.run.jobs import BatchJob, PageJob, scan_job
from samehand.stages.adaptation.profiles import Profile
from samehand.stages.field.acceptance import Policy
from samehand.stages.field.word_pages import Values
from samehand.stages.records import FieldResult, PageFeatures, Reading
from samehand.stages.segmentation.segmenter import UnreadablePageError

if TYPE_CHECKING:  # the engine's settings name these stages
    from samehand.pipeline.run.engine import Engine

Job = TypeVar("Job", PageJob, BatchJob)
Stage = Callable[["Engine", Any], Any]  # takes a job, and returns it further on


def decode(engine: "Engine", job: PageJob) -> PageJob:
    """Turns a page of a file into pixels."""
    assert job.file is not None
    scan, count = engine.decoder(job.file)
    decoded = scan_job(scan, job.result.writer, job.form)
    return replace(decoded, file_pages=count)


def segment(engine: "Engine", job: PageJob) -> PageJob:
    """Registers the page to its form, and finds the fields, their character candidates and their lines."""
    segmenter = engine.recogniser.segmenter
    form, regions = (0, job.regions or []) if job.grey is None else segmenter.find_fields(job.grey, job.form)
    return replace(job, grey=None, regions=None, segmented=engine.recogniser.segment(form, regions))


def describe(engine: "Engine", job: PageJob) -> PageJob:
    """Gives each candidate its feature vector, and each line its frames."""
    assert job.segmented is not None
    return replace(job, features=engine.recogniser.describe(job.segmented))


def classify(engine: "Engine", job: PageJob) -> PageJob:
    """Scores each candidate alone. The page's form is known by now, and so is its writer."""
    assert job.segmented is not None and job.features is not None
    page = engine.recogniser.classify(job.segmented, job.features)
    form, writer = engine.forms[page.form], job.result.writer or _named_writer(engine, page)
    result = replace(job.result, form=form.name, writer=writer, model=engine.model.version)
    if form.pages > 1:
        result = replace(result, form_page=form.page, form_pages=form.pages)
    return replace(job, result=result, segmented=None, features=None, observation=page)


def read_fields(engine: "Engine", batch: BatchJob) -> BatchJob:
    """Reads the fields in their writer's style, accepts them or not, and adapts the profile."""
    profiles, policy, done = dict(batch.profiles), engine.policy(batch.floors), list[PageJob]()
    for jobs in [batch.pages] if batch.together else [[job] for job in batch.pages]:
        writer = jobs[0].result.writer
        done += _read_or_fail(engine, jobs, profiles.get(writer) if writer else None, policy, batch.values)
        if writer and done[-1].profile:
            profiles[writer] = done[-1].profile
    return BatchJob(done)


# These take any page in any order. The names are those of `[[pool]]` tables and of metrics.
STATELESS: dict[str, Stage] = {
    "intake": decode,
    "segmentation": segment,
    "features": describe,
    "singlet": classify,
}
# This takes each writer's pages in order. Adaptation runs with it.
STAGES: dict[str, Stage] = STATELESS | {"field": read_fields}
FOLLOWING = dict(zip(STATELESS, list(STATELESS)[1:], strict=False))


def advance(
    engine: "Engine", job: Job, stages: Collection[str] = STAGES, seconds: dict[str, float] | None = None
) -> Job:
    """Takes the job through as many of these stages as follow on, and notes the `seconds` that each took."""
    with engine.one_thread():
        while (stage := job.stage) and stage in stages:
            started = time.perf_counter()
            job = _run_stage(engine, job, stage)
            if seconds is not None:
                seconds[stage] = time.perf_counter() - started
    return job


def _run_stage(engine: "Engine", job: Job, stage: str) -> Job:
    """An exception in a stage becomes that page's result."""
    if isinstance(job, BatchJob):
        return replace(STAGES[stage](engine, job), stage=None)
    try:
        done: PageJob = STAGES[stage](engine, job)
    except Exception as error:
        return _failed(job, error)
    return replace(done, stage=FOLLOWING.get(stage) if done.result.status == "ok" else None)


def _failed(job: PageJob, error: Exception) -> PageJob:
    if isinstance(error, UnreadablePageError):
        return job.ended(error.status, error.message)
    return job.ended("error", f"samehand failed on this page: {type(error).__name__}: {error}")


def _named_writer(engine: "Engine", page: PageFeatures) -> str | None:
    """The writer, if the settings say that a field names one and that field is accepted unadapted."""
    for index, field in enumerate(engine.forms[page.form].fields):
        if field.name == engine.settings.writer_field:
            reading = engine.recogniser.read_alone(page, index)
            return writer_id(str(reading.value)) if engine.policy().status(reading, field) == "accepted" else None
    return None


def _read_or_fail(
    engine: "Engine", jobs: list[PageJob], profile: Profile | None, policy: Policy, values: Values
) -> list[PageJob]:
    """A page at which the stage fails becomes an error, and spoils no other."""
    try:
        return _read(engine, jobs, profile, policy, values)
    except Exception as error:
        if len(jobs) == 1:
            return [_failed(jobs[0], error)]
    done: list[PageJob] = []
    for job in jobs:
        done += _read_or_fail(engine, [job], profile, policy, values)
        profile = done[-1].profile or profile
    return done


def _read(
    engine: "Engine", jobs: list[PageJob], profile: Profile | None, policy: Policy, values: Values
) -> list[PageJob]:
    """Pages by one writer, whose profile is None if they are new."""
    recogniser, pages = engine.recogniser, [job.observation for job in jobs if job.observation]
    profile = recogniser.adapt.resume(profile)
    learns = jobs[0].result.writer is not None and recogniser.read_fields.method is not None
    version, done = profile.version if learns else None, []
    for job, page, decision in zip(jobs, pages, recogniser.decide(pages, profile, values), strict=True):
        fields = _results(engine, job.result, page, decision.readings, policy)
        if learns:
            profile = recogniser.adapt(profile, page.evidence.features, decision.soft_labels)
        result = replace(job.result, fields=fields, profile=version)
        done.append(replace(job, result=result, soft_labels=decision.soft_labels, profile=profile if learns else None))
    return done


def _results(
    engine: "Engine", result: PageResult, page: PageFeatures, readings: list[Reading], policy: Policy
) -> dict[str, FieldResult]:
    results = {}
    for field, region, reading in zip(engine.forms[page.form].fields, page.regions, readings, strict=True):
        if field.name == engine.settings.writer_field:
            agrees = writer_id(str(reading.value)) == result.writer
            results[field.name] = policy.writer_id_result(reading, field, region.box, result.id, agrees)
        else:
            results[field.name] = policy.result(reading, field, region.box, result.id)
    return results
