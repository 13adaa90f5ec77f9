"""The estimators, against scikit-learn's conventions and against independent solutions."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator
from support import run

from samehand.pipeline.errors import UsageError
from samehand.pipeline.evaluation.studies.approximation import EXAMPLES
from samehand.pipeline.knowledge.explanation_svm import ExplanationSVC
from samehand.pipeline.knowledge.explanations import StrokeExplainer
from samehand.pipeline.knowledge.feature_kernel import FeatureKernel
from samehand.pipeline.knowledge.hough import fit_segment
from samehand.pipeline.knowledge.kernel_approximation import KernelApproximation, Rule
from samehand.pipeline.knowledge.monotone_network import MonotoneNetwork
from samehand.pipeline.knowledge.strokes import POINTS, load_strokes
from samehand.pipeline.training.calibrate import Trials
from samehand.pipeline.training.calibrators import CALIBRATORS, calibrated
from samehand.stages.field.confidence import CharacterSignals, signals

SIDE = 20
STEM, TOP, MIDDLE, FOOT = (
    np.array(ends) for ends in ([[5, 3], [5, 16]], [[5, 3], [15, 3]], [[5, 9], [13, 9]], [[5, 16], [15, 16]])
)
SHAPES = {"E": [STEM, TOP, MIDDLE, FOOT], "C": [STEM, TOP, FOOT]}


def letters(count, seed=0):
    """Shaky Es and Cs, which differ only in the middle bar."""
    rng, labels = np.random.default_rng(seed), np.resize(["E", "C"], count)
    images = np.zeros((count, SIDE, SIDE), np.float32)
    for image, label in zip(images, labels, strict=True):
        cv2.polylines(image, [(line + rng.integers(-1, 2, (2, 2))).astype("i4") for line in SHAPES[label]], False, 1)
    rows = np.array([cv2.GaussianBlur(image, (0, 0), 0.7).ravel() for image in images], float)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True), labels


@pytest.mark.parametrize(
    "estimator", [ExplanationSVC(gamma=0.05), FeatureKernel(), KernelApproximation(), MonotoneNetwork()], ids=repr
)
def test_scikit_learns_own_checks_pass(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("k", [0, 1e-7])
def test_without_weight_on_explanations_it_is_scikit_learns_svc(k):
    (X, y), (new, _) = letters(40), letters(40, 1)
    masks = StrokeExplainer(SHAPES).fit(X, y).explain(X, y)
    ours = ExplanationSVC(k, C=3, gamma=2, tol=1e-6).fit(X, y, masks)
    theirs = SVC(C=3, kernel="poly", degree=3, gamma=2, coef0=1, tol=1e-6).fit(X, y)
    assert not masks.all()
    assert np.allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-3)


@pytest.mark.parametrize("k", [0.05, 1])
def test_the_explained_svm_solves_its_own_dual(k):
    rng = np.random.default_rng(0)
    X, sign, masks = rng.normal(0, 0.5, (14, 4)), np.resize([1, -1], 14), np.resize([True, True, False, False], (14, 4))
    X[:, 0] += sign / 3
    points, eye = np.vstack([X, X * masks]), np.eye(14)
    mix = np.block([[np.diag(sign), 0 * eye], [eye, -eye]])  # from α and β to weights on the points
    gram = mix @ (points @ points.T + 1) ** 3 @ mix.T
    dual = minimize(
        lambda z: z @ gram @ z / 2 - z[:14].sum(),
        np.zeros(28),
        bounds=[(0, 2)] * 14 + [(-k, k)] * 14,
        constraints={"type": "eq", "fun": lambda z: z[:14] @ sign},
        options={"ftol": 1e-12, "maxiter": 500},
    ).x
    wanted = (X @ points.T + 1) ** 3 @ (dual @ mix)
    scores = [ExplanationSVC(own, C=2, gamma=1).fit(X, sign, masks).decision_function(X) for own in (k, 0)]
    assert np.ptp(scores[0] - wanted) < 0.1 < np.ptp(scores[1] - wanted)


def test_the_feature_kernel_is_the_stated_one():
    X, regions = letters(6)[0], np.arange(SIDE * SIDE) < 150
    stressed = FeatureKernel(regions, 5).fit_transform(X)
    wanted = X * np.where(regions, 5, 1) @ X.T
    assert np.allclose(stressed @ stressed.T, wanted * len(X) / np.trace(wanted))


@given(st.integers(-2, 2), st.integers(-2, 2))
def test_hough_votes_find_a_moved_stroke_and_ignore_a_crossing_one(left, right):
    images = np.zeros((2, SIDE, SIDE), np.float32)
    cv2.line(images[0], (4, 10 + left), (15, 10 + right), 1)
    cv2.line(images[1], (10, 2), (10, 17), 1)
    found, votes = fit_segment(np.linspace([4, 10], [15, 10], POINTS), images)
    assert np.allclose(found[0, [0, -1], 1], [10 + left, 10 + right], atol=1.3)
    assert votes[0] > 0.5 > 0.2 > votes[1]


def test_the_one_stroke_that_differs_is_the_explanation():
    X, y = letters(40)
    explainer = clone(StrokeExplainer(SHAPES)).fit(X, y)
    assert [stroke.label for stroke in explainer.strokes_] == ["E"]
    for mask in (explainer.regions_, explainer.explain(X, y).mean(axis=0) > 0.5):
        assert mask.reshape(SIDE, SIDE)[9, 10] and not mask.reshape(SIDE, SIDE)[[2, 17], 13].any()


def test_a_stroke_that_the_images_do_not_confirm_is_dropped():
    X, y = letters(40)
    explainer = StrokeExplainer({"E": SHAPES["C"], "C": SHAPES["E"]}).fit(X, y)
    assert explainer.proposed_ and not explainer.strokes_
    assert explainer.explain(X, y).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": [[0, 0], [1, 1]]}', "a: 0: 0"),
        ('{"a": [[[0, 0]]]}', "at least 2"),
        ('{"a": [[[1, 1], [1, 1]]]}', "no length"),
        ('{"a": [[[0, NaN], [1, 1]]]}', "finite"),
        ('{"a": ', "Invalid JSON"),
    ],
)
def test_a_faulty_strokes_file_is_refused_by_its_cause(tmp_path, text, message):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_strokes(tmp_path / "s.json")


@pytest.mark.parametrize(
    ("example", "gamma", "cost", "share", "draws", "gain"),
    [(0, 1, 13, 0.35, 20, 0.9), (1, 1, 1e4, 0.35, 1, 0.3), (2, 0.005, 1e4, 0.1, 1, 0.3)],
)
def test_knowledge_lowers_the_error_in_the_published_examples(example, gamma, cost, share, draws, gain):
    settings = {"gamma": gamma, "C": cost, "shape_cost": share * cost, "level_cost": 1e7}
    without, knowing = (EXAMPLES[example].error(settings, knows, range(draws)) for knows in (False, True))
    assert knowing < gain * without


@pytest.mark.parametrize("upper", [False, True])
def test_a_rule_holds_throughout_its_region_under_the_linear_kernel(upper):
    X = np.random.default_rng(0).uniform(-1, 1, (20, 2))
    box = Rule(
        np.vstack([np.eye(2), -np.eye(2)]), np.array([6, 6, -5, -5]), -3 if upper else 3, np.array([0.1, 0]), upper
    )
    corners = np.array([[5, 5], [5, 6], [6, 5], [6, 6]])
    above = KernelApproximation([box], 1, 1e4, 1e4, "linear").fit(X, 0 * X[:, 0]).predict(corners) - corners @ box.slope
    assert (above.max() if upper else above.min()) == pytest.approx(box.level, abs=1e-6)


def test_the_monotone_network_cannot_learn_a_fall_unless_it_is_let():
    X = np.random.default_rng(0).normal(0, 1, (300, 2))
    y, steps = X[:, 0] > X[:, 1], np.column_stack([np.zeros(9), np.linspace(-4, 4, 9)])
    held, free = MonotoneNetwork().fit(X, y), MonotoneNetwork(monotone=np.array([True, False])).fit(X, y)
    assert np.diff(held.predict_proba(steps)[:, 1]).min() >= 0
    assert free.score(X, y) > 0.95 > held.score(X, y) > 0.7


def trials(count, right=None):
    rng = np.random.default_rng(0)
    chances = expit(rng.normal(4, 3, count))
    table = np.array(
        [signals(p, p, [CharacterSignals(logit(p), rng.uniform(-0.2, 0.7), 0, rng.uniform(0, 9))] * 3) for p in chances]
    )
    right = rng.random(count) < chances if right is None else np.full(count, right)
    return Trials(table, right, np.zeros(count, bool), np.zeros(count, bool), np.ones(count, bool))


@pytest.mark.parametrize("name", CALIBRATORS)
def test_each_calibrator_recovers_true_chances_and_keeps_under_its_ceiling(name):
    fields = trials(1500)
    confidence = calibrated(name, fields, 98).confidence(fields.signals, fields.numeric)
    assert np.abs(confidence - expit(fields.signals[:, :2].sum(axis=1) - 3)).mean() < 0.05
    assert confidence.max() <= 0.99


@pytest.mark.parametrize("count", [40, 100, 150, 200, 300, 600])
@pytest.mark.parametrize("name", CALIBRATORS)
def test_a_calibrator_copes_when_every_labelled_field_was_right(name, count):
    fields = trials(count, True)
    assert calibrated(name, fields, count).confidence(fields.signals, fields.numeric).mean() > 0.85


def test_a_small_margin_means_high_risk_even_if_the_data_never_showed_it():
    toss = np.array([signals(0.5, 0.5, [CharacterSignals(0, 0, 0, 5)] * 3)])
    assert calibrated("knowledge", trials(200, True), 200).confidence(toss, np.zeros(1, bool)) <= 0.7501


def test_the_learning_curves_run_on_real_digits(data, tmp_path):
    done = run("evaluate", "--study", "explanations", data / "swiss-digits.npz", "--quick", "--plots", tmp_path)
    assert all(pair in done.stdout.decode() for pair in ("3/8", "4/9", "1/7", "wrong strokes"))
    assert len(list(tmp_path.glob("*.png"))) == 4


def test_the_ablation_scores_every_variant(data):
    pytest.importorskip("torch")
    rows = run("evaluate", "--study", "ablation", data / "swiss-digits.npz", "--quick").stdout.decode()
    assert rows.count(" to ") == 7 * 2
