from itertools import combinations

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from antlearn import AntStackingClassifier, Candidate
from antlearn._stacking.evaluator import StackingEvaluator
from problems import parity, raw_frame

POOL = [
    ("prior", DummyClassifier()),
    ("bayes", GaussianNB()),
    ("near", KNeighborsClassifier()),
    ("tree", DecisionTreeClassifier(max_depth=4, random_state=0)),
]
METAS = [("logistic", LogisticRegression()), ("bayes", GaussianNB())]
CV = StratifiedKFold(3)


def test_the_search_reaches_the_exhaustive_optimum():
    X, y = parity(150, 4)
    every = [
        Candidate(items, {"final_estimator": name})
        for size in range(1, 5)
        for items in combinations(range(4), size)
        for name, _ in METAS
    ]
    scores = [each.score for each in StackingEvaluator(POOL, METAS, X, y, cv=CV).evaluate(every)]
    model = AntStackingClassifier(POOL, METAS, strategy="classic", cv=CV, random_state=0).fit(X, y)
    assert model.best_score_ == max(scores) > min(scores)
    assert list(model.named_estimators_) == model.selected_


def test_a_score_is_the_meta_learner_s_on_out_of_fold_probabilities():
    X, y = parity(150, 4)
    inputs = np.hstack(
        [cross_val_predict(POOL[at][1], X, y, cv=CV, method="predict_proba") for at in (2, 3)]
    )
    [result] = StackingEvaluator(POOL, METAS, X, y, cv=CV).evaluate([Candidate((2, 3))])
    assert result.score == pytest.approx(cross_val_score(METAS[0][1], inputs, y, cv=CV).mean())


def test_a_member_is_fitted_once_for_each_fold_and_only_when_wanted():
    fits = []

    class Counted(GaussianNB):
        def fit(self, X, y):
            fits.append(self.var_smoothing)
            return super().fit(X, y)

    pool = [(str(at), Counted(var_smoothing=at)) for at in (1, 2, 3)]
    evaluator = StackingEvaluator(pool, METAS, *parity(60, 4), cv=3)
    evaluator.evaluate([Candidate((0,)), Candidate((0, 2)), Candidate((2,))])
    assert fits == [1, 1, 1, 3, 3, 3]


def test_the_default_pool_takes_a_raw_frame():
    model = AntStackingClassifier(strategy="classic", n_ants=10, max_iter=3, random_state=0)
    assert model.fit(*raw_frame()).score(*raw_frame(seed=1)) > 0.85


@pytest.mark.parametrize(
    ("pool", "message"),
    [([], "non-empty list"), ([GaussianNB()], "name, estimator"), (POOL * 2, "two named 'prior'")],
)
def test_a_bad_pool_is_named(pool, message):
    with pytest.raises(ValueError, match=message):
        AntStackingClassifier(pool, strategy="classic").fit(*parity(30, 4))
