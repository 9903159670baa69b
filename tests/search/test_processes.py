"""Seeds, workers, forks, pickles and clusters."""

import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from antlearn import Candidate
from antlearn._wrapped.evaluator import EstimatorEvaluator
from searches import ROBUST, Maker, PlainClassifier, outcome


def test_workers_do_not_change_the_result(make):
    X, y = make.data()
    assert_equal(outcome(make(n_jobs=2).fit(X, y), X), make.usual_outcome())


@pytest.mark.parametrize("seed", [0, None])
def test_the_global_generators_are_untouched(make, seed):
    def states():
        return random.getstate(), np.random.get_state()  # noqa: NPY002

    before = states()
    make(random_state=seed, max_iter=1).fit(*make.data())
    assert_equal(states(), before)


def test_a_second_fit_reuses_nothing(make):
    X, y = make.data()
    other = make.data(60, seed=1)
    model = make(max_iter=1).fit(*other).set_params(max_iter=3)
    assert_equal(outcome(model.fit(X, y), X), make.usual_outcome())


@pytest.mark.parametrize("kind", ["svc", "selector"])
def test_a_selector_works_inside_a_grid_search(kind):
    make = Maker(kind, "robust")
    pipeline = make_pipeline(make(), PlainClassifier())
    option = f"{pipeline.steps[0][0]}__max_features"
    search = GridSearchCV(pipeline, {option: [1, 2]}, cv=2).fit(*make.data())
    assert search.best_params_ == {option: 2}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.parametrize(("kind", "n_jobs"), [("svc", 2), ("selector", 1), ("stack", 1)])
def test_a_forked_child_can_fit_again(kind, n_jobs):
    make = Maker(kind, "robust")
    model = make(n_jobs=n_jobs).fit(*make.data())
    child = multiprocessing.get_context("fork").Process(target=model.fit, args=make.data())
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_fitted_models_predict_the_same_in_a_new_process():
    makers = [Maker(*each) for each in ROBUST]
    X = makers[0].data()[0]
    models = [make(max_iter=1).fit(*make.data()) for make in makers]
    code = (
        "import pickle, sys; models, X = pickle.load(sys.stdin.buffer);"
        "pickle.dump([model.predict(X) for model in models], sys.stdout.buffer)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps((models, X)),
        capture_output=True,
        check=True,
        cwd=Path(__file__).parents[1],
    )
    assert_equal(pickle.loads(done.stdout), [model.predict(X) for model in models])


def test_a_dask_cluster_gives_the_same_result_even_if_a_worker_is_killed():
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):

        def kill_one(progress):
            if progress.iteration == 1:
                pid = next(iter(client.run(os.getpid).values()))
                # Windows has no SIGKILL, and there SIGTERM is just as sudden.
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))

        for kind, callback in [("svc", None), ("stack", None), ("selector", kill_one)]:
            make = Maker(kind, "classic")
            X, y = make.data()
            with distributed.get_task_stream() as stream, joblib.parallel_config("dask"):
                model = make(callback=callback).fit(X, y)
            assert len(stream.data) > 3
            assert_equal(outcome(model, X), make.usual_outcome())

        client.wait_for_workers(2)
        forest = EstimatorEvaluator(RandomForestClassifier(10), X, y, cv=2)
        with distributed.get_task_stream() as stream, joblib.parallel_config("dask"):
            forest.evaluate([Candidate((1,)), Candidate((4,))])
        # The table, the folds and the two candidates, and none of the forests' trees.
        assert 2 <= len(stream.data) <= 4
