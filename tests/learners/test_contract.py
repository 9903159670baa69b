"""What holds for every learner: the tables that it reads, and what it keeps."""

import pickle
import signal
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from antlearn import AntStackingClassifier
from antlearn.learners import (
    C45Classifier,
    KStarClassifier,
    ModelTreeClassifier,
    OneRClassifier,
    PARTClassifier,
    classic_pool,
)

POOL = dict(classic_pool()) | {"model_tree": ModelTreeClassifier()}
OWN = ["one_r", "c45", "part", "kstar", "model_tree", "naive_bayes"]


@pytest.fixture(params=OWN)
def learner(request):
    return clone(POOL[request.param])


def table(n_rows=120):
    """The colour tells the class, and the size does not."""
    random = np.random.default_rng(0)
    colour = random.choice(["red", "green", "blue"], n_rows)
    y = np.where(colour == "green", "go", "stop")
    columns = {"size": random.normal(size=n_rows).tolist(), "colour": colour.tolist()}
    columns["size"][3] = columns["colour"][5] = None
    return columns, y


@pytest.mark.parametrize("name", POOL)
def test_pandas_and_polars_frames_with_gaps_give_one_answer(name):
    columns, y = table()
    frames = pd.DataFrame(columns), pl.DataFrame(columns)
    models = [clone(POOL[name]).fit(X, y) for X in frames]
    assert_allclose(*(model.predict_proba(X) for model, X in zip(models, frames, strict=True)))
    assert models[0].score(frames[0], y) >= (0.5 if name == "zero_r" else 0.97)


def test_an_unseen_category_is_a_gap(learner):
    columns, y = table()
    asked = pd.DataFrame({"size": [0.1, 0.1], "colour": ["mauve", None]})
    assert_array_equal(*learner.fit(pd.DataFrame(columns), y).predict_proba(asked))


def test_a_fitted_learner_is_plain_data(learner):
    def is_plain(value):
        if isinstance(value, dict):
            return is_plain([*value, *value.values()])
        if isinstance(value, list):
            return all(map(is_plain, value))
        return type(value) in (np.ndarray, str, int, float, bool)

    columns, y = table()
    X = pd.DataFrame(columns)
    assert is_plain(vars(learner.fit(X, y)))
    copy = pickle.loads(pickle.dumps(learner))
    assert_array_equal(copy.predict_proba(X), learner.predict_proba(X))


def test_the_short_way_round_the_checks_changes_nothing(learner):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = (X[:, 0] > 0) * 5 - 2
    checked = clone(learner).fit(X.tolist(), y.tolist())
    assert_array_equal(learner.fit(X, y).predict_proba(X), checked.predict_proba(X.tolist()))
    assert_array_equal(learner.classes_, [-2, 3])


ODD_COLUMNS = {
    "empty": np.full(40, np.nan),
    "no categories": pd.Categorical([None] * 40),
    "constant": np.full(40, 0.1),
    "identifiers": [f"row {at}" for at in range(40)],
    "huge": np.linspace(-1, 1, 40) * 1.7e308,
    "two extremes": np.repeat([-1.7e308, 1.7e308], 20),
    "tiny": np.arange(40) * 5e-324,
    "neighbouring floats": np.repeat([1e17, np.nextafter(1e17, np.inf)], 20),
}


@pytest.mark.parametrize("column", ODD_COLUMNS)
def test_odd_columns_give_probabilities(learner, column):
    X = pd.DataFrame({"odd": ODD_COLUMNS[column]})
    probabilities = learner.fit(X, np.arange(40) // 20).predict_proba(X)
    assert (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)


def test_one_row_is_enough(learner):
    assert learner.fit([[1.0]], ["only"]).predict([[2.0], [np.nan]]).tolist() == ["only"] * 2


def test_a_failed_fit_leaves_no_old_model(learner):
    learner.fit(np.eye(4), [0, 1, 0, 1])
    with pytest.raises(ValueError, match="infinity in row 1 of column 0"):
        learner.fit(np.array([[0.0], [np.inf]]), np.array([0, 1]))
    with pytest.raises(NotFittedError):
        learner.predict(np.ones((1, 1)))


@pytest.mark.parametrize(
    ("model", "text"),
    [
        (C45Classifier(confidence=0), "confidence=0 must be above 0"),
        (C45Classifier(prune="no"), "prune='no' must be one of"),
        (PARTClassifier(confidence=0.9), "confidence=0.9 must be from 0 to 0.5"),
        (PARTClassifier(min_samples_leaf=0), "min_samples_leaf=0 must be at least 1"),
        (OneRClassifier(min_bucket_size=0), "min_bucket_size=0 must be at least 1"),
        (KStarClassifier(blend=20), "blend=20 must be from 0 to 1"),
        (ModelTreeClassifier(smoothing=-1), "smoothing=-1 must be"),
        (ModelTreeClassifier(min_samples_split=1), "min_samples_split=1 must be at least 2"),
    ],
)
def test_a_bad_option_is_named(model, text):
    with pytest.raises(ValueError, match=text):
        model.fit(np.eye(4), [0, 1, 0, 1])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("name", ["c45", "part", "kstar", "model_tree"])
def test_a_signal_stops_long_work(name):
    def stop(*_):
        raise TimeoutError

    random = np.random.default_rng(0)
    X = random.integers(4, size=(100_000, 30)).astype(float)
    y = random.integers(20, size=len(X))
    before = signal.signal(signal.SIGVTALRM, stop)
    started = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.15)
        with pytest.raises(TimeoutError):
            clone(POOL[name]).fit(X, y).predict(X)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert time.process_time() - started < 1


def test_the_pool_serves_as_members_and_as_meta_learners():
    columns, y = table(60)
    X = pd.DataFrame(columns)
    stack = AntStackingClassifier(
        classic_pool(),
        classic_pool(),
        strategy="classic",
        n_ants=10,
        max_iter=2,
        cv=2,
        error_score="raise",
        random_state=0,
    )
    assert stack.fit(X, y).score(X, y) > 0.95


def test_neighbours_count_a_range_and_a_change_of_category_alike():
    X = pd.DataFrame({"size": [0.0, 500.0, 250.0], "colour": ["red", "red", "blue"]})
    first, second, third = clone(POOL["ib1"])[0].fit_transform(X)
    assert np.sum((first - second) ** 2) == pytest.approx(1)
    assert np.sum((first - third) ** 2) == pytest.approx(1 + 0.5**2)
