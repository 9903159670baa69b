"""The native engine, held to scikit-learn's SVC."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import make_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from antlearn import AntSVC, Candidate, _native
from antlearn._svm.evaluator import SVCEvaluator

#: Both solvers stop once no two gradients are further out of order than this.
TOLERANCE = 1e-3


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


@dataclass
class Problem:
    X: np.ndarray
    y: np.ndarray
    candidate: Candidate
    options: dict

    def evaluate(self, engine, **options):
        evaluator = SVCEvaluator(self.X, self.y, cv=2, engine=engine, **self.options, **options)
        [result] = evaluator.evaluate([self.candidate])
        assert result.error is None
        return result

    def decisions(self, engine, **options):
        """The decision values of each fold's test rows, as a scorer sees them."""
        folds = []

        def capture(y, values, sample_weight=None):
            folds.append(values)
            return 0.0

        scoring = make_scorer(capture, response_method="decision_function")
        self.evaluate(engine, scoring=scoring, **options)
        return folds


@st.composite
def problems(draw, log_c=(-5, 15), log_gamma=(-15, 3)):
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    n_classes, n_columns = draw(st.integers(2, 4)), draw(st.integers(2, 6))
    y = np.repeat(np.arange(n_classes), random.integers(6, 30, n_classes))
    X = random.normal(size=(len(y), n_columns)) + random.normal(size=(n_classes, n_columns))[y]
    if draw(st.booleans()):
        # Duplicate rows, in the same class or in another.
        X[random.choice(len(y), len(y) // 4)] = X[random.choice(len(y), len(y) // 4)]
    if draw(st.booleans()):
        X[:, 0] = 7.0
    options = {
        "multiclass": draw(st.sampled_from(["ovo", "ovr"])),
        "class_weight": draw(st.sampled_from([None, "balanced", {0: 3.0, 1: 0.5}])),
        "sample_weight": random.uniform(0.2, 2, len(y)) if draw(st.booleans()) else None,
    }
    params = {
        "C": 2.0 ** draw(st.integers(*log_c)),
        "gamma": 2.0 ** draw(st.integers(*log_gamma)),
    }
    order = random.permutation(len(y))
    return Problem(X[order], y[order], Candidate(tuple(range(n_columns)), params), options)


def confidences(values):
    """Undo one-against-one's ``votes + s / (3 * (|s| + 1))``: votes jump at 0, and s does not."""
    squeezed = 3 * (values - values.round())
    return squeezed / (1 - np.abs(squeezed))


def assert_same_decisions(problem, actual, expected):
    options = problem.options
    for ours, theirs in zip(actual, expected, strict=True):
        assert ours.shape == theirs.shape
        if theirs.ndim == 2 and options["multiclass"] == "ovo":
            ours, theirs = confidences(ours), confidences(theirs)
        gap = ours - theirs
        if options["class_weight"] == "balanced" and options["sample_weight"] is None:
            # Classes of equal total cost can put every coefficient on its bound. A whole range of
            # intercepts is then optimal, and rounding picks one.
            gap -= gap.mean(axis=0)
        unit = TOLERANCE * max(1, np.abs(theirs).max())
        # LIBSVM keeps its kernel in single precision, and C multiplies that error.
        rounding = np.finfo(np.float32).eps * problem.candidate.params["C"] * len(problem.y)
        assert np.median(np.abs(gap)) <= 5 * unit + rounding
        assert np.abs(gap).max() <= 50 * unit + rounding


@examples(80)
@given(problems())
def test_decision_values_agree_with_svc(problem):
    assert_same_decisions(problem, problem.decisions("native"), problem.decisions("sklearn"))


# Below this range the tolerance leaves open which rows are support vectors.
@examples(30)
@given(problems(log_c=(-1, 7), log_gamma=(-3, 1)))
def test_relative_feature_weights_agree_between_engines(problem):
    native, reference = (
        np.array(problem.evaluate(engine, feature_weights=True).weights)
        for engine in ("native", "sklearn")
    )
    assert_allclose(native / native.max(), reference / reference.max(), atol=0.03)


@examples(15)
@given(problems())
def test_a_tiny_cache_changes_no_bit(problem):
    for tiny, roomy in zip(
        problem.decisions("native", cache_size=1e-3), problem.decisions("native"), strict=True
    ):
        assert_array_equal(tiny, roomy)


@pytest.mark.parametrize("path", [path for path in _native.vector_paths() if path != "scalar"])
@examples(15)
@given(problem=problems())
def test_each_vector_path_agrees_with_scalar(path, problem):
    def on(name):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ANTLEARN_SIMD", name)
            return problem.decisions("native")

    assert_same_decisions(problem, on(path), on("scalar"))


def scaled(load):
    X, y = load(return_X_y=True)
    return scale(X), np.array(["c", "a", "b"])[y]


WINE = scaled(load_wine)
CANCER = scaled(load_breast_cancer)
CANDIDATES = [
    Candidate(tuple(range(first, 13, stride)), {"C": C, "gamma": gamma})
    for first, stride, C, gamma in [
        (0, 1, 1.0, 0.1),
        (1, 2, 32.0, 0.02),
        (2, 3, 0.5, 0.5),
        (3, 4, 8, 0.25),
        (4, 5, 2.0, 1),
    ]
]
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def scores(data, candidates=CANDIDATES, **options):
    return [each.score for each in SVCEvaluator(*data, cv=FOLDS, **options).evaluate(candidates)]


@pytest.mark.parametrize("engine", ["native", "sklearn"])
@pytest.mark.parametrize(
    ("data", "scoring", "class_weight"),
    [
        (CANCER, None, None),
        (CANCER, "roc_auc", "balanced"),
        (WINE, "accuracy", {"a": 5.0}),
        (WINE, "f1_macro", None),
    ],
)
def test_scores_are_those_of_cross_val_score(engine, data, scoring, class_weight):
    X, y = data
    expected = [
        cross_val_score(
            SVC(class_weight=class_weight, **c.params), X[:, c.items], y, cv=FOLDS, scoring=scoring
        ).mean()
        for c in CANDIDATES
    ]
    actual = scores(data, engine=engine, scoring=scoring, class_weight=class_weight)
    assert np.abs(np.subtract(actual, expected)).mean() <= 0.001


@pytest.mark.parametrize("multiclass", ["ovo", "ovr"])
def test_weighted_accuracy_agrees_between_engines(multiclass):
    weights = np.random.default_rng(0).integers(0, 4, len(WINE[1]))
    options = {"multiclass": multiclass, "sample_weight": weights}
    native = scores(WINE, engine="native", **options)
    assert native == pytest.approx(scores(WINE, engine="sklearn", **options))
    assert native != pytest.approx(scores(WINE, engine="native", multiclass=multiclass))


@pytest.mark.parametrize("engine", ["native", "sklearn"])
def test_the_column_that_holds_the_signal_weighs_most(engine):
    X = np.random.default_rng(0).normal(size=(120, 4))
    evaluator = SVCEvaluator(X, X[:, 2] > 0, engine=engine, feature_weights=True)
    [result] = evaluator.evaluate([Candidate((1, 2, 3), {"gamma": 0.1})])
    assert result.weights[1] > 3 * max(result.weights[0], result.weights[2])


@pytest.mark.parametrize(
    "options", [{"n_jobs": 2}, {"cache_size": 1e-3}, {"n_jobs": 2, "cache_size": 0.02}]
)
def test_threads_and_cache_change_no_score_or_weight(options):
    def results(**options):
        evaluator = SVCEvaluator(*WINE, engine="native", feature_weights=True, **options)
        return evaluator.evaluate(CANDIDATES * 3)

    assert results(**options) == results(n_jobs=1)


def test_a_wide_kernel_is_the_same_by_tiles_as_by_rows():
    X, y = np.random.default_rng(0).normal(size=(37, 50_001)), np.arange(37) % 3
    candidates = [Candidate(tuple(range(50_001)), {"C": C, "gamma": 1e-5}) for C in (1, 8)]
    by_tiles, by_rows = (
        SVCEvaluator(X, y, cv=2, feature_weights=True, cache_size=size).evaluate(candidates)
        for size in (1024, 0.0075)
    )
    assert by_tiles == by_rows


def test_a_used_evaluator_survives_pickling():
    evaluator = SVCEvaluator(*WINE, engine="native")
    expected = evaluator.evaluate(CANDIDATES)
    assert pickle.loads(pickle.dumps(evaluator)).evaluate(CANDIDATES) == expected


def test_auto_fits_an_svc_only_for_the_candidates_that_need_one(monkeypatch):
    foreign = [Candidate((0, 1), {"kernel": "linear"}), Candidate((2, 3), {"gamma": "scale"})]
    mixed = [CANDIDATES[0], foreign[0], CANDIDATES[2], foreign[1], CANDIDATES[4]]
    expected = scores(WINE, mixed, engine="sklearn")
    fitted, fit = [], SVC.fit

    def spy(self, X, y, sample_weight=None):
        fitted.append((self.kernel, self.gamma))
        return fit(self, X, y, sample_weight)

    monkeypatch.setattr(SVC, "fit", spy)
    assert scores(WINE, mixed, engine="auto") == pytest.approx(expected)
    assert fitted == [("linear", "scale")] * 3 + [("rbf", "scale")] * 3
    with pytest.raises(ValueError, match=r"'kernel': 'linear'.*use engine='auto'"):
        scores(WINE, mixed, engine="native")


def test_auto_gives_a_plain_callable_the_fitted_svc():
    def sparsity(model, X, y):
        return -len(model.support_)

    X, y = WINE
    expected = cross_val_score(SVC(**CANDIDATES[0].params), X, y, cv=FOLDS, scoring=sparsity)
    assert scores(WINE, CANDIDATES[:1], scoring=sparsity) == pytest.approx([expected.mean()])
    with pytest.raises(ValueError, match="is a plain callable"):
        SVCEvaluator(X, y, scoring=sparsity, engine="native")


@pytest.mark.parametrize("engine", ["native", "sklearn"])
@pytest.mark.parametrize(("name", "value"), [("C", 0.0), ("C", np.nan), ("gamma", -1.0)])
def test_a_bad_parameter_fails_its_own_candidate_alone(engine, name, value):
    bad = Candidate((0, 1), {"gamma": 0.1, name: value})
    failed, sound = SVCEvaluator(*WINE, engine=engine).evaluate([bad, CANDIDATES[0]])
    assert np.isnan(failed.score)
    assert name in str(failed.error)
    assert sound.score > 0.9


@pytest.mark.parametrize("engine", ["native", "sklearn"])
@pytest.mark.parametrize("items", [(), (13,), (-1,)])
def test_items_must_be_columns(engine, items):
    with pytest.raises(ValueError, match="needs items from 0 to 12"):
        scores(WINE, [Candidate(items, {"gamma": 0.1})], engine=engine)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.empty((0, 2)), "y": []}, "0 sample"),
        ({"X": np.full((10, 2), np.nan)}, "X contains NaN"),
        ({"X": np.full((10, 2), np.inf)}, "X contains infinity"),
        ({"y": [0] * 10}, "y has one class"),
        ({"y": [0, 1] * 4}, "X has 10 rows"),
        ({"engine": "fast"}, "engine='fast' must be one of"),
        ({"multiclass": "all"}, "multiclass='all' must be one of"),
        ({"class_weight": "even"}, "class_weight='even'"),
        ({"class_weight": {5: 1.0}}, "class_weight has 5"),
        ({"class_weight": {0: -1.0}}, "class_weight has 0: -1"),
        ({"sample_weight": [-1] * 10}, "sample_weight must be finite and not negative"),
        ({"scoring": "neg_log_loss"}, "needs probabilities"),
        ({"cv": 1}, "cv=1"),
        ({"cv": [([0, 1], [10])]}, "cv names row 10"),
        ({"cache_size": 0}, "cache_size=0"),
        ({"n_jobs": 0}, "n_jobs=0"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        SVCEvaluator(**{"X": np.arange(20.0).reshape(10, 2), "y": [0, 1] * 5, **change})


def test_an_unknown_vector_path_is_refused(monkeypatch):
    monkeypatch.setenv("ANTLEARN_SIMD", "abacus")
    with pytest.raises(ValueError, match=r"ANTLEARN_SIMD=abacus is not one of .*scalar"):
        SVCEvaluator(*WINE, engine="native")


@pytest.mark.parametrize("multiclass", ["ovo", "ovr"])
@pytest.mark.parametrize("data", [CANCER, WINE], ids=["two classes", "three classes"])
def test_the_search_loss_agrees_between_engines(data, multiclass):
    def losses(engine):
        options = {"multiclass": multiclass, "class_weight": "balanced", "max_features": 4}
        model = AntSVC(engine=engine, n_ants=6, max_iter=1, cv=2, random_state=0, **options)
        history = model.fit(*data).history_
        return history["fitness"][np.array(history["stage"]) == "search"]

    native = losses("native")
    assert np.ptp(native) > 0.02
    assert_allclose(native, losses("sklearn"), atol=2e-3)
