"""The native SVR, held to scikit-learn's. No public evaluator runs it."""

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import SVR

from antlearn import Candidate
from antlearn._svm.evaluator import SharedSVMEvaluator
from antlearn._svm.setup import SVRSetup
from internals import target_of


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("C", "gamma", "epsilon"), [(1, 1, 0.5), (300, 0.3, 0.1), (20, 8, 0), (5, 1, 50)]
)
def test_the_native_engine_predicts_as_scikit_learn_does(C, gamma, epsilon, weighted):
    X, y = make_friedman1(200, n_features=9, noise=0.5, random_state=0)
    y += 1e6
    weights = np.random.default_rng(0).uniform(0.2, 3, 200) if weighted else None
    target = target_of(y, sample_weight=weights)
    task = SVRSetup(target, list(KFold(4).split(X)), "r2", with_importances=True)
    params = {"C": C, "gamma": gamma, "epsilon": epsilon}
    native, reference = (
        SharedSVMEvaluator(X, task, engine, 64, 1).evaluate([Candidate((0, 1, 3, 7), params)])[0]
        for engine in ("native", "sklearn")
    )
    expected = cross_val_predict(
        SVR(**params), X[:, [0, 1, 3, 7]], y, cv=KFold(4), params={"sample_weight": weights}
    )
    found = np.concatenate([fold.outputs["predict"] for fold in native.predictions])
    np.testing.assert_allclose(found - 1e6, expected - 1e6, atol=0.01 * y.std())
    assert native.score == pytest.approx(reference.score, abs=1e-3)
    shares = [np.array(each.weights) / (sum(each.weights) or 1) for each in (native, reference)]
    np.testing.assert_allclose(*shares, atol=0.01)
