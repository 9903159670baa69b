"""The multi-response model tree, against models that can be worked out."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from antlearn.learners import ModelTreeClassifier


def test_a_linear_chance_is_pruned_to_least_squares_on_its_column():
    random = np.random.default_rng(0)
    X = random.random((2000, 1)).round(1)
    y = random.random(2000) < 0.1 + 0.8 * X[:, 0]
    [tree] = ModelTreeClassifier().fit(X, y).trees_
    assert_allclose(tree["values"], [[2000, *np.polyfit(X[:, 0], y, 1)[::-1]]], rtol=1e-6)


def test_smoothing_blends_a_leaf_with_its_parent():
    X = np.arange(40.0)[:, None]
    y = X[:, 0] >= 20
    rough = ModelTreeClassifier(smoothing=0).fit(X, y)
    assert rough.export_text() == "True:\n  x0 <= 19.5: 0 (20)\n  x0 > 19.5: 1 (20)"
    parent = np.polyval(np.polyfit(X[:, 0], y, 1), X[:, 0])
    smooth = ModelTreeClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert_allclose(smooth, np.clip((20 * y + 15 * parent) / 35, 0, 1), atol=1e-6)


def test_it_finds_the_member_to_trust_among_collinear_probabilities():
    random = np.random.default_rng(0)
    good, useless = random.dirichlet([0.3] * 3, (2, 900))
    X, y = np.hstack([useless, good, good]), good.argmax(axis=1)
    assert ModelTreeClassifier().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.95


def test_it_learns_what_no_linear_model_can():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"size": random.normal(size=900), "kind": random.choice(list("abc"), 900)})
    y = (X["size"] > 0) ^ (X["kind"] == "b")
    model = ModelTreeClassifier().fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > 0.95
    assert "[kind in {" in model.export_text()
