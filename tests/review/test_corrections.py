import csv
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from review.ledgers import (
    STRICT,
    assert_profiles_hold_just_their_labels,
    field,
    lenient,
    profile_stats,
    set_option,
    sql,
    truths,
)
from support import lines, run

import samehand
from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake.truth import COLUMNS, load_truth
from samehand.pipeline.learning import rereading
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.learning.undo import undo
from samehand.pipeline.store import writers
from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.ledger import Ledger

GRID = 3  # the first page's first field of digits


def truth_file(folder, *rows):
    with (folder / "truth.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([COLUMNS, *rows])
    return folder / "truth.csv"


def correct(state, *rows):
    with Ledger(state) as ledger:
        return Corrector(ledger).apply(load_truth(truth_file(state.parent, *rows)))


def verify(state, number, text):
    """As the review page does it. Returns the change, and how many fields its rereading settled."""
    with Ledger(state) as ledger:
        corrector = Corrector(ledger)
        done = corrector.verify(number, text, "review")
        return done.change, corrector.reread_after([done])


def take_back(state, change):
    with Ledger(state) as ledger:
        undo(Corrector(ledger).profiles, change)


def other_digits(text):
    return "".join(str(int(digit) % 9 + 1) for digit in text)


def test_the_command_records_rereads_and_can_be_run_again(state, survey, tmp_path):
    lenient(state)
    [(page_id,)] = sql(state, "SELECT id FROM pages WHERE number = 2")
    truth = truth_file(tmp_path, ("w1/0001.png", 1, "site", field(state, 1)[0].lower()), (page_id, "", "grid", "9" * 9))
    said = run("correct", "--state", state, truth).stdout.decode()
    assert "1 confirmed, 1 corrected, 0 already verified" in said
    [(settled,)] = sql(state, "SELECT count(*) FROM fields WHERE status = 'accepted'")
    assert settled > rereading.BATCH and f"{settled} more left review" in said

    before = sql(state, "SELECT * FROM changes"), sql(state, "SELECT * FROM profiles")
    assert run("correct", "--state", state, truth).stdout == b"0 confirmed, 0 corrected, 2 already verified\n"
    assert (sql(state, "SELECT * FROM changes"), sql(state, "SELECT * FROM profiles")) == before

    again = ("--form", survey.form, "--writer-from", "folder", "--state", state, survey.scans / "w1/0002.png")
    [page] = lines(run("read", *again))
    assert (page["fields"]["grid"]["value"], page["fields"]["grid"]["status"]) == ("9" * 9, "verified")
    assert page["revision"] > 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("0001.png", 1, "grid", "12"), "0001.png is ambiguous"),
        (("w3/0001.png", 1, "grid", "12"), "no page that was read matches"),
        (("w2/0001.png", 1, "gird", "12"), "has no field gird"),
        (("w2/0001.png", 1, "grid", "1z"), "1z"),
        (("scans/w1/0001.png", 1, "grid", "87654321"), "line 2 gives this field another value"),
    ],
)
def test_one_wrong_row_records_nothing(state, row, message):
    before = sql(state, "SELECT * FROM fields"), sql(state, "SELECT * FROM profiles")
    with pytest.raises(UsageError, match=f"line 3: .*{message}"):
        correct(state, ("w1/0001.png", 1, "grid", "12345678"), row)
    assert (sql(state, "SELECT * FROM fields"), sql(state, "SELECT * FROM profiles")) == before


def test_a_value_that_lost_its_zeros_is_questioned(state):
    sql(state, "UPDATE fields SET value = '\"00123\"' WHERE number = ?", GRID)
    with pytest.raises(UsageError, match="00123"):
        correct(state, ("w1/0001.png", 1, "grid", "123"))


def test_a_verified_value_replaces_exactly_what_the_guess_taught(state, survey):
    wrong, before = other_digits(truths(survey)[GRID]), profile_stats(state)
    verify(state, GRID, wrong)
    with Ledger(state) as ledger:
        stored = StoredField(ledger, GRID)
        classes = ledger.model(stored["model"]).classes
    assert "".join(classes[label] for label in stored.soft_labels.classes) == wrong
    assert (stored.soft_labels.weights == 1).all()
    assert not np.allclose(profile_stats(state)["w1"], before["w1"], atol=0.1)
    assert np.array_equal(profile_stats(state)["w2"], before["w2"])
    assert_profiles_hold_just_their_labels(state)


