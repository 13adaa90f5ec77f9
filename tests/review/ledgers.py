"""Looks into a state folder, and arranges it, so that no test depends on how sure the model is."""

import json

import numpy as np

from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.ledger import Ledger

STRICT = 1e-12  # a max_error under which every field goes to review


def sql(state, query, *values):
    with Ledger(state) as ledger:
        return [tuple(row) for row in ledger.db.execute(query, values)]


def set_option(state, name, value):
    """Makes it seem that the pages were read with another setting."""
    sql(state, "UPDATE pages SET options = json_set(options, ?, json(?))", f"$.{name}", json.dumps(value))


def lenient(state):
    """Lets a reread accept whatever is likelier right than wrong."""
    set_option(state, "max_error", 0.5)


def field(state, number):
    """A field's value and status."""
    [(value, status)] = sql(state, "SELECT value, status FROM fields WHERE number = ?", number)
    return json.loads(value), status


def truths(survey):
    """The true values by field number, for a state folder that has read the whole survey once."""
    return dict(enumerate((value for page in survey.truth.values() for value in page.values()), 1))


def profile_stats(state):
    """Each writer's counts, verified counts and sums, as one array."""
    with Ledger(state) as ledger:
        keys = ledger.db.execute("SELECT writer, model FROM profiles").fetchall()
        return {writer: _flat(ledger.profile(writer, model).stats) for writer, model in keys}


def _flat(stats):
    return np.column_stack([stats.counts, 0 * stats.counts if stats.verified is None else stats.verified, stats.sums])


def assert_profiles_hold_just_their_labels(state):
    """Works each profile out afresh from its writer's fields, and compares."""
    with Ledger(state) as ledger:
        expected = {}
        for (number,) in ledger.db.execute("SELECT field FROM inks WHERE taught_at IS NOT NULL").fetchall():
            stored = StoredField(ledger, number)
            style, soft_labels = ledger.model(stored["model"]).style, stored.soft_labels
            left = 0.5 ** (ledger.profile(stored["writer"], stored["model"]).age - stored["taught_at"])
            shapes = style.whitened(stored.evidence.features[soft_labels.rows], soft_labels.classes)
            total = expected.setdefault(stored["writer"], np.zeros((len(style.own), 2 + style.own.shape[1])))
            taught = np.insert(shapes, [0, 0], [1, stored["status"] == "verified"], axis=1)
            np.add.at(total, soft_labels.classes, left * soft_labels.weights[:, None] * taught)
    for writer, stats in profile_stats(state).items():
        np.testing.assert_allclose(stats, expected.get(writer, 0), atol=2e-3)
