"""Looks after the writers in a state folder."""

from dataclasses import dataclass

import numpy as np

from samehand.pipeline.errors import UsageError
from samehand.pipeline.store import leftovers, wire
from samehand.pipeline.store.erasure import erase_pages, erase_scans, overwrite_traces
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.pictures import glyphs_from_png
from samehand.stages.adaptation.profiles import Profile
from samehand.stages.alphabet import BLOT
from samehand.stages.arrays import Array

RECENT_FIELDS = 600  # that samples are drawn from


@dataclass(frozen=True)
class WriterSummary:
    """One writer's share of the ledger."""

    writer: str
    pages: int
    fields: int
    verified: int
    characters: int  # the evidence that the newest profile holds, after fading


def summaries(ledger: Ledger, writer: str | None = None) -> list[WriterSummary]:
    """Every writer by name, or just one, who must exist."""
    rows = ledger.db.execute(
        """SELECT writer, count(DISTINCT pages.number), count(fields.number), total(fields.status = 'verified')
           FROM pages LEFT JOIN fields ON fields.page = pages.number
           WHERE writer = coalesce(?, writer) AND original IS NULL GROUP BY writer""",
        (writer,),
    )
    found = {name: (pages, fields, int(verified)) for name, pages, fields, verified in rows}
    profiles = ledger.db.execute(
        "SELECT writer, data FROM profiles WHERE writer = coalesce(?, writer) ORDER BY rowid", (writer,)
    )
    characters = {name: _characters(wire.loads(data)) for name, data in profiles}
    if writer is not None and not found and not characters:
        raise UsageError(f"there is no writer {writer} in {ledger.folder}")
    return [
        WriterSummary(name, *found.get(name, (0, 0, 0)), characters.get(name, 0)) for name in sorted(found | characters)
    ]


def _characters(profile: Profile) -> int:
    """Both readers learn from the same letters, so their counts are not added."""
    return round(max(float(profile.stats.counts.sum()), profile.words.characters if profile.words else 0))


def samples(ledger: Ledger, writer: str, most: int) -> dict[str, list[Array]]:
    """For each class, the latest glyphs that the writer's profile learned it from."""
    rows = ledger.db.execute(
        """SELECT model, lesson, glyphs FROM pages JOIN fields ON fields.page = pages.number
           JOIN inks ON inks.field = fields.number WHERE writer = ? ORDER BY pages.number DESC LIMIT ?""",
        (writer, RECENT_FIELDS),
    )
    found: dict[str, list[Array]] = {}
    for model, packed, picture in rows:
        soft_labels, glyphs, classes = wire.loads(packed), glyphs_from_png(picture), ledger.model(model).classes
        taught = np.bincount(
            soft_labels.rows, soft_labels.weights
        )  # less than 1 for an unusual shape, which still belongs here
        for row, label, weight in zip(soft_labels.rows, soft_labels.classes, soft_labels.weights, strict=True):
            if weight > max(taught[row] / 2, 0.1) and classes[label] != BLOT:
                found.setdefault(classes[label], []).append(glyphs[row])
    return {label: glyphs[:most] for label, glyphs in sorted(found.items())}


def reset(ledger: Ledger, writer: str) -> None:
    """Erases the writer's profiles, and keeps their results."""
    with ledger.transaction():
        summaries(ledger, writer)
        ledger.db.execute("DELETE FROM profiles WHERE writer = ?", (writer,))
        ledger.db.execute(
            """UPDATE inks SET taught_at = NULL WHERE field IN
               (SELECT fields.number FROM pages JOIN fields ON fields.page = pages.number WHERE writer = ?)""",
            (writer,),
        )


def forget(ledger: Ledger, writer: str) -> None:
    """Erases the writer's profiles, results, crops, scans and outbox files, and overwrites their space in the ledger.

    A file that also holds other writers' pages goes too, once they have been read. Their results stay.
    """
    with ledger.transaction():
        if not ledger.one("SELECT 1 FROM arrivals WHERE writer = ?", writer):
            summaries(ledger, writer)
        ledger.db.execute(
            "UPDATE arrivals SET forgotten = 1 WHERE number IN (SELECT arrival FROM pages WHERE writer = ?)", (writer,)
        )
        ledger.db.execute(
            "UPDATE arrivals SET forgotten = 1 WHERE follows IN (SELECT number FROM arrivals WHERE forgotten)"
        )
        erase_scans(ledger, "writer = ? OR (forgotten AND finished)", writer)
        leftovers.hide_erased(ledger)
        erase_pages(ledger, "writer = ?", writer)
        ledger.db.execute("DELETE FROM profiles WHERE writer = ?", (writer,))
    overwrite_traces(ledger)


def with_profiles(ledger: Ledger) -> list[str]:
    """The writers who have a profile, by name."""
    return ledger.column("SELECT DISTINCT writer FROM profiles ORDER BY writer")
