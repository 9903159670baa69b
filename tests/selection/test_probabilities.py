"""AntSVC's probabilities, and what else a selector measures on held-out rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from antlearn import AntSVC
from problems import additive
from searches import Maker

QUICK = {"n_ants": 4, "max_iter": 2, "random_state": 0}


def noisy(n_rows, cuts, seed=0):
    X, _ = additive(n_rows, 6, seed)
    return X, np.digitize(X[:, 1] + X[:, 4] + additive(n_rows, 6, seed + 9)[0][:, 0], cuts)


@pytest.mark.parametrize("options", [{}, {"multiclass": "ovr"}, {"scoring": "balanced_accuracy"}])
@pytest.mark.parametrize("cuts", [[1.5], [-1.5, 0, 1.5]])
def test_the_likeliest_class_is_the_predicted_one(cuts, options):
    model, X = AntSVC(**QUICK, **options).fit(*noisy(150, cuts)), noisy(1000, cuts, 1)[0]
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))


@pytest.mark.parametrize("cuts", [[0], [-1.5, 0, 1.5]])
def test_confidence_matches_accuracy_also_after_narrow(cuts):
    fitted, (X, y) = AntSVC(**QUICK).fit(*noisy(1000, cuts)), noisy(3000, cuts, 1)
    small = fitted.narrow(*noisy(1000, cuts), max_features=1)
    for model in (fitted, small):
        assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(
            model.score(X, y), abs=0.05
        )
        assert np.mean(model.oof_predictions_ == noisy(1000, cuts)[1]) == pytest.approx(
            model.estimated_score_
        )
    assert small.estimated_score_ < fitted.estimated_score_


def test_a_classic_model_says_why_it_has_none():
    model = AntSVC(strategy="classic", **QUICK).fit(*additive())
    with pytest.raises(AttributeError, match="strategy='classic' holds no rows out"):
        model.predict_proba(additive()[0])


@pytest.mark.parametrize("kind", ["svc", "svr", "selector"])
def test_only_columns_with_a_signal_matter_on_held_out_rows(kind):
    make = Maker(kind, "robust")
    X, y = make.data(150)
    model = make(keep=[0]).fit(X, y)
    importances = model.held_out_importances(X, y)
    assert importances[[1, 4]].min() > 0.15
    assert np.abs(np.delete(importances, [1, 4])).max() < 0.03
    with pytest.raises(ValueError, match="y differs from what fit was given"):
        model.held_out_importances(X, y[::-1])
