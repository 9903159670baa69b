"""A fit leaves its process as it found it, and works however that process is set up."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from numpy.testing import assert_equal
from sklearn import config_context
from sklearn.exceptions import FitFailedWarning
from threadpoolctl import threadpool_info, threadpool_limits

from antlearn import AntFeatureSelector, AntStackingClassifier
from problems import raw_frame
from searches import WRAPPERS, Maker, Unpicklable, outcome


def test_overlapping_fits_restore_the_warning_filters_and_blas(make):
    def state():
        return list(warnings.filters), [each["num_threads"] for each in threadpool_info()]

    def fit(n_rows):
        make(n_ants=2, max_iter=1, cv=2).fit(*make.data(n_rows))

    fit(40)
    with threadpool_limits(2), ThreadPoolExecutor(2) as threads:
        before = state()
        list(threads.map(fit, [40, 90, 40]))
        assert state() == before


@pytest.mark.parametrize("backend", ["threading", "multiprocessing", "sequential"])
@pytest.mark.parametrize("kind", WRAPPERS[:2])
@pytest.mark.filterwarnings("ignore:This process.*is multi-threaded")
def test_every_joblib_back_end_gives_one_result(kind, backend):
    # That back end starts new processes for each batch, and a robust selector has many batches.
    make = Maker(kind, "classic" if backend == "multiprocessing" else "robust")
    X, y = make.data()
    with joblib.parallel_config(backend):
        found = outcome(make(n_jobs=2, max_iter=1, cv=2).fit(X, y), X)
    assert_equal(found, outcome(make(max_iter=1, cv=2).fit(X, y), X))


def test_an_error_that_cannot_be_pickled_is_still_reported():
    model = AntFeatureSelector(Unpicklable(), n_jobs=2, cv=2, max_iter=1, random_state=0)
    with pytest.warns(FitFailedWarning, match="ArithmeticError.*three columns"):
        model.fit(*Maker("selector", "robust").data())


def test_pandas_output_changes_no_result(make):
    X, y = make.data()
    with config_context(transform_output="pandas"):
        model = make().fit(X, y)
        found, table = outcome(model, X), model.transform(X)
    assert_equal(found, make.usual_outcome())
    assert list(table.columns) == list(model.get_feature_names_out())


@pytest.mark.parametrize("strategy", ["robust", "classic"])
def test_pandas_output_breaks_no_default_member(strategy):
    model = AntStackingClassifier(strategy=strategy, cv=2, max_iter=2, random_state=0)
    with config_context(transform_output="pandas"):
        assert model.set_params(error_score="raise").fit(*raw_frame()).score(*raw_frame()) > 0.8