def test_a_correction_rereads_one_batch_of_its_own_writer(state, survey):
    lenient(state)
    change, settled = verify(state, GRID, truths(survey)[GRID])
    assert rereading.BATCH / 2 < settled <= rereading.BATCH
    accepted = sql(state, "SELECT number FROM fields WHERE status = 'accepted' AND first_status = 'review'")
    assert len(accepted) == settled and max(accepted) <= (36,)
    recorded = sql(state, "SELECT field FROM changes WHERE cause = ? AND new_status = 'accepted'", change)
    assert sorted(recorded) == accepted
    assert sql(state, "SELECT count(*) FROM waiting") == [(72 - 1 - settled,)]
    assert_profiles_hold_just_their_labels(state)


def test_successive_corrections_reach_the_whole_queue(state, survey):
    for number in (1, 2, 3):
        verify(state, number, truths(survey)[number])
    assert sql(state, "SELECT count(*) FROM waiting WHERE writer = 'w1' AND reread = 0") == [(0,)]


@pytest.mark.parametrize(
    "arrange",
    [
        lambda state: set_option(state, "max_error", STRICT),
        lambda state: set_option(state, "adaptation", None),
        lambda state: sql(state, "UPDATE fields SET reason = 'something is crossed out'"),
        lambda state: sql(state, "UPDATE waiting SET holder = 'another', held_until = 1e12"),
    ],
    ids=["the page's own max_error", "read without adaptation", "held for a reason", "on another's screen"],
)
def test_what_a_reread_may_not_accept(state, survey, arrange):
    lenient(state)
    arrange(state)
    assert verify(state, GRID, truths(survey)[GRID])[1] == 0
    assert sql(state, "SELECT count(*) FROM fields WHERE status = 'review'") == [(71,)]


def test_a_fields_old_guess_has_no_say_in_its_rereading(state, survey, tmp_path):
    lenient(state)
    misled = shutil.copytree(state, tmp_path / "misled")
    with Ledger(misled) as ledger, ledger.transaction():
        profiles, stored = Corrector(ledger).profiles, StoredField(ledger, GRID + 1)
        with profiles.updater(stored) as updater:
            updater.replace_labels(stored, profiles.verified_labels(stored, other_digits(truths(survey)[GRID + 1])))
    assert not np.allclose(profile_stats(state)["w1"], profile_stats(misled)["w1"], atol=0.1)
    for folder in (state, misled):
        verify(folder, GRID, truths(survey)[GRID])
    assert field(state, GRID + 1)[1] == "accepted"
    np.testing.assert_allclose(profile_stats(state)["w1"], profile_stats(misled)["w1"], atol=2e-3)


def test_a_reread_accepts_nothing_that_audits_no_longer_allow(state, survey):
    lenient(state)
    failed = "audit = 1, first_status = 'accepted', first_confidence = 1, status = 'verified', value = '\"\"'"
    sql(state, f"UPDATE fields SET {failed} WHERE number > 36")
    assert verify(state, GRID, truths(survey)[GRID])[1] == 0


@pytest.mark.parametrize("rule", ["", "cells = 6", 'sum_of = ["robins", "wrens"]'])
def test_a_reread_changes_no_value_whose_rules_need_the_whole_page(survey, tmp_path, rule):
    form, state = shutil.copytree(survey.form.parent, tmp_path / "form") / survey.form.name, tmp_path / "state"
    form.write_text(f"{form.read_text()}{rule}\n")
    samehand.read(next(iter(survey.truth)), form=form, writer="w1", state=state, max_error=STRICT)
    sql(state, "UPDATE fields SET value = '\"1\"', first_value = '\"1\"', reason = NULL WHERE number = 12")
    lenient(state)
    verify(state, GRID, field(state, GRID)[0])
    assert field(state, 12) == (("1", "review") if rule else (truths(survey)[12], "accepted"))


@pytest.mark.parametrize(("change", "status"), [(str, "accepted"), (other_digits, "review")])
def test_a_total_stays_in_review_once_one_of_its_parts_is_corrected(survey, tmp_path, change, status):
    form, state = shutil.copytree(survey.form.parent, tmp_path / "form") / survey.form.name, tmp_path / "state"
    form.write_text(form.read_text() + 'sum_of = ["grid", "wrens"]\n')
    samehand.read(next(iter(survey.truth)), form=form, writer="w1", state=state, max_error=STRICT)
    sql(state, "UPDATE fields SET reason = NULL")  # as if the sum had held
    lenient(state)
    verify(state, GRID, change(field(state, GRID)[0]))
    assert field(state, 12)[1] == status


