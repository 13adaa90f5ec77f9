"""The contract that every adaptation method keeps, and how profiles age and are corrected."""

from dataclasses import replace

import numpy as np
import pytest
from worlds import CLASSES, DIMS, make_world

from samehand.pipeline.store import wire
from samehand.stages.adaptation.em import Word, run_em
from samehand.stages.adaptation.methods import METHODS, STARTS
from samehand.stages.adaptation.profiles import Adapter
from samehand.stages.records import SoftLabels

WORLD = make_world()
every_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def sample(seed, count, boldness=1.0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(CLASSES, size=count)
    return WORLD.write(WORLD.writer(rng, boldness), labels, rng), labels


def fit(writing, method, starts=(), known=None):
    return run_em(writing, known or Adapter(writing.style, 100, method.scatter).blank.stats, method, 20, starts)


def errors(scores, labels):
    return int((scores.argmax(axis=1) != labels).sum())


def verified(labels):
    return SoftLabels(np.arange(len(labels)), labels, np.ones(len(labels), np.float32))


@pytest.mark.parametrize("name", sorted(METHODS.keys() - {"small-sample"}))
def test_adapting_to_a_writer_lowers_the_error(name):
    before = after = 0
    for features, labels in (sample(seed, 150) for seed in range(25)):
        writing = WORLD.writing(features)
        before += errors(writing.scores, labels)
        after += errors(fit(writing, METHODS[name]).scores, labels)
    assert after < 0.85 * before


def test_unlabelled_glyphs_mend_means_that_were_trained_on_few_samples():
    before = after = 0
    for seed in range(15):
        rng = np.random.default_rng(seed)
        labels = rng.integers(CLASSES, size=300)
        features = np.concatenate(
            [WORLD.write(1.5 * WORLD.centres + WORLD.writer(rng) - WORLD.centres, [c], rng) for c in labels]
        )
        centre = np.array([features[labels == c][:2].mean(axis=0) for c in range(CLASSES)])
        style = replace(WORLD.style, centre=centre, samples=np.full(CLASSES, 2, np.float32))
        writing = replace(WORLD, style=style).writing(features)
        before += errors(writing.scores, labels)
        after += errors(fit(writing, METHODS["small-sample"]).scores, labels)
    assert after < 0.85 * before


@every_method
@pytest.mark.parametrize("count", [1, 2, 40])
def test_a_fit_is_a_distribution_and_teaches_each_glyph_at_most_once(method, count):
    found = fit(WORLD.writing(sample(0, count)[0]), method)
    np.testing.assert_allclose(np.exp(found.scores).sum(axis=1), 1, atol=1e-4)
    assert (found.weights >= 0).all() and (found.weights.sum(axis=1) <= 1.0001).all()


@every_method
def test_the_order_of_glyphs_does_not_matter(method):
    features, _ = sample(1, 80)
    forward, backward = (fit(WORLD.writing(rows), method).scores for rows in (features, features[::-1].copy()))
    np.testing.assert_allclose(np.exp(forward), np.exp(backward[::-1]), atol=0.01)


@every_method
def test_untrusted_glyphs_teach_nothing(method):
    writing = replace(WORLD.writing(sample(2, 30)[0]), trust=np.zeros(30))
    assert not fit(writing, method).weights.any()


def test_only_inter_class_style_moves_a_class_that_was_never_written():
    rng = np.random.default_rng(3)
    means, labels = WORLD.writer(rng, 1.5), rng.integers(CLASSES - 1, size=90)
    adapter = Adapter(WORLD.style, 1e9, False)
    stats = adapter(adapter.blank, WORLD.write(means, labels, rng), verified(labels)).stats
    true = WORLD.style.whitened(means.astype(np.float32), np.arange(CLASSES))[-1]
    inter, intra = (METHODS[name].estimate(WORLD.style, stats).means[-1] for name in ("map", "map-intra"))
    assert not intra.any()
    assert np.linalg.norm(inter - true) < 0.7 * np.linalg.norm(true)


def test_further_starts_never_settle_for_less_and_rescue_some_extreme_writers():
    one = several = 0
    for features, labels in (sample(seed, 120, boldness=5) for seed in range(40)):
        first, best = (fit(WORLD.writing(features), METHODS["map"], starts) for starts in ((), STARTS))
        assert best.merit >= first.merit
        one, several = one + errors(first.scores, labels), several + errors(best.scores, labels)
    assert several < one


def test_a_lexicon_solves_the_cipher_of_a_writer_who_swaps_shapes():
    rng = np.random.default_rng(4)
    lexicon = np.array([[0, 0, 1, 2], [0, 3, 3, 3], [1, 2, 1, 0], [2, 2, 0, 0]])
    labels = lexicon[rng.integers(len(lexicon), size=50)].ravel()
    features = WORLD.write(2 * WORLD.centres[[1, 2, 3, 0]], labels, rng)
    writing = WORLD.writing(features, [Word(np.arange(at, at + 4), lexicon) for at in range(0, len(labels), 4)])
    assert errors(fit(writing, METHODS["clustering"]).scores, labels) > 150
    assert errors(fit(writing, METHODS["cipher"]).scores, labels) < 15


def test_a_strangers_profile_is_set_aside():
    rng, adapter = np.random.default_rng(5), Adapter(WORLD.style, 1e9, False)
    labels = rng.integers(CLASSES, size=200)
    offset = WORLD.writer(rng, 1.5) - WORLD.centres
    known = adapter(adapter.blank, WORLD.write(WORLD.centres + offset, labels, rng), verified(labels)).stats
    own, other = (WORLD.writing(WORLD.write(WORLD.centres + sign * offset, labels[:12], rng)) for sign in (1, -1))
    assert fit(own, METHODS["map"], known=known).known.counts.sum() == pytest.approx(200)
    assert fit(other, METHODS["map"], known=known).known.counts.sum() == 0


@pytest.mark.parametrize("scatter", [False, True])
def test_a_profile_is_bounded_and_follows_a_changed_hand(scatter):
    rng, adapter = np.random.default_rng(6), Adapter(WORLD.style, 100, scatter)
    profile, sizes = adapter.blank, set()
    for means in (WORLD.writer(rng), new := WORLD.writer(rng)):
        for _ in range(40):
            labels = rng.integers(CLASSES, size=25)
            profile = adapter(profile, WORLD.write(means, labels, rng), verified(labels))
            sizes.add(len(wire.dumps(profile)))
    assert len(sizes) == 1
    assert profile.stats.counts.sum() < 100 / np.log(2) + 25
    expected = WORLD.style.whitened(new.astype(np.float32), np.arange(CLASSES))
    np.testing.assert_allclose(profile.stats.sums / profile.stats.counts[:, None], expected, atol=0.5)


@pytest.mark.parametrize("scatter", [False, True])
def test_a_correction_removes_the_guess_however_far_it_has_faded(scatter):
    adapter = Adapter(WORLD.style, 50, scatter)
    (features, labels), (later, later_labels) = sample(7, 5), sample(8, 60)
    guess = verified((labels + 1) % CLASSES)
    taught = adapter(adapter.blank, features, guess)

    corrected = adapter.correct(
        adapter(taught, later, verified(later_labels)), features, guess, taught.age, verified(labels)
    )

    expected = adapter.correct(
        adapter(adapter.blank, later, verified(later_labels)), features, guess, None, verified(labels)
    )
    for name in ("counts", "sums", "scatter")[: 2 + scatter]:
        np.testing.assert_allclose(getattr(corrected.stats, name), getattr(expected.stats, name), atol=1e-3)
    assert corrected.stats.counts.sum() == pytest.approx(65)


def test_a_profile_without_second_moments_can_go_on_under_a_method_that_needs_them():
    (features, labels), plain = sample(9, 80), Adapter(WORLD.style, 1e9, False)
    resumed = Adapter(WORLD.style, 1e9, True).resume(plain(plain.blank, features, verified(labels)))
    metric = METHODS["ml-covariances"].estimate(WORLD.style, resumed.stats).metric
    np.testing.assert_allclose(metric, np.tile(np.eye(DIMS), (CLASSES, 1, 1)), atol=0.2)
