import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntStackingClassifier,
    AntSVC,
    Candidate,
    _native,
)
from antlearn._search.executor import Executor
from antlearn._svm.evaluator import SVCEvaluator


def test_a_callback_stops_the_search_and_leaves_a_usable_model(make):
    seen = []
    X, y = make.data()
    model = make(max_iter=50, n_ants=10, callback=lambda p: seen.append(p) or p.iteration == 2).fit(
        X, y
    )
    assert (model.stop_reason_, model.n_iter_) == ("callback", 2)
    assert [progress.iteration for progress in seen] == [1, 2]
    assert 0 < seen[0].n_evaluations <= seen[1].n_evaluations <= model.n_evaluations_
    assert model.score(X, y) > 0.7


def test_stagnation(make):
    model = make(max_iter=500, n_iter_no_change=2).fit(*make.data())
    assert model.stop_reason_ == "stagnation"
    assert model.n_iter_ < 50


def test_max_time_is_passed_only_by_the_running_fits_and_the_refit(wrap, hooks, monkeypatch):
    # A clock on which each fit takes 50 ms, and nothing else takes any time.
    fits = []
    hooks.append(lambda *_: fits.append(None))
    monkeypatch.setattr(time, "monotonic", lambda: 0.05 * len(fits))
    X, y = wrap.data()
    model = wrap(max_time=1, max_iter=1000).fit(X, y)
    assert model.stop_reason_ == "max_time"
    assert 10 <= len(fits) <= 20 + 3 + len(getattr(model, "selected_", [1]))
    assert model.predict(X).shape == y.shape


def test_no_time_at_all_still_gives_a_model(every):
    X, y = every.data()
    model = every(max_time=0).fit(X, y)
    assert (model.stop_reason_, model.n_evaluations_) == ("max_time", 1)
    assert np.isfinite(model.best_score_)
    assert model.predict(X).shape == y.shape


def overlapping(n_rows):
    random = np.random.default_rng(0)
    return 100 * random.normal(size=(n_rows, 2)), random.integers(2, size=n_rows)


@pytest.mark.parametrize("engine", ["native", "sklearn"])
@pytest.mark.filterwarnings("ignore", category=ConvergenceWarning)
def test_a_hopeless_solve_is_bounded(engine):
    evaluator = SVCEvaluator(*overlapping(200), cv=2, engine=engine)
    [result] = evaluator.evaluate([Candidate((0, 1), {"C": 1e12, "gamma": 1e-5})])
    assert 0.3 < result.score < 0.7


SLOW_SVC = SVC(C=1e4, gamma=1e-3, max_iter=100_000)
HARD = Candidate((0, 1), {"C": 1e4, "gamma": 1e-3})


@pytest.mark.parametrize(
    "work",
    [
        lambda X, y: SVCEvaluator(X, y, engine="native", n_jobs=2).evaluate([HARD] * 50),
        lambda X, y: AntSVC(max_samples=None, max_iter=1000).fit(X, y),
        lambda X, y: AntFeatureSelector(SLOW_SVC, heuristic=None).fit(X, y),
        lambda X, y: AntStackingClassifier([("svc", SLOW_SVC)]).fit(X, y),
        lambda X, y: Executor(2).map_on_threads(time.sleep, [4, 4]),
    ],
    ids=["evaluator", "svc", "selector", "stack", "threads"],
)
@pytest.mark.filterwarnings("ignore", category=ConvergenceWarning)
def test_ctrl_c_is_answered_inside_a_solve(work):
    sent = []

    def interrupt():
        """The signal goes to the timer's thread. As on Windows, it ends no wait of another."""
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.5, interrupt)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            work(*overlapping(4000))
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    # A loose bound, for busy machines: benches/resilience.py measures the delay.
    assert time.monotonic() - sent[0] < 3


@pytest.mark.filterwarnings("ignore:There is no estimate")
@pytest.mark.parametrize("kind", [AntSVC, AntPanelClassifier])
def test_no_starts_and_no_substitutes_are_sought_without_time_for_them(kind, monkeypatch):
    kernels, evaluate = [], _native.EvidenceEngine.evaluate
    monkeypatch.setattr(
        _native.EvidenceEngine, "evaluate", lambda *a: kernels.extend(a[3]) or evaluate(*a)
    )
    codes = np.random.default_rng(0).integers(0, 100, (300, 14))
    X, y = pd.DataFrame(codes).add_prefix("c").astype("category"), codes[:, 0] > 50
    model = kind(max_time=0).fit(X, y)
    assert len(kernels) <= 1
    assert model.support_.sum() == 10