def test_what_a_reread_accepts_is_audited_too(state, survey):
    lenient(state)
    set_option(state, "audit", 1)
    assert verify(state, GRID, truths(survey)[GRID])[1] > 0
    assert sql(state, "SELECT count(*) FROM waiting") == [(71,)]


def test_undo_restores_the_field_its_rereads_and_the_profile(state, survey):
    lenient(state)
    fields, before = sql(state, "SELECT * FROM fields"), profile_stats(state)
    change, settled = verify(state, GRID, other_digits(truths(survey)[GRID]))
    take_back(state, change)
    assert settled and sql(state, "SELECT * FROM fields") == fields
    np.testing.assert_allclose(profile_stats(state)["w1"], before["w1"], atol=2e-3)
    assert sql(state, "SELECT author FROM changes WHERE field = ?", GRID) == [("review",), ("undo",)]
    with pytest.raises(UsageError, match="cannot be undone"):
        take_back(state, change)


def test_undo_never_overwrites_later_work(state, survey):
    lenient(state)
    first, _ = verify(state, GRID, "1")
    second, _ = verify(state, GRID, "2")
    verify(state, GRID + 1, "3")
    with pytest.raises(UsageError, match="cannot be undone"):
        take_back(state, first)
    take_back(state, second)
    take_back(state, first)
    assert field(state, GRID)[1] == "review" and field(state, GRID + 1) == ("3", "verified")


def test_a_verified_writer_id_gives_the_page_and_its_labels_to_that_writer(survey, tmp_path):
    state, scan = tmp_path / "state", next(iter(survey.truth))
    [page] = samehand.read(scan, form=survey.form, writer_from="field:observer", state=state, max_error=STRICT)
    assert page.writer is None and profile_stats(state) == {}
    lenient(state)
    first, settled = verify(state, 2, "ada")
    assert (
        settled
        and sql(state, "SELECT writer FROM pages") == [("ADA",)]
        and profile_stats(state)["ADA"][:, 0].sum() > 20
    )
    second, _ = verify(state, 2, "eve")
    assert profile_stats(state)["ADA"][:, 0].sum() < 0.01 < 20 < profile_stats(state)["EVE"][:, 0].sum()
    assert_profiles_hold_just_their_labels(state)
    for change in (second, first):
        take_back(state, change)
    assert sql(state, "SELECT DISTINCT writer FROM pages UNION SELECT writer FROM waiting") == [(None,)]
    assert_profiles_hold_just_their_labels(state)


def test_the_pages_of_one_form_get_their_writer_together(survey, tmp_path):
    state, scans = tmp_path / "state", list(survey.truth)[:3]
    samehand.read(*scans, form=survey.form, writer_from="field:observer", state=state, max_error=STRICT)
    sql(state, "UPDATE pages SET copy = 'one' WHERE number < 3")
    verify(state, 2, "ada")
    assert sql(state, "SELECT writer, revision > 1 FROM pages") == [("ADA", 1), ("ADA", 1), (None, 0)]
    assert_profiles_hold_just_their_labels(state)


@settings(max_examples=6)
@given(
    st.lists(
        st.tuples(st.sampled_from(["right", "wrong", "undo", "undo", "reset"]), st.integers(3, 12)),
        min_size=4,
        max_size=9,
    )
)
def test_profiles_stay_true_through_any_history(waiting, survey, tmp_path_factory, steps):
    state, changes = shutil.copytree(waiting, tmp_path_factory.mktemp("history") / "state"), []
    lenient(state)
    with Ledger(state) as ledger:
        corrector = Corrector(ledger)
        for step, number in steps:
            if step == "reset":
                writers.reset(ledger, "w1")
            elif step != "undo":
                true = truths(survey)[number]
                done = corrector.verify(number, true if step == "right" else other_digits(true), "review")
                corrector.reread_after([done])
                changes += [done.change] if done.change else []
            elif changes:
                undo(corrector.profiles, changes.pop())
    assert_profiles_hold_just_their_labels(state)
