"""What verified words teach about their writer, and about their field."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from review.ledgers import field, set_option, sql
from support import lines, run, save
from words.writing import printed, scribe, written

import samehand
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.learning.undo import undo
from samehand.pipeline.store import erasure, writers
from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.model_file import load_model, save_model
from samehand.stages.adaptation.output_layer import with_steps

TAUGHT = [
    "garden",
    "market street",
    "church lane",
    "north harbour",
    "river park",
    "great barton",
    "orchard",
    "upper farm",
]
UNSEEN = ["brother", "marble arch", "carpenter", "rather", "the barrel", "afternoon", "strand", "charter"]


def odd_hand():
    """Writes each r in the shape that others give to a w."""
    writer = scribe(1)
    writer.pen.shapes = writer.pen.shapes | {"r": writer.pen.shapes["w"][:1]}
    return writer


def read(state, pictures, writer=None, **settings):
    pages = samehand.read(*pictures, type="text", state=state, writer=writer, **settings)
    return [page.fields["text"] for page in pages]


def verify(state, values):
    """Gives fields their values, by number. Returns the last change, and how many fields the rereads settled."""
    with Ledger(state) as ledger:
        corrector = Corrector(ledger)
        done = [corrector.verify(number, value, "review") for number, value in values.items()]
        return done[-1].change, corrector.reread_after(done)


def correction(state):
    """The whole output layer's correction for the writer w."""
    with Ledger(state) as ledger:
        return _dense(ledger.profile("w", ledger.one("SELECT model FROM profiles")).words)


def _dense(words):
    dense = np.zeros((256, 128))
    dense[words.classes] = words.weights
    return dense


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A state folder in which some of the odd hand's fields are verified."""
    state, hand = tmp_path_factory.mktemp("words") / "state", odd_hand()
    read(state, [written(text, hand) for text in TAUGHT], "w")
    verify(state, dict(enumerate(TAUGHT, 1)))
    return state


@pytest.fixture
def state(taught, tmp_path):
    return shutil.copytree(taught, tmp_path / "state")


def misread(state, writer, **settings):
    """How many of the odd hand's r's in new words are missed."""
    hand = odd_hand()
    fields = read(state, [written(text, hand) for text in UNSEEN], writer, **settings)
    return sum(max(text.count("r") - one.value.count("r"), 0) for one, text in zip(fields, UNSEEN, strict=True))


def test_verified_words_teach_the_writers_shapes_and_nobody_elses(state):
    stranger, unadapted = misread(state, "other"), misread(None, "w", adapt=False)
    assert misread(state, "w") <= min(stranger, unadapted) / 3 and min(stranger, unadapted) >= 3


def test_no_adapt_uses_nothing_that_was_learned(state):
    pictures = [written(text, odd_hand()) for text in UNSEEN]
    learned, fresh = (read(folder, pictures, "w", adapt=False) for folder in (state, None))
    assert [(one.value, one.confidence) for one in learned] == [(one.value, one.confidence) for one in fresh]


def test_the_writers_words_carry_over_to_another_model(state, tmp_path):
    save_model(replace(load_model("default"), name="next"), tmp_path / "next.model")
    assert misread(state, "w", model=tmp_path / "next.model") <= misread(None, "w", adapt=False) / 3


def test_reset_forgets_the_writers_words(state):
    assert lines(run("writers", "list", "--state", state))[0]["characters"] > 60
    run("writers", "reset", "--state", state, "w")
    assert misread(state, "w") >= 3


def test_a_profile_is_the_sum_of_its_fields_steps_and_undo_restores_it(state):
    read(state, [written(text, odd_hand()) for text in UNSEEN], "w")
    before, number = correction(state), len(TAUGHT) + 1
    change, _ = verify(state, {number: "bwothew"})
    assert np.abs(correction(state) - before).max() > 0.01
    with Ledger(state) as ledger:
        undo(Corrector(ledger).profiles, change)
        profile = ledger.profile("w", ledger.one("SELECT model FROM profiles"))
        fields = [StoredField(ledger, one) for one in ledger.column("SELECT field FROM inks")]
        steps = tuple(step for one in fields for step in profile.faded(one.soft_labels, one["taught_at"]).steps)
    np.testing.assert_allclose(correction(state), before, atol=1e-4)
    np.testing.assert_allclose(_dense(with_steps(None, steps)), before, atol=1e-4)
    assert sql(state, "SELECT count(*) FROM verified_values") == [(len(TAUGHT),)]


