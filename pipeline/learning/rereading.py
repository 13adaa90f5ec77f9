"""Reads a writer's waiting fields again, once a correction has taught their profile."""

from dataclasses import replace

import numpy as np

from samehand.pipeline.learning.profiles import Profiles, ProfileUpdater
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.jobs import BatchJob, PageJob
from samehand.pipeline.run.stages import advance
from samehand.pipeline.store import waiting
from samehand.pipeline.store.fields import StoredField, columns_of
from samehand.stages.field.acceptance import HELD_BACK
from samehand.stages.form import Form
from samehand.stages.records import PageFeatures, Region

AUTHOR = "reread"
AHEAD = 10  # of the fields reread for one correction, this many are those the reviewer would see next
BATCH = 20  # and the rest, up to this many in all, are those that have gone longest without it


def reread(profiles: Profiles, writer: str, cause: int, after: int) -> tuple[int, int]:
    """Rereads at most BATCH fields not yet read since the change `cause`, starting after the field `after`.

    Returns how many it took, and how many of them no longer need review.
    """
    ledger = profiles.ledger
    with ledger.transaction():
        found = waiting.next_to_reread(ledger, writer, cause, after, AHEAD) + waiting.stalest(
            ledger, writer, cause, BATCH
        )
        numbers = list(dict.fromkeys(found))[:BATCH]
        groups: dict[tuple[str, str], list[StoredField]] = {}
        for stored in (StoredField(ledger, number) for number in numbers):
            if _depends_on_profile(stored) and not _sum_in_doubt(stored):
                groups.setdefault((stored["model"], stored["options"]), []).append(stored)
        settled = sum(_read_together(profiles, fields, cause) for fields in groups.values())
        waiting.mark_reread(ledger, numbers, cause)
    return len(numbers), settled


def _depends_on_profile(stored: StoredField) -> bool:
    return bool(stored.options["adaptation"]) and len(stored.evidence.features) > 0 and not stored.names_writer


def _in_a_sum(stored: StoredField) -> bool:
    return bool(stored.field.sum_of) or any(stored["name"] in other.sum_of for other in stored.form.fields)


def _sum_in_doubt(stored: StoredField) -> bool:
    """A sum that held when the page was read may not hold once a value on it has changed."""
    return _in_a_sum(stored) and stored.page_has_changed()


def _read_together(profiles: Profiles, fields: list[StoredField], cause: int) -> int:
    """Sends fields that share a model and settings through the field stage again. Counts those settled."""
    first = fields[0]
    engine = profiles.engine(first).for_forms([Form(None, [replace(stored.field, sum_of=())]) for stored in fields])
    pages = [_as_page(stored, form) for form, stored in enumerate(fields)]
    with profiles.updater(first) as updater:
        profile = updater.without(fields)  # or each old guess would vouch for itself
        batch = BatchJob(pages, {first["writer"]: profile}, profiles.floors.under(first["model"]), together=True)
        read = advance(engine, batch).pages
        return sum(_keep(updater, stored, page, cause) for stored, page in zip(fields, read, strict=True))


def _as_page(stored: StoredField, form: int) -> PageJob:
    """The field as a page of its own, after the stateless stages. Only fields without a flaw are reread."""
    nothing, box = np.zeros((0, 0), np.uint8), stored.result.box
    observation = PageFeatures(form, [Region(box, nothing, nothing, box)], nothing, stored.evidence)
    return PageJob(PageResult(stored["id"], "", 1, "ok", writer=stored["writer"]), observation=observation)


def _keep(updater: ProfileUpdater, stored: StoredField, page: PageJob, cause: int) -> bool:
    """Records a reading that says something new. Returns whether it takes the field out of review."""
    if page.soft_labels is None:  # the stage failed
        return False
    result = page.result.fields[stored["name"]]
    if result.reason == HELD_BACK:  # no reason is stored, so that a later reread may still settle it
        result = replace(result, reason=None, audit=False)
    same = result.value == str(stored.value).replace(" ", "")  # spaces come from a comb's empty cells
    if result.reason or (result.status == "review" if same else not _may_become(stored, str(result.value))):
        return False
    stored.change(
        AUTHOR, columns_of(replace(result, value=stored.value) if same else result), updater.held(stored), cause
    )
    updater.replace_labels(stored, page.soft_labels)
    return result.status != "review"


def _may_become(stored: StoredField, value: str) -> bool:
    """Whether the new value surely keeps the rules that only the whole page can check, as the old one did."""
    field, old = stored.field, str(stored.value)
    other_cells = field.cells and (len(value) != len(old) or " " in old)
    return not (_in_a_sum(stored) or other_cells)
