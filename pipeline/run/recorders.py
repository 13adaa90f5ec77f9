"""Where results and profiles go as pages are read: into memory, or into a state folder's ledger."""

import json
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache
from typing import Protocol

from samehand.pipeline.learning.audits import AuditFloors
from samehand.pipeline.learning.carry_over import CarryOver
from samehand.pipeline.learning.replacing import Replacer
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import PageJob
from samehand.pipeline.store import fields, pages
from samehand.pipeline.store.inks import inks_of
from samehand.pipeline.store.ledger import Ledger, form_key
from samehand.pipeline.store.values import VerifiedValues
from samehand.stages.adaptation.likeness import likeness
from samehand.stages.adaptation.profiles import Profile
from samehand.stages.field.word_pages import Values
from samehand.stages.recogniser import field_labels


class Recorder(Protocol):
    """What the ordered stages read from, and write to."""

    def transaction(self) -> AbstractContextManager[object]:
        """Everything done inside is kept together, or not at all."""

    def profile(self, writer: str) -> Profile | None:
        """The writer's profile under the model in use."""

    def floors(self) -> Sequence[tuple[float, float]]:
        """For each max_error that audits show is not being met, the least confidence that they allow."""

    def values(self, jobs: list[PageJob]) -> Values:
        """What has been verified in the fields of these pages' forms."""

    def fresh(self, jobs: list[PageJob]) -> list[bool]:
        """For each page, whether it is to be read: it has been observed, and is no duplicate."""

    def unlearn(self, jobs: list[PageJob]) -> None:
        """Takes any earlier readings of these pages out of the profiles, where they would vouch for themselves."""

    def keep(self, job: PageJob) -> PageResult:
        """Keeps the page and its writer's new profile. A duplicate gets the fields already stored."""

    def close(self) -> None:
        """Lets go of any files."""


class MemoryRecorder:
    """Keeps the profiles until the process ends, and writes nothing."""

    def __init__(self) -> None:
        self.profiles: dict[str, Profile] = {}

    def transaction(self) -> AbstractContextManager[object]:
        return nullcontext()

    def profile(self, writer: str) -> Profile | None:
        return self.profiles.get(writer)

    def floors(self) -> Sequence[tuple[float, float]]:
        return ()

    def values(self, jobs: list[PageJob]) -> Values:
        return ()

    def fresh(self, jobs: list[PageJob]) -> list[bool]:
        return [job.observation is not None for job in jobs]

    def unlearn(self, jobs: list[PageJob]) -> None:
        pass

    def keep(self, job: PageJob) -> PageResult:
        if job.profile and job.result.writer:
            self.profiles[job.result.writer] = job.profile
        return job.result

    def close(self) -> None:
        self.profiles.clear()


class LedgerRecorder:
    """It also keeps the model, the forms and the settings, so that corrections need none of them."""

    def __init__(self, ledger: Ledger, engine: Engine) -> None:
        self.ledger, self.model, settings = ledger, engine.model, engine.settings
        self.options = json.dumps(
            {
                "adaptation": settings.strategy.adaptation,
                "classifier": settings.strategy.classifier,
                "max_error": settings.max_error,
                "audit": settings.audit,
                "writer_field": settings.writer_field,
            }
        )
        self.audits, self.carry_over = AuditFloors(ledger), CarryOver(ledger, engine)
        self.forms, self.verified = engine.forms, VerifiedValues(ledger)
        self.form_keys = [form_key(form) for form in engine.forms]
        self.replacer = Replacer(ledger)
        self._present_key = cache(lambda key: form_key(ledger.form(key)))  # an older version's may differ
        ledger.keep_assets(engine.model, engine.forms)

    def transaction(self) -> AbstractContextManager[object]:
        return self.ledger.transaction()

    def profile(self, writer: str) -> Profile | None:
        return self.carry_over.profile(writer)

    def floors(self) -> Sequence[tuple[float, float]]:
        return self.audits.under(self.model.version)

    def values(self, jobs: list[PageJob]) -> Values:
        forms = sorted({job.observation.form for job in jobs if job.observation})
        return [(index, self.verified.of(self.forms[index])) for index in forms]

    def fresh(self, jobs: list[PageJob]) -> list[bool]:
        firsts = {job.result.id: job for job in reversed(jobs)}
        return [bool(job.observation) and firsts[job.result.id] is job and not self.is_duplicate(job) for job in jobs]

    def is_duplicate(self, job: PageJob) -> bool:
        """Whether the page has been read under the same form, model and settings.

        So has any page of a form when no form is given, lest a forgotten --form undo its results.
        """
        stored = pages.original(self.ledger, job.result.id)
        if stored is None or (stored["form"] and self.forms[0].name is None):
            return stored is not None
        keys = [self.form_keys[job.observation.form]] if job.observation else self.form_keys
        same_settings = stored["model"] == self.model.version and stored["options"] == self.options
        return same_settings and self._present_key(stored["form_key"]) in keys

    def unlearn(self, jobs: list[PageJob]) -> None:
        for stored in filter(None, (pages.original(self.ledger, job.result.id) for job in jobs)):
            self.replacer.unlearn(stored["number"])

    def keep(self, job: PageJob) -> PageResult:
        """Each of a daemon's arrivals gets its own results. Reading the same path again by hand adds none."""
        ledger, result = self.ledger, replace(job.result, revision=1)
        stored = pages.original(ledger, result.id)
        if not job.soft_labels:
            if stored and self.is_duplicate(job):
                return self._duplicate(result, stored["number"], job.arrival)
            if stored and not stored["form"] and self.forms[0].name and result.status != "error":
                stored = None if self.replacer.discard(stored["number"]) else stored
            if not job.arrival:
                pages.erase_failure(ledger, result)
            if job.arrival or not stored:
                pages.insert(ledger, result, arrival=job.arrival)
            return result
        assert job.observation
        pages.erase_failure(ledger, result)  # a page that failed before, under another form for one, gives way
        how = {"form_key": self.form_keys[job.observation.form], "options": self.options}
        if not stored:
            self._insert_reading(pages.insert(ledger, result, **how, arrival=job.arrival, directory=os.getcwdb()), job)
            return result
        with self.replacer.replacing(stored["number"]):
            pages.revise(ledger, stored["number"], result, **how)
            self._insert_reading(stored["number"], job)
        return replace(self._duplicate(result, stored["number"], job.arrival), status="ok", message=result.message)

    def close(self) -> None:
        self.ledger.close()

    def _duplicate(self, result: PageResult, original: int, arrival: int | None) -> PageResult:
        first = self.ledger.result(original)
        message = f"already read as {first.source}, page {first.page}"
        duplicate = replace(first, source=result.source, page=result.page, status="duplicate", message=message)
        if arrival or not pages.has_place(self.ledger, result):
            pages.insert(self.ledger, duplicate, original=original, arrival=arrival)
        return duplicate

    def _insert_reading(self, page: int, job: PageJob) -> None:
        assert job.observation and job.soft_labels
        evidence, labels, writer = job.observation.evidence, job.soft_labels, job.result.writer
        before = self.ledger.profile(writer, self.model.version) if writer and job.profile else None
        odds, age = likeness(self.model.style, before, evidence, labels), job.profile.age if job.profile else None
        inks = job.inks or inks_of(job.observation)
        for index, ((name, result), ink) in enumerate(zip(job.result.fields.items(), inks, strict=True)):
            field = fields.insert(self.ledger, page, name, result, odds.get(index))
            fields.insert_ink(self.ledger, field, ink, field_labels(job.observation, labels, index), age)
        if job.profile and writer:
            self.ledger.save_profile(writer, self.model.version, job.profile)
