"""Single members of the default pool. No option picks them, so these tests reach for the pool."""

from functools import wraps

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, SplineTransformer
from sklearn.svm import SVC, SVR

from antlearn import AntStackingClassifier, AntStackingRegressor, load_model, save_model
from antlearn._estimators import stack as base
from antlearn._search.executor import Executor
from antlearn._stacking.classic_pool import classic_regressors
from antlearn._stacking.member_fits import MemberFits
from antlearn._stacking.members import member_predictions
from antlearn._stacking.pool import default_pool
from antlearn.learners import classic_pool
from internals import target_of
from problems import additive, raw_frame, untidy

QUICK = {"n_ants": 3, "max_iter": 1, "cv": 3, "random_state": 0}


@pytest.fixture
def only(monkeypatch):
    """Cuts the default pool down to some of its members."""

    def only(*names):
        def pool(*given):
            return [each for each in default_pool(*given) if each.name in names]

        monkeypatch.setattr(base, "default_pool", pool)

    return only


def members_for(X, y):
    return {each.name: each.estimator for each in default_pool(X, target_of(y))}


@pytest.mark.parametrize(
    ("kind", "task", "name", "least"),
    [
        (AntStackingClassifier, "three classes", "trees", 0.6),
        (AntStackingClassifier, "two classes", "kernel_wide", 0.8),
        (AntStackingRegressor, "prices", "line_log", 0.5),
    ],
)
def test_a_family_takes_a_raw_frame_and_is_saved(only, kind, task, name, least, tmp_path):
    only(name)
    model, (X, y) = kind(**QUICK).fit(*untidy(task)), untidy(task, 1000, seed=1)
    assert model.score(X, y) > least
    save_model(model, tmp_path)
    assert_array_equal(load_model(tmp_path).predict(X), model.predict(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_network_is_the_mean_of_its_folds_fits_even_after_a_resume(only, tmp_path):
    only("network")
    (X, y), model = additive(), AntStackingClassifier(checkpoint=tmp_path / "search", **QUICK)
    member = model.fit(X, y).named_estimators_["network"]
    assert len(member.estimators_) == 3
    mean = np.mean([each.predict_proba(X) for each in member.estimators_], axis=0)
    assert_allclose(member.predict_proba(X), mean)
    assert clone(member).fit(X, y).score(X, y) > 0.9
    save_model(clone(model).fit(X, y), tmp_path)
    assert_array_equal(load_model(tmp_path).predict_proba(X), model.predict_proba(X))


def test_on_a_large_table_a_cheap_member_is_judged_on_more_rows(only, monkeypatch):
    only("line", "lda")
    (X, y), sizes = additive(900), {}
    members = members_for(X, y)

    def count_rows(name, kind):
        fit = kind.fit

        @wraps(fit)
        def counted(self, X, y, **given):
            sizes.setdefault(name, len(y))
            return fit(self, X, y, **given)

        monkeypatch.setattr(kind, "fit", counted)

    count_rows("line", type(members["line"]))
    count_rows("lda", type(members["lda"][-1]))
    AntStackingClassifier(max_samples=150, **QUICK).fit(X, y)
    assert sizes["line"] >= 2.5 * sizes["lda"]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_shared_steps_and_the_native_engine_give_what_each_pipeline_would(n_classes):
    X, _ = raw_frame(120)
    y = X["size"].to_numpy() * 1e4
    y = np.digitize(y, [-5, 5][: n_classes - 1]) if n_classes else y
    target = target_of(y)
    pool = [m for m in default_pool(X, target) if "C4_gamma1" in m.name or "splines" in m.name]
    [(train, test), *_] = splits = list(KFold(3, shuffle=True, random_state=0).split(X))
    members, traits = {m.name: m.estimator for m in pool}, [m.traits for m in pool]
    fits = MemberFits(members, traits, X, target, splits, Executor(1))
    assert len(pool) >= 6
    for at, member in enumerate(pool):
        alone = clone(member.estimator).fit(X.iloc[train], y[train])
        [found] = fits.predict([(at, 0)])
        assert_allclose(found, member_predictions(alone, X.iloc[test], target.task), atol=0.05)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_the_fast_output_of_a_default_machine_is_that_of_scikit_learn(only, monkeypatch, n_classes):
    X = additive(900, 5)[0]
    y = np.argsort(np.argsort(X[:, 0] * X[:, 1])) * n_classes // 900 if n_classes else X[:, 0] ** 2
    [name] = [each for each in members_for(X, y) if each.endswith("C4_gamma1_whitened")]
    only(name)
    kind = AntStackingClassifier if n_classes else AntStackingRegressor
    fast = kind(**QUICK).fit(X, y)
    plain = kind([(name, FrozenEstimator(fast.named_estimators_[name]))], **QUICK).fit(X, y)
    expected = plain.transform(X + 0.1)
    monkeypatch.setattr(SVC, "decision_function", lambda *_: pytest.fail("libsvm was called"))
    monkeypatch.setattr(SVR, "predict", lambda *_: pytest.fail("libsvm was called"))
    for rows in (slice(None), slice(1)):
        assert_allclose(fast.transform(X[rows] + 0.1), expected[rows], atol=1e-9)


def test_the_splines_are_scikit_learn_s():
    X, y = additive(40, 5)
    [splines] = [s for _, s in members_for(X, y)["splines"].steps if type(s) is FunctionTransformer]
    X = MinMaxScaler().fit_transform(X)
    expected = SplineTransformer(n_knots=3, degree=2).fit_transform(X)
    assert_allclose(splines.transform(X), expected, atol=1e-12)


def shrunk(member):
    """Two trees hold every type that hundreds do."""
    counts = [name for name in member.get_params() if name.endswith(("n_estimators", "max_iter"))]
    return clone(member).set_params(**dict.fromkeys(counts, 2))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("classify", [True, False])
def test_every_kind_of_default_member_can_be_saved(classify, tmp_path):
    X = (
        pd.DataFrame(additive(1000, 15)[0])
        .add_prefix("x")
        .assign(shade=["dark", None, None, "dark"] * 250)
    )
    y = np.arange(1000) % 2
    pool = [*members_for(X, y if classify else 1.0 * y).items()]
    pool += classic_pool() if classify else classic_regressors(X)
    kinds = {frozenset(map(type, getattr(m, "named_steps", {0: m}).values())): m for _, m in pool}
    stack = AntStackingClassifier([("bayes", GaussianNB())], max_iter=1).fit(*additive())
    stack.everything_ = [shrunk(member).fit(X[:60], y[:60]) for member in kinds.values()]
    save_model(stack, tmp_path)
    for loaded, member in zip(load_model(tmp_path).everything_, stack.everything_, strict=True):
        assert_array_equal(loaded.predict(X[:9]), member.predict(X[:9]))