def test_a_second_pass_lets_the_first_field_gain_from_the_rest():
    pictures = [written(text, scribe(5, 0.5)) for text in TAUGHT]
    alone, streamed, twice = (read(None, pictures, "w", **how) for how in ({"adapt": False}, {}, {"two_pass": True}))
    assert streamed[0].confidence == alone[0].confidence != twice[0].confidence


def smudged(text, seed):
    """Print that is legible, but not surely so."""
    noise = np.random.default_rng(seed).normal(0, 20, printed(text, 13).shape)
    return (0.6 * printed(text, 13) + 70 + noise).clip(0, 255).astype(np.uint8)


def test_a_verified_value_settles_its_like_for_every_writer_at_once(tmp_path):
    state, name = tmp_path / "state", "Kirkbride Halt"
    fields = [read(state, [written(name, scribe(seed))], f"w{seed}", max_error=1e-9)[0] for seed in range(16)]
    set_option(state, "max_error", 0.02)
    before = sum(one.value == name and one.confidence > 0.96 for one in fields[4:])
    _, settled = verify(state, dict.fromkeys(range(1, 5), name))
    after = [field(state, number) for number in range(5, 17)]
    assert settled == after.count((name, "accepted")) >= before + 3


def test_a_new_value_one_letter_from_a_known_one_is_not_taken_for_it(tmp_path):
    state, pairs = tmp_path / "state", {"Meier": "Maier", "Hannah": "Hanna", "Marion": "Marian", "Jonas": "Jonus"}
    known = list(pairs) * 10
    read(state, [printed(text, 20 + size) for size, text in enumerate(known)])
    verify(state, dict(enumerate(known, 1)))
    new = [(text, picture) for text in pairs.values() for picture in (printed(text), written(text), smudged(text, 0))]
    fields = read(state, [picture for _, picture in new])
    assert [
        text for one, (text, _) in zip(fields, new, strict=True) if one.status != "review" and one.value != text
    ] == []
    assert [one.value for one in fields[::3]] == list(pairs.values())


@pytest.mark.parametrize(
    "erase", [lambda ledger: writers.forget(ledger, "w"), lambda ledger: erasure.purge(ledger, np.inf)]
)
def test_erasing_values_unlearns_them(state, erase):
    def confidence(folder):
        return read(folder, [smudged("great barton", 0)], "new")[0].confidence

    informed = confidence(shutil.copytree(state, state.with_name("copy")))
    with Ledger(state) as ledger:
        erase(ledger)
    assert b"barton" not in (state / "ledger.sqlite").read_bytes()
    assert informed > confidence(state) == confidence(None)


def test_a_site_trains_its_own_network_and_is_told_whether_it_is_better(tmp_path):
    pytest.importorskip("torch")
    rng, words = np.random.default_rng(0), " ".join(TAUGHT).split()
    texts, hand = [" ".join(rng.choice(words, 2)) for _ in range(80)], odd_hand()
    read(tmp_path / "state", [written(text, hand) for text in texts], adapt=False)
    verify(tmp_path / "state", dict(enumerate(texts, 1)))
    report = run("train", "state", "--from", "default", "--out", "site.model", cwd=tmp_path).stdout.decode()
    assert "the new model is better" in report
    site = tmp_path / "site.model"
    assert misread(None, None, model=site, adapt=False) <= misread(None, None, adapt=False) / 2
    (page,) = lines(run("read", "--model", site, save(tmp_path / "zip.png", printed("02139"))))
    assert page["fields"]["text"]["value"] == "02139"


@pytest.mark.parametrize(("base", "cause"), [("default", "needs 50"), ("chaincode", "no word network")])
def test_training_says_what_it_lacks(taught, tmp_path, base, cause):
    pytest.importorskip("torch")
    done = run("train", taught, "--from", base, "--out", tmp_path / "site.model", status=2)
    assert cause in done.stderr.decode() and not (tmp_path / "site.model").exists()
