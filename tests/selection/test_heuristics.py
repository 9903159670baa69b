import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_selection import f_classif, f_regression

from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic, f_score
from antlearn._selection.items import Items
from antlearn._tasks import Classification, Regression
from antlearn._tasks.target import check_target
from problems import additive, parity


def heuristic(option, X, y):
    options = {"feature_groups": None, "keep": None, "min_features": 1, "max_features": None}
    target = check_target(len(y), y, Classification)
    items = Items(X.shape[1], None, **options)
    return Heuristic(option, X, target, items, None, lambda: EncodedTable.of(X, items.partition))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_f_score_is_scikit_learn_s_without_its_degrees_of_freedom(form):
    X, y = additive()
    X += 3
    found = f_score(form(X), check_target(120, y, Classification))
    np.testing.assert_allclose(118 * found, f_classif(X, y)[0])
    y = X[:, 0] + X[:, 1]
    found = f_score(form(X), check_target(120, y, Regression))
    np.testing.assert_allclose(118 * found, f_regression(X, y)[0])


def test_relief_sees_an_interaction_and_the_f_score_does_not():
    X, y = parity(400, 30)
    best = {
        o: set(np.argsort(heuristic(o, X, y)(np.arange(400)))[-4:]) for o in ("relief", "f_score")
    }
    assert {28, 29} <= best["relief"]
    assert not {28, 29} & best["f_score"]
