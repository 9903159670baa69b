"""C4.5, PART and OneR beyond WEKA's answers: weights, options, text and damaged models."""

import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier

from antlearn.learners import (
    C45Classifier,
    KStarClassifier,
    ModelTreeClassifier,
    OneRClassifier,
    PARTClassifier,
)


def noisy(n_rows=300):
    return make_classification(n_rows, 6, n_informative=4, flip_y=0.1, random_state=0)


@pytest.mark.parametrize("kind", [C45Classifier, PARTClassifier])
def test_weights_are_repeats(kind):
    X, y = noisy()
    random = np.random.default_rng(0)
    X[random.random(X.shape) < 0.1] = np.nan
    repeats = random.integers(4, size=len(y))
    weighted = kind().fit(X, y, sample_weight=repeats)
    repeated = kind().fit(X.repeat(repeats, axis=0), y.repeat(repeats))
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-9)


def test_adaboost_improves_on_one_tree_although_its_weights_sum_to_one():
    X, y = noisy(1300)
    one = C45Classifier().fit(X[:300], y[:300])
    boosted = AdaBoostClassifier(C45Classifier(), n_estimators=20).fit(X[:300], y[:300])
    assert boosted.estimators_[0].export_text() == one.export_text()
    assert boosted.score(X[300:], y[300:]) > one.score(X[300:], y[300:])


def test_options_shrink_the_tree():
    X, y = noisy(1000)
    X = pd.DataFrame(X.round()).astype("category")
    options = [{"prune": False}, {}, {"confidence": 0.001}, {"min_samples_leaf": 100}]
    sizes = [len(C45Classifier(**given).fit(X, y).tree_["columns"]) for given in options]
    assert sizes == sorted(set(sizes), reverse=True)


def test_an_empty_branch_answers_as_its_parent_and_a_gap_as_all_branches():
    def frame(values):
        return pd.DataFrame({"sky": pd.Categorical(values, ["clear", "fog", "rain"])})

    model = C45Classifier().fit(frame(["clear"] * 4 + ["rain"] * 6), list("aaaabbbbba"))
    assert model.export_text() == "sky = clear: a (4)\nsky = fog: a (0)\nsky = rain: b (6/1)"
    assert_allclose(model.predict_proba(frame(["fog", None, "rain"]))[:, 1], [0.5, 0.5, 5 / 6])


def test_one_r_prints_its_intervals_and_sends_a_cut_upwards():
    model = OneRClassifier(min_bucket_size=2).fit(np.arange(6.0)[:, None], list("aabbaa"))
    assert model.export_text().splitlines() == [
        "x0 < 1.5: a",
        "1.5 <= x0 < 3.5: b",
        "x0 >= 3.5: a",
        "x0 is missing: a",
    ]
    assert model.predict([[1.5], [3.5]]).tolist() == ["b", "a"]


def test_a_deep_tree_needs_no_stack():
    depth, found = 1500, []
    X, y = np.arange(depth + 1.0)[:, None], np.arange(depth + 1) % 2

    def work():
        model = C45Classifier(prune=False).fit(X, y, sample_weight=np.full(len(y), 100))
        found.extend([model.predict(X), model.export_text()])

    before = threading.stack_size(256 * 1024)
    try:
        thread = threading.Thread(target=work)
        thread.start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert_array_equal(found[0], y)
    assert "|   " * 1200 in found[1]


def arrays_of(model):
    if isinstance(model, KStarClassifier):
        return vars(model), ["row_classes_", "rows_"]
    arrays = getattr(model, "tree_", None) or getattr(model, "rules_", None) or model.trees_[0]
    return arrays, list(arrays)


@pytest.mark.parametrize(
    "kind", [C45Classifier, PARTClassifier, ModelTreeClassifier, KStarClassifier]
)
def test_damaged_arrays_are_refused(kind):
    X, y = noisy()
    model = kind().fit(X, y)
    arrays, names = arrays_of(model)
    for name in names:
        sound = arrays[name]
        damaged = [sound[:-1], sound[:0]]
        if sound.dtype.kind == "i":
            damaged += [np.full_like(sound, -1)]
            damaged += [] if name == "branches" else [np.full_like(sound, 2**62)]
        elif name != "thresholds":
            damaged += [np.full_like(sound, np.inf)]
        for arrays[name] in damaged:
            with pytest.raises(ValueError, match=r"damaged|rows|range"):
                model.predict(X)
        arrays[name] = sound
    assert model.score(X, y) > 0.8


def test_a_tree_with_a_cycle_is_refused():
    X, y = noisy()
    model = C45Classifier().fit(X, y)
    model.tree_["starts"][0] = 0
    with pytest.raises(ValueError, match="children of node 0 are out of order"):
        model.predict(X)
