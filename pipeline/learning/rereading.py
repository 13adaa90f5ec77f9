"""Reads waiting fields again, once a correction has taught their writer's profile or their field's values."""

from dataclasses import replace

import numpy as np
from rapidfuzz import fuzz, process

from samehand.pipeline.learning.profiles import Profiles, ProfileUpdater
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.jobs import BatchJob, PageJob
from samehand.pipeline.run.stages import advance
from samehand.pipeline.store import waiting
from samehand.pipeline.store.fields import StoredField, columns_of
from samehand.pipeline.store.ledger import Ledger
from samehand.stages.field.acceptance import HELD_BACK
from samehand.stages.field.types import TYPES
from samehand.stages.form import Form
from samehand.stages.records import PageFeatures, Region

AUTHOR = "reread"
AHEAD = 10  # of the fields reread for one correction, this many are those the reviewer would see next
BATCH = 20  # and the rest, up to this many in all, are those that have gone longest without it
FRAMES = 350  # of the word network, which are about 100 characters. Searching more would keep the reviewer waiting
COMPARED = 3000  # waiting readings that a verified value is compared with
ALIKE = 65  # the least similarity, in percent, of those that are reread first


def reread(profiles: Profiles, verified: StoredField, cause: int) -> tuple[int, int]:
    """Rereads at most BATCH fields that the `verified` one may help, and that have not been since the change `cause`.

    Returns how many it took, and how many of them no longer need review.
    """
    ledger, writer = profiles.ledger, verified["writer"]
    with ledger.transaction():
        alike, others = _in_the_same_field(ledger, verified, cause)
        ahead = waiting.next_to_reread(ledger, writer, cause, verified.number, AHEAD) if writer else []
        stale = waiting.stalest(ledger, writer, cause, BATCH) if writer else []
        taken = _affordable(ledger, list(dict.fromkeys(alike + ahead + stale + others))[:BATCH])
        groups: dict[tuple[str | int, str, str], list[StoredField]] = {}
        for stored in taken:
            if _can_learn(stored) and not _sum_in_doubt(stored):
                key = stored["writer"] or stored["page"], stored["model"], stored["options"]
                groups.setdefault(key, []).append(stored)
        settled = sum(_read_together(profiles, fields, cause) for fields in groups.values())
        waiting.mark_reread(ledger, [stored.number for stored in taken], cause)
    return len(taken), settled


def _affordable(ledger: Ledger, numbers: list[int]) -> list[StoredField]:
    """The first of these fields, up to the one whose words bring them to FRAMES."""
    taken, frames = [], 0
    for number in numbers:
        if frames < FRAMES:
            taken.append(stored := StoredField(ledger, number))
            frames += len(stored.words.frames) if stored.words else 0
    return taken


def _in_the_same_field(ledger: Ledger, verified: StoredField, cause: int) -> tuple[list[int], list[int]]:
    """Anyone's waiting fields of the same name: those whose readings are most like the value, and the first others."""
    if not (TYPES[verified.field.type].words and verified.value):
        return [], []
    readings = dict(waiting.in_field(ledger, verified.form.name, verified["name"], cause, COMPARED))
    alike = process.extract(str(verified.value), readings, scorer=fuzz.ratio, limit=AHEAD, score_cutoff=ALIKE)
    return [number for _, _, number in alike], list(readings)[:BATCH]


def _can_learn(stored: StoredField) -> bool:
    seen = stored.words is not None or len(stored.evidence.features) > 0
    return bool(stored.options["adaptation"]) and seen and not stored.names_writer


def _in_a_sum(stored: StoredField) -> bool:
    return bool(stored.field.sum_of) or any(stored["name"] in other.sum_of for other in stored.form.fields)


def _sum_in_doubt(stored: StoredField) -> bool:
    """A sum that held when the page was read may not hold once a value on it has changed."""
    return _in_a_sum(stored) and stored.page_has_changed()


def _read_together(profiles: Profiles, fields: list[StoredField], cause: int) -> int:
    """Sends fields that share a model and settings through the field stage again. Counts those settled."""
    first = fields[0]
    forms = [Form(stored.form.name, [replace(stored.field, sum_of=())]) for stored in fields]
    engine, values = profiles.engine(first).for_forms(forms), list(enumerate(map(profiles.values.of, forms)))
    pages = [_as_page(stored, form) for form, stored in enumerate(fields)]
    with profiles.updater(first) as updater:
        profile = updater.without(fields)  # or each old guess would vouch for itself
        batch = BatchJob(pages, {first["writer"]: profile}, profiles.floors.under(first["model"]), True, values)
        read = advance(engine, batch).pages
        return sum(_keep(updater, stored, page, cause) for stored, page in zip(fields, read, strict=True))


def _as_page(stored: StoredField, form: int) -> PageJob:
    """The field as a page of its own, after the stateless stages. Only fields without a flaw are reread."""
    nothing, box = np.zeros((0, 0), np.uint8), stored.result.box
    region = Region(box, nothing, nothing, box, cells=stored.words.cells if stored.words else "")
    observation = PageFeatures(form, [region], nothing, stored.evidence, [stored.words])
    return PageJob(PageResult(stored["id"], "", 1, "ok", writer=stored["writer"]), observation=observation)


def _keep(updater: ProfileUpdater, stored: StoredField, page: PageJob, cause: int) -> bool:
    """Records a reading that says something new. Returns whether it takes the field out of review."""
    if page.soft_labels is None:  # the stage failed
        return False
    result = page.result.fields[stored["name"]]
    if result.reason == HELD_BACK:  # no reason is stored, so that a later reread may still settle it
        result = replace(result, reason=None, audit=False)
    # Without the word network's frames, a reread knows nothing of a comb's empty cells, and so has no spaces.
    same = result.value == stored.value or (not stored.words and result.value == str(stored.value).replace(" ", ""))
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
    other_cells = field.cells and not (stored.words and stored.words.cells) and (len(value) != len(old) or " " in old)
    return not (_in_a_sum(stored) or other_cells)
