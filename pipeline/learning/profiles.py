"""Keeps each stored profile equal to the sum of the soft labels that the writer's fields now hold."""

from collections.abc import Iterator
from contextlib import contextmanager

from samehand.pipeline.learning.audits import AuditFloors
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.settings import Settings, stored_settings
from samehand.pipeline.store import fields, pages
from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.values import VerifiedValues
from samehand.stages.adaptation.alignment import verified_labels
from samehand.stages.adaptation.profiles import Adapter, Profile
from samehand.stages.records import NO_LABELS, SoftLabels


class ProfileUpdater:
    """One writer's profile while it is being changed. A page without a writer has no profile."""

    def __init__(self, adapt: Adapter, profile: Profile | None) -> None:
        self.adapt, self.profile = adapt, profile

    def without(self, left_out: list[StoredField]) -> Profile:
        """The profile as if it had learned nothing from these fields."""
        profile = self.profile or self.adapt.blank
        for stored in left_out:
            profile = self._replaced(profile, stored, NO_LABELS)
        return profile

    def held(self, stored: StoredField) -> SoftLabels:
        """What is left of the field's labels, now that they have faded."""
        return self.profile.faded(stored.soft_labels, stored["taught_at"]) if self.profile else stored.soft_labels

    def replace_labels(self, stored: StoredField, labels: SoftLabels) -> None:
        """Puts these labels in the place of the field's earlier ones."""
        if self.profile:
            self.profile = self._replaced(self.profile, stored, labels)
        stored.set_labels(labels, self.profile.age if self.profile else None)

    def remove(self, stored: StoredField) -> None:
        """Takes the field out of the profile. It keeps its labels."""
        if self.profile:
            self.profile = self.without([stored])
        stored.set_labels(stored.soft_labels, None)

    def _replaced(self, profile: Profile, stored: StoredField, labels: SoftLabels) -> Profile:
        return self.adapt.correct(profile, stored.evidence.features, stored.soft_labels, stored["taught_at"], labels)


class Profiles:
    """Works from the ledger alone, with the model and settings that each page was read with."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.floors, self.values = ledger, AuditFloors(ledger), VerifiedValues(ledger)
        self._engines: dict[tuple[str, str], Engine] = {}

    def engine(self, stored: StoredField) -> Engine:
        """The engine that read the field, without its forms."""
        key, options = (stored["model"], stored["options"]), stored.options
        if key not in self._engines:
            settings = Settings(state=self.ledger.folder, **stored_settings(options) | {"writer_from": None})
            self._engines[key] = Engine(settings, self.ledger.model(stored["model"]), [])
        return self._engines[key]

    def verified_labels(self, stored: StoredField, value: str | bool) -> SoftLabels:
        """The field's characters with their classes, if this is its value."""
        return verified_labels(self.engine(stored).recogniser.singlet, stored.evidence, stored.field, value)

    @contextmanager
    def updater(self, stored: StoredField) -> Iterator[ProfileUpdater]:
        """The profile of the field's writer, which is saved afterwards if it changed. Use it in a transaction."""
        writer, model, adapt = stored["writer"], stored["model"], self.engine(stored).recogniser.adapt
        profile = (self.ledger.profile(writer, model) or adapt.blank) if writer else None
        updater = ProfileUpdater(adapt, profile)
        yield updater
        if updater.profile and updater.profile is not profile:
            self.ledger.save_profile(writer, model, updater.profile)

    def reassign(self, page: int, writer: str | None) -> None:
        """Gives the page to another writer, with all its labels. The pages of one filled form go together."""
        for number in pages.with_copy(self.ledger, page):
            if self.ledger.result(number).writer == writer:
                continue
            for stored in fields.on_page(self.ledger, number):
                with self.updater(stored) as updater:
                    updater.remove(stored)
            pages.set_writer(self.ledger, number, writer)
            for stored in fields.on_page(self.ledger, number):
                with self.updater(stored) as updater:
                    updater.replace_labels(stored, stored.soft_labels)
