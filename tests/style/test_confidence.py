"""What may make a reading sure, and what may not."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import crop, hand

import samehand
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.model_file import BUNDLED, load_model
from samehand.stages.field.confidence import CharacterSignals, signals
from samehand.stages.field.types import TYPES

NUMERIC = np.ones(1, bool)
CALIBRATIONS = {name: load_model(name).calibration for name in BUNDLED}


def confidence(calibration, chance, by_ink, character):
    return calibration.confidence(np.array([signals(chance, by_ink, [character] * 5)]), NUMERIC)[0]


@pytest.mark.parametrize("name", BUNDLED)
def test_a_lead_that_only_guesses_give_is_not_accepted_but_one_from_a_rule_is(name):
    calibration, tossed = CALIBRATIONS[name], CharacterSignals(0, -0.6, 0, 50)
    needed = calibration.threshold(0.005, TYPES["digits"])
    assert confidence(calibration, 1 - 1e-5, 1 - 1e-5, tossed) < needed < confidence(calibration, 1 - 1e-5, 0.5, tossed)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(BUNDLED), st.floats(0.01, 0.99999), st.tuples(*[st.floats(0, 8)] * 4), st.integers(0, 3))
def test_better_evidence_never_lowers_confidence(name, chance, values, which):
    better = list(values)
    better[which] = (
        values[which] + 1 if CharacterSignals._fields[which] in ("unaided", "rival_seen") else values[which] / 2
    )
    before, after = (confidence(CALIBRATIONS[name], chance, chance, CharacterSignals(*one)) for one in (values, better))
    assert after >= before - 1e-12


def test_a_model_calibrated_on_fewer_signals_uses_those():
    older = replace(CALIBRATIONS["default"], weights=np.array([[1.0, 0, 0, 0, 0, 0, 0, 0]] * 2))
    assert confidence(older, 0.8, 0.8, CharacterSignals(9, 0, 0, 0)) == pytest.approx(0.8)


def test_verifying_a_writers_fields_makes_later_ones_surer_than_guessing_them_did(tmp_path):
    rng, odd = np.random.default_rng(0), hand(11, 0.9)
    texts = ["".join(rng.permutation(list("0123456789"))) for _ in range(8)]
    images, risks = [crop(text, n, odd, gap=0.5) for n, text in enumerate(texts)], []
    for verified in (False, True):
        options = {"model": "chaincode", "writer": "w", "state": tmp_path / str(verified)}
        samehand.read(*images[:5], **options)
        with Ledger(options["state"]) as ledger:
            for number, text in enumerate(texts[:5] if verified else [], 1):
                Corrector(ledger).verify(number, text, "test")
        risks.append(sum(1 - page.fields["text"].confidence for page in samehand.read(*images[5:], **options)))
    assert risks[1] < risks[0] / 2
