"""A stack's estimate is of the stack that it delivers."""

import numpy as np
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from antlearn import AntStackingClassifier, AntStackingRegressor

QUICK = {"max_iter": 2, "random_state": 0}


def test_a_flawless_member_gives_a_flawless_estimate():
    X = np.random.default_rng(0).normal(size=(120, 6))
    pool = [
        ("tree", DecisionTreeRegressor()),
        ("near", KNeighborsRegressor()),
        ("line", LinearRegression()),
    ]
    model = AntStackingRegressor(pool, **QUICK).fit(X, 50 + 9 * X[:, 0] - X[:, 1])
    assert model.selected_ == ["line"]
    assert model.estimated_score_ == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_an_r2_near_zero_does_not_favour_the_worse_member(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(90, 3))
    pool = [("mean", DummyRegressor()), ("ridge", Ridge(20))]
    model = AntStackingRegressor(pool, scoring="r2", max_estimators=1, **QUICK)
    scores = model.fit(X, 0.4 * X[:, 0] + random.normal(size=90)).member_scores_
    assert scores[model.selected_[0]] >= max(scores.values()) - 0.02


def test_on_few_rows_a_fold_has_no_part_in_its_own_choice():
    """Its labels must not reach it through the members that predict the other folds."""
    pool = [
        (
            f"line{at}",
            make_pipeline(ColumnTransformer([("one", "passthrough", [at])]), GaussianNB()),
        )
        for at in range(4)
    ]
    X, y = np.random.default_rng(0).normal(size=(40, 4)), np.arange(40) % 2
    splits = list(KFold(4).split(X))
    first = splits[0][1]

    def said_of_the_first_fold(labels):
        model = AntStackingClassifier(pool, cv=splits, max_estimators=1, **QUICK).fit(X, labels)
        return model.oof_probabilities_[first]

    flipped = np.where(np.isin(np.arange(40), first), 1 - y, y)
    np.testing.assert_allclose(said_of_the_first_fold(y), said_of_the_first_fold(flipped))
