"""Teaches a writer's profile what was known while other models were in use.

A profile means nothing under another model, but a field's ink does: it is described again. Verified fields
are carried to any model, and accepted ones to another version of the model that accepted them.
"""

import json
import sqlite3
from dataclasses import replace

import numpy as np

from samehand.pipeline import wire
from samehand.pipeline.state.ledger import Ledger
from samehand.pipeline.state.pictures import from_png
from samehand.stages.adaptation import Profile
from samehand.stages.arrays import Array
from samehand.stages.features import features
from samehand.stages.field_types import TYPES
from samehand.stages.recogniser import Recogniser
from samehand.stages.records import NO_LESSON, Lesson, Region
from samehand.stages.segmentation.strip import region_strip

LATEST = 300  # fields; older ones would have faded from the profile anyway
# A field whose taught_at is NULL has been reset out of the writer's profiles, and stays out.
KNOWN = """
    SELECT fields.number, value FROM pages JOIN fields ON fields.page = pages.number
    JOIN inks ON inks.field = fields.number
    WHERE writer = ?1 AND model != ?2 AND taught_at IS NOT NULL
        AND (fields.status = 'verified' OR fields.status = 'accepted' AND instr(model, ?3 || '@') = 1)
    ORDER BY fields.status = 'verified' DESC, pages.number DESC LIMIT ?4"""
INK = """
    SELECT name, form_key, inside, ink, fields.status FROM fields JOIN pages ON pages.number = fields.page
    JOIN inks ON inks.field = fields.number WHERE fields.number = ?"""
# These two spare most pages a search through all of their writer's past.
MARKS = """
    SELECT (SELECT coalesce(max(number), 0) FROM changes), (SELECT number FROM epoch),
           (SELECT count(*) FROM carried WHERE writer = ? AND model = ?)"""
CHANGED = """
    SELECT 1 FROM changes CROSS JOIN fields ON fields.number = changes.field
    CROSS JOIN pages ON pages.number = fields.page WHERE changes.number > ? AND writer = ? AND model != ?"""


class CarryOver:
    """The `carried` table records what each such field taught, so that a later change can take it out."""

    def __init__(self, ledger: Ledger, recogniser: Recogniser) -> None:
        self.ledger, self.recogniser = ledger, recogniser
        self.checked: dict[str, tuple[int, int, int]] = {}  # each writer's MARKS when last brought up to date

    def profile(self, writer: str) -> Profile | None:
        """The writer's profile under the recogniser's model, brought up to date."""
        ledger, own = self.ledger, (writer, self.recogniser.model.version)
        if ledger.one("SELECT 1 FROM profiles WHERE writer = ? AND model != ?", *own):
            marks, last = ledger.db.execute(MARKS, own).fetchone(), self.checked.get(writer)
            if last is None or last[1:] != marks[1:] or ledger.one(CHANGED, last[0], *own):
                with ledger.transaction():
                    self._update(writer)
                    marks = ledger.db.execute(MARKS, own).fetchone()
            self.checked[writer] = marks[:]
        return ledger.profile(*own)

    def _update(self, writer: str) -> None:
        own = writer, self.recogniser.model.version
        wanted = set(map(tuple, self.ledger.db.execute(KNOWN, (*own, self.recogniser.model.name, LATEST))))
        held = set(
            map(tuple, self.ledger.db.execute("SELECT field, value FROM carried WHERE writer = ? AND model = ?", own))
        )
        if wanted != held:
            profile = self.ledger.profile(*own) or self.recogniser.adapt.blank
            for number, _ in sorted(held - wanted):
                profile = self._unlearn(profile, writer, number)
            for number, value in sorted(wanted - held):
                profile = self._learn(profile, writer, number, value)
            self.ledger.save_profile(*own, profile)

    def _unlearn(self, profile: Profile, writer: str, number: int) -> Profile:
        query = "DELETE FROM carried WHERE writer = ? AND model = ? AND field = ? RETURNING taught, taught_at"
        ((taught, taught_at),) = self.ledger.db.execute(query, (writer, self.recogniser.model.version, number))
        described, lesson = wire.loads(taught)
        return self.recogniser.adapt.correct(profile, described, lesson, taught_at, NO_LESSON)

    def _learn(self, profile: Profile, writer: str, number: int, value: str) -> Profile:
        described, lesson = self._lesson(self.ledger.db.execute(INK, (number,)).fetchone(), json.loads(value))
        self.ledger.insert(
            "carried",
            writer=writer,
            model=self.recogniser.model.version,
            field=number,
            value=value,
            taught=wire.dumps([described, lesson]),
            taught_at=profile.age,
        )
        return self.recogniser.adapt.correct(profile, described, NO_LESSON, None, lesson)

    def _lesson(self, stored: sqlite3.Row, value: str | bool) -> tuple[Array, Lesson]:
        """The features of the field's characters under this model, and their labels. None, if they do not align."""
        recogniser, ink = self.recogniser, from_png(stored["ink"])
        field = next(field for field in self.ledger.form(stored["form_key"]).fields if field.name == stored["name"])
        kind, box = TYPES[field.type], tuple(json.loads(stored["inside"]))
        strip = region_strip(Region(box, ink, ink, box), recogniser.segment.proposer.height) if kind.written else None
        candidates = recogniser.segment.propose([strip], [kind.numeric])
        evidence = recogniser.singlet(candidates, features(candidates, recogniser.model), [field.type])
        lesson = recogniser.verified_lesson(evidence, field, value)
        verified = stored["status"] == "verified"
        return evidence.features[lesson.rows], replace(lesson, rows=np.arange(len(lesson.rows)), verified=verified)
