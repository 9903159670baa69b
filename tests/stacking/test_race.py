"""Which members get fitted, and what they share."""

from collections import Counter

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from antlearn import AntStackingClassifier, AntStackingRegressor
from problems import additive, parity
from searches import PlainClassifier, outcome

FITS = Counter()


class OneColumn(PlainClassifier):
    def _design(self, X):
        return np.column_stack([X[:, self.width], np.ones(len(X))])

    def fit(self, X, y):
        FITS[self.width, len(y)] += 1
        return super().fit(X, y)


@pytest.fixture
def hundred():
    """A member for each column, of which 37 and 71 matter."""
    FITS.clear()
    X = np.random.default_rng(0).normal(size=(500, 100))
    return [(str(at), OneColumn(at)) for at in range(100)], X, X[:, 37] + X[:, 71] > 0


def test_a_pool_of_a_hundred_costs_less_than_finishing_32(hundred):
    pool, X, y = hundred
    assert AntStackingClassifier(pool, random_state=0).fit(X, y).selected_ == ["37", "71"]
    assert FITS.total() < 32 * 5


def test_a_race_gives_one_answer_on_any_workers_and_after_a_resume(hundred, tmp_path):
    pool, X, y = hundred
    model = AntStackingClassifier(pool, max_iter=4, random_state=0)
    expected = outcome(clone(model).fit(X, y), X)
    model.set_params(checkpoint=tmp_path / "run", max_iter=2).fit(X, y)
    with joblib.parallel_config("threading"):
        assert_equal(outcome(model.set_params(max_iter=4, n_jobs=2).fit(X, y), X), expected)


def test_a_large_table_is_sampled_and_the_members_are_refitted_on_all_of_it(hundred):
    pool, X, y = hundred
    AntStackingClassifier(pool[35:39], max_samples=100, random_state=0).fit(X, y)
    assert {rows for _, rows in FITS if rows > 90} == {500}


def test_an_added_member_joins_the_default_pool():
    X, y = additive(100, 6)
    extra = [("mine", PlainClassifier(penalty=1e-3))]
    model = AntStackingClassifier(extra_estimators=extra, cv=2, max_iter=1, random_state=0)
    assert {"mine", "line"} <= set(model.fit(X, y).member_scores_)
    with pytest.raises(ValueError, match="'logistic', and so has the pool"):
        model.set_params(extra_estimators=[("logistic", GaussianNB())]).fit(X, y)


def test_members_on_chosen_columns_find_an_interaction_among_noise():
    model = AntStackingClassifier(cv=3, max_iter=1, random_state=0).fit(*parity(300, 120))
    assert model.selected_[-1].endswith("_chosen")
    assert model.score(*parity(500, 120, seed=1)) > 0.85


@pytest.mark.parametrize("n_classes", [2, 3])
def test_transform_is_that_of_scikit_learn(n_classes):
    X, _ = additive(90, 6)
    y, pool = np.digitize(X[:, 0], [0, 1][: n_classes - 1]), [("bayes", GaussianNB())]
    ours, theirs = AntStackingClassifier(pool).fit(X, y), StackingClassifier(pool).fit(X, y)
    assert_allclose(ours.transform(X), theirs.transform(X))
    assert ["ant" + name for name in theirs.get_feature_names_out()] == list(
        ours.get_feature_names_out()
    )


def test_members_can_be_tuned_and_replaced_by_name():
    model = AntStackingClassifier([("a", LogisticRegression()), ("b", GaussianNB())])
    model.set_params(a__C=3, b=LogisticRegression(C=7), cv=2)
    assert [member.C for _, member in model.estimators] == [3, 7]
    assert model.get_params()["b__C"] == 7


class Column(RegressorMixin, BaseEstimator):
    def __init__(self, at):
        self.at = at

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, self.at]


@pytest.mark.parametrize("seed", range(4))
def test_the_starts_never_lose_to_the_best_member_and_ignore_its_copies(seed):
    random = np.random.default_rng(seed)
    y = 3 * random.normal(size=200)
    X = y[:, None] + random.normal(size=(200, 5))
    pool = [(f"{at} {copy}", Column(at)) for copy, at in enumerate([0, 1, 2, 3, 4, 0, 0])]
    model = AntStackingRegressor(pool, scoring="r2", n_ants=1, max_iter=1, random_state=0).fit(X, y)
    assert model.best_score_ > max(model.member_scores_.values())
    assert sorted(name[0] for name in model.selected_) == list("01234")
