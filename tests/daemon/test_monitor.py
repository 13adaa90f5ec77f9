"""The monitor's figures, and acceptance that tightens when audits go badly."""

from dataclasses import replace

import numpy as np
import pytest
from daemon.rig import page
from hypothesis import given
from hypothesis import strategies as st
from support import crop, hand, lines, run

import samehand
from samehand.pipeline.learning.audits import floor_for
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.monitor import Monitor
from samehand.pipeline.monitor.error_rate import Count, Strata, error_rate
from samehand.pipeline.store import writers
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.statistics import learning_curve, throughput


def fresh_lines(ledger):
    monitor = Monitor()
    monitor.catch_up(ledger)
    return monitor.lines()


def test_audits_stand_for_all_the_accepted_fields():
    rate, low, high = error_rate(Strata(Count(100, 100, 30), Count(900, 90, 1), Count(90, 90, 1)))
    assert rate == pytest.approx((30 + 10) / 1000) and low < rate < high


def test_corrections_alone_give_no_error_rate():
    assert error_rate(Strata(Count(100, 30, 30), Count(900, 5, 5), Count(18, 0, 0))) is None
    assert error_rate(Strata(Count(100, 100, 30), Count(900, 6, 6), Count(18, 1, 1))) is None


def test_with_every_field_checked_the_rate_is_the_plain_share():
    assert error_rate(Strata(Count(10, 10, 3), Count(90, 90, 1)))[0] == pytest.approx(0.04)


@st.composite
def counts(draw):
    errors, right, unchecked = (draw(st.integers(0, 30)) for _ in range(3))
    return Count(errors + right + unchecked, errors + right, errors, unchecked * draw(st.floats(0, 1)))


@given(counts(), counts(), counts())
def test_the_rate_lies_in_its_interval_and_never_denies_a_known_error(rejected, audited, others):
    accepted = Count(*(a + b for a, b in zip(vars(audited).values(), vars(others).values(), strict=True)))
    if found := error_rate(Strata(rejected, accepted, audited)):
        rate, low, high = found
        assert 0 <= low <= rate <= high + 1e-12 <= 1 + 1e-12
        assert rate >= (rejected.errors + accepted.errors) / (rejected.fields + accepted.fields) - 1e-12


def test_the_interval_covers_the_true_rate_about_95_times_in_100():
    rng, true, covered = np.random.default_rng(0), 0.15 * 0.3 + 0.85 * 0.03, []
    for _ in range(1000):
        rejected = rng.binomial(2000, 0.15)
        audits = rng.binomial(2000 - rejected, 0.1)
        audited = Count(audits, audits, rng.binomial(audits, 0.03))
        strata = Strata(
            Count(rejected, rejected, rng.binomial(rejected, 0.3)), replace(audited, fields=2000 - rejected), audited
        )
        _, low, high = error_rate(strata)
        covered.append(low <= true <= high)
    assert 0.93 < np.mean(covered) < 0.975


def test_a_monitor_that_follows_agrees_with_one_that_attaches_late(tmp_path):
    follower = Monitor()
    first = samehand.read(*map(page, range(6)), writer="ann", state=tmp_path)
    with Ledger(tmp_path) as ledger:
        follower.catch_up(ledger)
        read = [result.fields["text"].value for result in first]
        wrong = ("1" if read[0][0] == "9" else "9") + read[0][1:]
        for number, value in enumerate([wrong, *read[1:]], 1):
            Corrector(ledger).verify(number, value, "correct")
        samehand.read(page(7), page(8), writer="bob\x1b[2J", state=tmp_path)
        follower.catch_up(ledger)
        ann, bob = follower.lines()
        assert [ann, bob] == fresh_lines(ledger) == lines(run("monitor", "--state", tmp_path, "--json"))
        assert [ann[key] for key in ("pages", "fields", "verified", "errors")] == [6, 6, 6, 1]
        assert ann["error_rate"] == pytest.approx(1 / 6, abs=1e-5) and bob["error_rate"] is None
        assert ann["confusions"] == [{"read": read[0][0], "true": wrong[0], "count": 1}]
        assert learning_curve(ledger, "ann")[-1]["fields_seen"] == 6
        assert sum(step["pages"] for step in throughput(ledger)) == 8
        table = run("monitor", "--state", tmp_path).stdout
        assert b"ann" in table and b"no daemon is running" in table and b"\x1b" not in table
        writers.forget(ledger, "ann")
        follower.catch_up(ledger)
        assert follower.lines() == [bob]


def test_the_drift_alert_fires_when_another_hand_takes_over(tmp_path):
    rng = np.random.default_rng(0)
    with samehand.Reader(writer="w", state=tmp_path) as reader:
        alerts = []
        for writer, fields in ((hand(1), 40), (hand(2, 0.55), 20)):
            list(reader.read(*(crop(f"{rng.integers(10**5):05}", seed, writer) for seed in range(fields))))
            alerts.append(fresh_lines(reader.recorder.ledger)[0]["drift_alerts"])
    assert alerts[0] == 0 and alerts[1] > 0


def test_the_floor_moves_only_for_errors_beyond_chance():
    right = [(0.999, False)] * 400
    assert floor_for([(0.9, True)] * 3 + right, 0.005) == 0
    assert 0.95 < floor_for([(0.9, True)] * 5 + [(0.95, True)] * 5 + right, 0.005) < 0.999


def test_bad_audits_tighten_acceptance_alike_with_and_without_workers(tmp_path):
    options, later = {"audit": 1, "max_error": 0.05}, []
    for name, workers in (("serial", {}), ("workers", {"jobs": 1})):
        first = samehand.read(*map(page, range(8)), state=tmp_path / name, **options)
        assert sum(result.fields["text"].audit for result in first) > 2
        with Ledger(tmp_path / name) as ledger:
            for number in range(1, 9):
                Corrector(ledger).verify(number, "1", "correct")
        again = (np.pad(page(number), ((0, 1), (0, 0)), "edge") for number in range(8))
        later.append(samehand.read(*again, state=tmp_path / name, **options, **workers))
    held = [field for result in later[0] for field in result.fields.values() if "audits" in (field.reason or "")]
    assert later[0] == later[1] and held and all(field.status == "review" and field.audit for field in held)
