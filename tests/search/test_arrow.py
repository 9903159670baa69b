"""Arrow tables, and pandas frames of Arrow's types, give what the plain frame gives."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB

from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelSurvival,
    AntStackingClassifier,
    AntSVC,
    plots,
)
from antlearn.learners import C45Classifier

QUICK = {"max_iter": 1, "n_ants": 2, "cv": 2, "random_state": 0}
MODELS = [
    AntPanelClassifier(model="linear", min_features=5, **QUICK),
    AntSVC(min_features=5, **QUICK),
    AntFeatureSelector(HistGradientBoostingClassifier(max_iter=3), min_features=5, **QUICK),
    AntStackingClassifier([("bayes", GaussianNB()), ("tree", C45Classifier())], **QUICK),
    C45Classifier(),
]
FORMS = {
    "table": pa.table,
    "batch": pa.record_batch,
    "backed": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "dose": np.where(random.random(60) < 0.1, np.nan, random.normal(size=60)),
            "arm": pd.Categorical(random.choice(["b", "a", None], 60), ["b", "a"]),
            "ward": pd.Categorical(random.choice([7, 10], 60)),
            "count": random.integers(5, size=60),
            "smokes": random.random(60) < 0.5,
        }
    )
    return X, np.where((X["arm"] == "a") ^ (X["dose"] > 1), "ill", "well")


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("form", FORMS)
def test_a_fit_and_its_predictions_are_those_of_the_plain_frame(data, model, form):
    X, y = data
    table, plain = FORMS[form](X), clone(model).fit(X, y)
    model = clone(model).fit(table, pa.chunked_array([pa.array(y).dictionary_encode()]))
    assert list(model.feature_names_in_) == list(X)
    for found in (model.predict_proba(table), model.predict_proba(X), plain.predict_proba(table)):
        np.testing.assert_allclose(found, plain.predict_proba(X))
    if hasattr(model, "narrow"):
        assert model.transform(table).shape == X.shape
        assert model.narrow(table, y, max_features=5).estimated_score_ == plain.estimated_score_
        assert len(model.held_out_importances(table, y)) == 5


def test_text_dates_and_times_to_an_event(data):
    X = data[0].assign(arm=data[0]["arm"].astype(str), seen=pd.date_range("2020", periods=60).date)
    y = pd.DataFrame({"time": 1.0 + X["count"], "event": data[1] == "ill"})
    model = AntPanelSurvival(model="linear", min_features=6, **QUICK)
    expected = model.fit(X, y).predict(X)
    for form in FORMS.values():
        np.testing.assert_allclose(model.fit(form(X), form(y)).predict(form(X)), expected)


def test_a_dictionary_may_hold_a_null_or_a_value_twice():
    codes = pa.array(np.arange(60) % 4, pa.int8())
    arm = pa.DictionaryArray.from_arrays(codes, ["a", None, "b", "a"])
    X, y = pa.table({"arm": arm}), np.arange(60) % 4 == 2
    model = AntPanelClassifier(model="linear", **QUICK).fit(X, y)
    assert model.score(X, y) == 1
    assert len(plots.plot_effect(model, X, "arm").get_yticks()) == 3
