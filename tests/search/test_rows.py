"""Groups, weights, splitters and rare classes."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_equal
from sklearn.metrics import make_scorer
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from antlearn import AntStackingRegressor
from searches import WRAPPERS, Maker, Plain, PlainRegressor, outcome


@pytest.fixture
def meetings(monkeypatch, hooks):
    """The first column of the training rows and of the test rows, for each prediction."""
    met, design = [], Plain._design
    hooks.append(lambda model, X, *_: setattr(model, "seen", X[:, 0]))

    def spy(model, X):
        if hasattr(model, "slopes_"):
            met.append((model.seen, X[:, 0]))
        return design(model, X)

    monkeypatch.setattr(Plain, "_design", spy)
    return met


def with_first_column(make, **options):
    return make(**options, **{"keep": [0]} if make.kind == "selector" else {})


@pytest.mark.parametrize("cv", [3, GroupKFold(3)], ids=["number", "splitter"])
def test_no_group_lies_on_both_sides(wrap, meetings, cv):
    X, y = wrap.data()
    X[:, 0] = groups = np.arange(90) % 15
    with_first_column(wrap, cv=cv).fit(X, y, groups=groups)
    # A fit that is made for its importances alone predicts its own rows, and no score is kept.
    scored = [(train, test) for train, test in meetings if not np.array_equal(train, test)]
    assert len(scored) > len(meetings) / 2
    assert not any(set(train) & set(test) for train, test in scored)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_that_breaks_groups_is_refused(every):
    with pytest.raises(ValueError, match="on both sides"):
        every(cv=KFold(3)).fit(*every.data(), groups=np.arange(90) % 15)


@pytest.mark.parametrize("kind", ["stack", "regressor"])
@pytest.mark.parametrize("strategy", ["robust", "classic"])
def test_in_a_stack_no_later_row_trains_an_earlier_prediction(kind, strategy, meetings):
    make = Maker(kind, strategy)
    X, y = make.data()
    X[:, 0] = np.arange(90)
    make(cv=TimeSeriesSplit(4)).fit(X, y)
    assert meetings
    assert all(train.max() < test.min() for train, test in meetings)


@pytest.mark.parametrize(
    "cv",
    [
        lambda: TimeSeriesSplit(3),
        lambda: RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        lambda: ShuffleSplit(1, test_size=0.4, random_state=0),
        lambda: KFold(3).split(range(90)),
    ],
    ids=["time", "repeated", "single", "generator"],
)
def test_any_splitter_works(make, cv):
    X, y = make.data()
    assert make(cv=cv(), n_ants=10).fit(X, y).score(X, y) > 0.75


@pytest.mark.parametrize("kind", WRAPPERS)
@pytest.mark.parametrize("strategy", ["robust", "classic"])
def test_weights_reach_every_fit_and_score_rightly_sliced(kind, strategy, hooks):
    wrap = Maker(kind, strategy)
    X, y = wrap.data()
    weight_of = {"fit": [], "score": []}
    hooks.append(lambda model, X, y, weights: weight_of["fit"].append((y, weights)))

    def metric(y, predicted, sample_weight):
        weight_of["score"].append((y, sample_weight))
        return -np.average(np.abs(y - predicted), weights=sample_weight)

    wrap(scoring=make_scorer(metric)).fit(X, y, sample_weight=1 + y**2)
    for calls in weight_of.values():
        assert calls
        assert all(np.array_equal(weights, 1 + y**2) for y, weights in calls)


def test_rows_without_weight_teach_nothing(every):
    X, y = every.data(180)
    misleading = np.concatenate([X[:80], -X[80:]])
    model = every(n_ants=10).fit(misleading, y, sample_weight=np.arange(180) < 80)
    assert model.score(X[80:], y[80:]) > 0.8


def test_groups_and_weights_pass_through_a_pipeline(make):
    X, y = make.data()
    make = partial(make, n_ants=2, max_iter=1)
    given = {"groups": np.arange(90) % 15, "sample_weight": 1.0 + np.arange(90) % 4}
    expected = outcome(make().fit(X, y, **given), X)
    for routing, prefix in [(False, "ants__"), (True, "")]:
        pipeline = Pipeline([("same", FunctionTransformer()), ("ants", make())])
        with sklearn.config_context(enable_metadata_routing=routing):
            pipeline.fit(X, y, **{prefix + name: values for name, values in given.items()})
        assert_equal(outcome(pipeline[-1], X), expected)
    unweighted = make().fit(X, y, groups=given["groups"])
    assert not np.array_equal(unweighted.history_["score"], expected["history"]["score"])


@pytest.mark.parametrize("kind", ["svc", "selector", "stack"])
@pytest.mark.parametrize("strategy", ["robust", "classic"])
def test_rare_and_absent_classes_are_named_and_the_fit_goes_on(kind, strategy):
    make = Maker(kind, strategy)
    X, y = make.data()
    labels = np.array(["no", "yes"], dtype=object)[y]
    labels[:3] = "one", "two", "two"
    y = pd.Series(pd.Categorical(labels, ["no", "yes", "one", "two", "none"]))
    with pytest.warns(UserWarning, match="'one' has 1, 'two' has 2, 'none' has 0"):
        model = make(n_ants=10).fit(X, y)
    assert model.classes_.tolist() == ["no", "one", "two", "yes"]
    assert model.score(X, y) > 0.7


def test_a_sample_keeps_the_search_small_and_the_rare_class_in_it(hooks):
    make = Maker("selector", "robust")
    X, y = make.data(2000)
    y[:15] = 2
    fits = []
    hooks.append(lambda model, X, y, _: fits.append(np.bincount(y, minlength=3)))
    make(max_samples=150).fit(X, y)
    searched, scored, final = fits[:-4], fits[-4:-1], fits[-1]
    assert (final.sum(), sum(counts.sum() for counts in scored)) == (2000, 4000)
    assert max(counts.sum() for counts in searched) <= 150
    assert min(counts[2] for counts in searched) >= 4


@pytest.mark.parametrize("strategy", ["robust", "classic"])
@pytest.mark.parametrize("kind", ["svr", "regressor"])
def test_a_regression_fits_a_table_far_larger_than_its_sample(kind, strategy):
    make = Maker(kind, strategy)
    X, y = make.data(1500)
    model = make(max_samples=150, cv=5, n_ants=10).fit(X, y)
    assert getattr(model, "estimated_score_", model.best_score_) > 0.9
    assert model.score(*make.data(500, seed=1)) > 0.9


@pytest.mark.parametrize("groups", [None, np.arange(1000), np.arange(1000) // 2])
@pytest.mark.parametrize("strategy", ["robust", "classic"])
@pytest.mark.parametrize("size", [200, 500, 900])
def test_every_fold_has_its_share_of_a_sample(size, strategy, groups, meetings):
    X, y = Maker("svr", strategy).data(1000)
    options = {"strategy": strategy, "max_samples": size, "max_iter": 1, "random_state": 0}
    AntStackingRegressor([("plain", PlainRegressor())], **options).fit(X, y, groups=groups)
    assert [len(test) / size for _, test in meetings] == pytest.approx([0.2] * 5, abs=0.06)
