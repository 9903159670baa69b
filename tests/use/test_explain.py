"""Each column's part in a prediction, in Python and as reasons on the command line."""

import json
import math
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from antlearn import AntPanelRegressor, load_model, plots, save_model
from antlearn.cli import main
from problems import untidy

FAMILIES = ["linear", "additive", "points", "trees", "kernel", "auto"]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_parts_and_one_constant_sum_to_the_score(panel, task, family, rows):
    model, rows = panel(task, family), rows[rows["t0"] > 0][:40]
    if task == "three classes":
        logs, sums = np.log(model.predict_proba(rows)), model.explain(rows).sum(axis=1)
        assert_allclose(np.diff(logs - sums).std(axis=0), 0, atol=1e-6)
        return
    said = model.decision_function(rows) if task == "two classes" else model.predict(rows)
    if model.best_params_.get("log_target"):
        # The highest predictions are capped.
        rows, said = rows[said < said.max()], np.log(said[said < said.max()])
    assert model.explain(rows).shape == (len(rows), 7)
    assert (said - model.explain(rows).sum(axis=1)).std() < 1e-6 * said.std()
    if task != "survival":
        assert_allclose(model.explain(untidy(task)[0]).mean(axis=0), 0, atol=0.12 * said.std())


@pytest.mark.parametrize("family", ["trees", "kernel"])
def test_they_are_the_shapley_values_by_their_definition(family, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.integers(3, size=400), "b": random.integers(2, size=400)})
    X["c"] = random.choice([*"xyzz"], 400)
    y = X["a"] * X["b"] + 2 * (X["c"] == "x") * (X["a"] > 0) + random.normal(size=400) / 9
    model = AntPanelRegressor(model=family, min_features=3, max_iter=1, random_state=0).fit(X, y)
    shares = [X[name].value_counts(normalize=True) for name in X]
    everyone = pd.DataFrame(product(*(each.index for each in shares)), columns=X.columns)
    weights = [math.prod(each) for each in product(*shares)]
    row, expected = X.iloc[0], pd.Series(0.0, X.columns)
    for order in permutations(X.columns):
        known = (everyone.assign(**row[list(order[:count])]) for count in range(4))
        expected[list(order)] += np.diff([model.predict(each) @ weights for each in known]) / 6
    save_model(model, tmp_path)
    assert_allclose(load_model(tmp_path).explain(X[:1])[0], expected, atol=1e-6)


def test_the_summary_holds_no_training_value_of_a_number(panel):
    typical = panel("numbers", "trees").panel_.background.codes[:, 1]
    assert np.isfinite(typical).sum() > 30
    assert not np.isin(typical, untidy("numbers")[0]["t0"]).any()


def test_reasons_raise_the_chance_of_the_positive_class(tmp_path, capsys):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["=risk", "shield"])
    table = X.assign(y=np.where(2 * X["=risk"] - X["shield"] > 0, "case", "control"))
    table.to_csv(file := tmp_path / "table.csv", index=False)
    options = ["--positive", "case", "--increasing", "=risk", "--decreasing", "shield"]
    assert main(["panel", str(file), *options, "--model", "points", "--out", str(tmp_path)]) == 0
    assert "The card" in (tmp_path / "report.html").read_text("utf-8")
    file.write_text("=risk,shield\n2,-1\n-2,-1\n-2,1\n")
    capsys.readouterr()
    assert main(["predict", str(tmp_path), str(file), "--reasons", "3", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["predictions"] == ["case", "control", "control"]
    assert found["reason_1"] == ["=risk", "shield", ""]
    assert found["reason_2"] == ["shield", "", ""]
    assert found["reason_3"] == [""] * 3
    assert main(["predict", str(tmp_path), str(file), "--reasons", "1"]) == 0
    assert capsys.readouterr().out.split()[1] == "case,'=risk"


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_a_plotted_curve_is_the_columns_part(panel, family):
    model, X = panel("two classes", family), untidy("two classes")[0]
    for name in X:
        assert plots.plot_curve(model, X, name, ax=Figure().add_subplot()).has_data()
    curve, rug = plots.plot_curve(model, X, "t0", ax=Figure().add_subplot()).lines[:2]
    assert np.isin(rug.get_xdata(), X["t0"]).all()
    values, drawn = np.r_[9930:10070:7.3], curve.get_data()
    parts = model.explain(X[: len(values)].assign(t0=values))[:, 1]
    # The plot is about the positive class, which is the first.
    assert np.corrcoef(np.interp(values, *drawn), parts)[0, 1] == pytest.approx(-1)


def test_a_direction_is_that_of_the_label_1_among_1_and_2(tmp_path):
    x = np.random.default_rng(0).normal(size=200)
    pd.DataFrame({"x": x, "y": np.where(x > 0, 1, 2)}).to_csv(tmp_path / "t.csv", index=False)
    options = ["--model", "linear", "--increasing", "x", "--out", str(tmp_path)]
    assert main(["panel", str(tmp_path / "t.csv"), *options]) == 0
    assert load_model(tmp_path).coefficients_["x"] < -1
