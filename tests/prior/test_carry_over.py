"""A change of model keeps what people verified. A new version of the same model also keeps what was accepted."""

from dataclasses import replace

import numpy as np
import pytest
from support import crop, hand

from samehand import read
from samehand.pipeline.learning.carry_over import CarryOver
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.model_file import load_model, save_model
from samehand.pipeline.store.writers import reset


@pytest.fixture
def ledger(tmp_path):
    read(*(crop(text, 0, hand(1), gap=0.5) for text in ("2525", "3434")), state=tmp_path, writer="w")
    with Ledger(tmp_path) as opened:
        yield opened


def counts(profile, model):
    found = zip(model.classes, profile.stats.counts.round(3).tolist(), strict=True)
    return {label: count for label, count in found if count}


def test_the_new_profile_follows_verifications_made_under_the_old_model(ledger):
    model = load_model("chaincode")
    carry, corrector = CarryOver(ledger, Engine(Settings(), model, [])), Corrector(ledger)
    assert carry.profile("w") is None
    corrector.verify(1, "2525", "test")
    assert counts(carry.profile("w"), model) == counts(carry.profile("w"), model) == {"2": 2, "5": 2}
    corrector.verify(1, "2526", "test")
    corrector.verify(2, "3434", "test")
    assert counts(carry.profile("w"), model) == {"2": 2, "3": 2, "4": 2, "5": 1, "6": 1}
    reset(ledger, "w")
    assert carry.profile("w") is None and not ledger.one("SELECT count(*) FROM carried")


def test_reading_with_another_model_starts_from_the_verified_fields(ledger):
    model = load_model("chaincode")
    Corrector(ledger).verify(1, "2525", "test")
    page = read(crop("00", 0, hand(1), gap=0.5), state=ledger.folder, writer="w", model="chaincode")[0]
    learned = counts(ledger.profile("w", model.version), model)
    assert page.profile == 1 and "3" not in learned
    assert np.allclose([learned["2"], learned["5"]], 2, atol=0.05)


def test_a_new_version_of_a_model_keeps_what_the_old_one_accepted(ledger, tmp_path):
    assert ledger.one("SELECT count(*) FROM fields WHERE status = 'accepted'") == 2
    old = load_model("default")
    save_model(replace(old, head=old.head * 1.01), tmp_path / "newer.model")
    newer = load_model(str(tmp_path / "newer.model"))
    Corrector(ledger).verify(1, "2525", "test")
    profile = CarryOver(ledger, Engine(Settings(), newer, [])).profile("w")
    assert counts(profile, newer) == {"2": 2, "3": 2, "4": 2, "5": 2}
    assert [newer.classes[c] for c in np.flatnonzero(profile.stats.verified)] == ["2", "5"]
