import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from antlearn import AntStackingClassifier, AntStackingRegressor
from problems import additive, parity, raw_frame

MEMORISERS = [
    ("tree", DecisionTreeClassifier()),
    ("nearest", KNeighborsClassifier(1)),
    ("svc", SVC(C=100, gamma=1)),
]


def on_columns(columns, model):
    return make_pipeline(make_column_transformer(("passthrough", columns)), model)


def test_members_that_err_differently_beat_copies_of_the_best():
    random = np.random.default_rng(0)
    y = random.integers(2, size=400)
    X = y[:, None] * [1.6, 1.2, 1.2] + random.normal(size=(400, 3))
    pool = [(f"copy {at}", on_columns([0], GaussianNB())) for at in range(6)]
    pool += [(f"other {at}", on_columns([at], GaussianNB())) for at in (1, 2)]
    model = AntStackingClassifier(pool, max_estimators=3, random_state=0).fit(X, y)
    assert [name.split()[0] for name in model.selected_] == ["copy", "other", "other"]
    assert list(model.named_estimators_) == model.selected_


@pytest.mark.parametrize("metas", [None, [("logistic", LogisticRegression())]])
def test_on_shuffled_labels_memorisers_give_no_confidence(metas):
    X, _ = additive(700, 5)
    y = np.random.default_rng(1).integers(2, size=700)
    model = AntStackingClassifier(MEMORISERS, metas, random_state=0).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) == pytest.approx(0.5, abs=0.07)
    assert model.predict_proba(X[300:]).max(axis=1).mean() < 0.6
    assert model.best_score_ == pytest.approx(-0.5, abs=0.02)


@pytest.mark.parametrize("shape", ["ovo", "ovr"])
def test_decision_values_become_probabilities(shape):
    X, _ = additive(600, 5)
    y = np.digitize(X[:, 0], [-0.7, 0, 0.7])
    pool = [("svc", SVC(kernel="linear", decision_function_shape=shape))]
    model = AntStackingClassifier(pool, random_state=0).fit(X[:300], y[:300])
    probabilities, right = model.predict_proba(X[300:]), model.predict(X[300:]) == y[300:]
    assert_allclose(probabilities.sum(axis=1), 1)
    assert right.mean() > 0.85
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.08)


def test_the_user_s_scorer_decides():
    X, y = parity(150, 4)
    model = AntStackingClassifier(MEMORISERS, scoring="roc_auc", random_state=0).fit(X, y)
    assert 0.8 < model.best_score_ <= 1


def test_the_default_pool_takes_a_raw_frame():
    model = AntStackingClassifier(cv=2, max_iter=3, random_state=0).fit(*raw_frame())
    assert len(model.pool_) >= 30
    assert not any(model.history_["error"])
    assert model.score(*raw_frame(seed=1)) > 0.85


def test_the_default_regressor_beats_a_line_at_any_scale_of_y():
    X, y = make_friedman1(500, n_features=6, noise=0.5, random_state=0)
    y = 1e6 * y + 1e9
    model = AntStackingRegressor(cv=2, max_iter=3, random_state=0).fit(X[:200], y[:200])
    assert len(model.pool_) >= 30
    assert not any(model.history_["error"])
    line = LinearRegression().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > r2_score(y[200:], line.predict(X[200:])) + 0.1


def weighted_mean(kind, member, *, robust):
    """The default meta-learner of a stack, unfitted."""
    stack = kind([("member", member)], max_iter=1, cv=2).fit(*additive())
    return clone(stack.final_estimator_).set_params(weighted=True, robust=robust)


def test_weights_are_the_best_point_of_the_simplex():
    X = np.random.default_rng(0).normal(size=(50, 3))
    blend = weighted_mean(AntStackingRegressor, LinearRegression(), robust=False).fit(
        X, X @ [0.7, 0.0, 0.3]
    )
    assert_allclose(blend.weights_, [0.7, 0.0, 0.3], atol=1e-6)


def test_weights_tell_small_chances_apart():
    """One member knows the rare risks. The other is a little better where the risk is even."""
    random = np.random.default_rng(0)
    risk = random.choice([0.001, 0.06, 0.35, 0.65], 40_000, p=[0.35, 0.35, 0.15, 0.15])
    y = (random.random(len(risk)) < risk).astype(int)
    of_rare, of_even = (
        np.where(risk > 0.1, 0.2 + 0.6 * risk, risk),
        np.where(risk < 0.1, 0.03, risk),
    )
    X = np.column_stack([1 - of_rare, of_rare, 1 - of_even, of_even])
    plain, robust = (
        weighted_mean(AntStackingClassifier, GaussianNB(), robust=robust).fit(X, y).weights_[0]
        for robust in (False, True)
    )
    assert plain < 0.5 < 0.7 < robust
