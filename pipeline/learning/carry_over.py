"""Teaches a writer's profile what was known while other models were in use.

A profile means nothing under another model, but a field's ink does: it is described again. Verified fields
are carried to any model, and accepted ones to another version of the model that accepted them.
"""

from dataclasses import replace

import numpy as np

from samehand.pipeline.results import PageResult
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import PageJob
from samehand.pipeline.run.stages import advance
from samehand.pipeline.store import changes
from samehand.pipeline.store.carried import Carried
from samehand.pipeline.store.fields import StoredField, ink_of
from samehand.pipeline.store.ledger import Ledger
from samehand.stages.adaptation.profiles import Profile
from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES
from samehand.stages.form import Form
from samehand.stages.records import NO_LABELS, PageFeatures, SoftLabels

LATEST = 300  # fields; older ones would have faded from the profile anyway


class CarryOver:
    """The ledger records what each such field taught, so that a later change can take it out."""

    def __init__(self, ledger: Ledger, engine: Engine) -> None:
        self.ledger, self.engine, self.adapt = ledger, engine, engine.recogniser.adapt
        self.checked: dict[str, tuple[int, int, int]] = {}  # each writer's `_marks` when last brought up to date

    def profile(self, writer: str) -> Profile | None:
        """The writer's profile under the engine's model, brought up to date."""
        carried = Carried(self.ledger, writer, self.engine.model.version)
        if carried.has_other_profiles():
            marks, last = self._marks(carried), self.checked.get(writer)
            if last is None or last[1:] != marks[1:] or carried.changed_since(last[0]):
                with self.ledger.transaction():
                    self._update(carried)
                    marks = self._marks(carried)
            self.checked[writer] = marks
        return self.ledger.profile(writer, carried.model)

    def _marks(self, carried: Carried) -> tuple[int, int, int]:
        """These spare most pages a search through all of their writer's past."""
        return changes.latest(self.ledger), self.ledger.epoch(), carried.count()

    def _update(self, carried: Carried) -> None:
        wanted, held = carried.wanted(self.engine.model.name, LATEST), carried.held()
        if wanted == held:
            return
        profile = self.ledger.profile(carried.writer, carried.model) or self.adapt.blank
        for number, _ in sorted(held - wanted):
            profile = self.adapt.correct(profile, *carried.pop(number), NO_LABELS)
        for number, value in sorted(wanted - held):
            features, labels = self._labelled(StoredField(self.ledger, number), profile)
            carried.add(number, value, features, labels, profile.age)
            profile = self.adapt.correct(profile, features, NO_LABELS, None, labels)
        self.ledger.save_profile(carried.writer, carried.model, profile)

    def _labelled(self, stored: StoredField, profile: Profile) -> tuple[Array, SoftLabels]:
        """The features of the field's characters under this model, and their labels. None, if they do not align."""
        page = self._observed(stored) if TYPES[stored.field.type].written else None
        if page is None:
            return self.engine.model.style.centre[:0], NO_LABELS
        verified = stored["status"] == "verified"
        words = page.words[0] if verified else None
        labels = self.engine.recogniser.verified_labels(page.evidence, words, stored.field, stored.value, profile)
        renumbered = replace(labels, rows=np.arange(len(labels.rows)), verified=verified)
        return page.evidence.features[labels.rows], renumbered

    def _observed(self, stored: StoredField) -> PageFeatures | None:
        """The field's stored ink, after the stateless stages."""
        region = ink_of(self.ledger, stored.number).region()
        job = PageJob(PageResult(stored["id"], "", 1, "ok"), "segmentation", regions=[region])
        return advance(self.engine.for_forms([Form(None, [stored.field])]), job).observation
