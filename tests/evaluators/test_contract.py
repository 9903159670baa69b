"""What all three evaluators promise, and the one path by which a search calls them."""

import gc
import threading

import numpy as np
import pytest
from numpy.testing import assert_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from antlearn import Candidate
from antlearn._stacking.evaluator import StackingEvaluator
from antlearn._svm.evaluator import SVCEvaluator
from antlearn._wrapped.evaluator import EstimatorEvaluator
from problems import additive
from searches import Maker, outcome

X, Y = additive(60, 5)
Y[::6] ^= 1
POOL = [("bayes", GaussianNB()), ("logistic", LogisticRegression())]
CASES = {
    "native": (lambda **o: SVCEvaluator(X, Y, engine="native", **o), {"gamma": 0.5}),
    "sklearn": (lambda **o: SVCEvaluator(X, Y, engine="sklearn", **o), {"gamma": 0.5}),
    "estimator": (lambda **o: EstimatorEvaluator(LogisticRegression(), X, Y, **o), {}),
    "stacking": (lambda **o: StackingEvaluator(POOL, POOL[1:], X, Y, **o), {}),
}
PUBLIC = {"svc": SVCEvaluator, "selector": EstimatorEvaluator, "stack": StackingEvaluator}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    ("scoring", "method", "metric"),
    [
        (None, "predict", lambda a, b: np.mean(a == b)),
        ("roc_auc", "decision_function", roc_auc_score),
    ],
)
def test_the_score_follows_from_the_held_out_predictions(case, scoring, method, metric):
    make, params = CASES[case]
    [result] = make(cv=3, scoring=scoring).evaluate([Candidate((0, 1), params)])
    assert sorted(np.concatenate([fold.rows for fold in result.predictions])) == list(range(60))
    scores = [metric(Y[fold.rows], fold.outputs[method]) for fold in result.predictions]
    assert 0.5 < result.score == pytest.approx(np.mean(scores))


@pytest.mark.parametrize("kind", PUBLIC)
def test_a_search_calls_the_public_method_and_takes_bare_scores_from_it(kind, monkeypatch):
    make, evaluate, asked = Maker(kind, "classic"), PUBLIC[kind].evaluate, []

    def bare(self, candidates):
        asked.extend(candidates)
        return [each.score for each in evaluate(self, candidates)]

    monkeypatch.setattr(PUBLIC[kind], "evaluate", bare)
    model = make(n_ants=10).fit(*make.data())
    assert len(asked) == model.n_evaluations_
    assert model.score(*make.data()) > 0.8


@pytest.mark.parametrize("kind", PUBLIC)
@pytest.mark.parametrize("strategy", ["robust", "classic"])
def test_the_predictions_of_ants_are_not_kept(kind, strategy, tmp_path):
    def count_alive(*_):
        # The thread that scored the last ant holds its predictions until it has ended.
        for thread in {*threading.enumerate()} - earlier:
            thread.join(timeout=1)
        gc.collect()
        alive.append(sum(type(each) is predictions for each in gc.get_objects()))

    predictions = type(SVCEvaluator(X, Y).evaluate([Candidate((0,))])[0].predictions[0])
    alive, make, earlier = [], Maker(kind, strategy), {*threading.enumerate()}
    count_alive()
    make(max_iter=1, callback=count_alive, checkpoint=tmp_path / "run").fit(*make.data())
    assert alive[1] <= alive[0]


@pytest.mark.parametrize("kind", PUBLIC)
def test_the_size_of_the_batches_changes_no_result(kind):
    make = Maker(kind, "robust")
    X, y = make.data()
    assert_equal(outcome(make(max_time=1e6).fit(X, y), X), make.usual_outcome())
