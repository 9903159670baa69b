"""Very wide and very tall tables, faint columns, and the progress of a long fit."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from antlearn import AntPanelClassifier, AntPanelRegressor, load_model
from antlearn.cli import main

QUICK = {"model": "linear", "n_ants": 2, "max_iter": 1, "random_state": 0}


@pytest.fixture
def narrow_screen(monkeypatch):
    monkeypatch.setattr("antlearn._panel.builder.WIDE", 500)
    monkeypatch.setattr("antlearn._panel.screen._SHORTLIST", 30)


@pytest.mark.usefixtures("narrow_screen")
@pytest.mark.parametrize("as_frame", [False, True])
def test_a_screen_finds_the_columns_and_keeps_the_options(as_frame):
    X = np.random.default_rng(0).normal(size=(150, 2000))
    y = X[:, 1500] - X[:, 7] + X[:, 0] / 10
    X = pd.DataFrame(X).add_prefix("x") if as_frame else X
    options = {"keep": [900], "feature_groups": [[7, 1999]], "monotonic_cst": None}
    model = AntPanelRegressor(max_features=4, **options, **QUICK).fit(X, y)
    assert model.get_support(indices=True).tolist() == [7, 900, 1500, 1999]
    assert model.feature_importances_.shape == (2000,)
    assert model.narrow(X, y, max_features=2).get_support(indices=True).tolist() == [900, 1500]


@pytest.mark.usefixtures("narrow_screen")
def test_a_screen_does_not_flatter_noise():
    claims, baselines = [], []
    for seed in range(4):
        random = np.random.default_rng(seed)
        model = AntPanelClassifier(**QUICK).fit(random.normal(size=(100, 3000)), np.arange(100) % 2)
        claims.append(model.estimated_score_)
        baselines.append(model.baseline_score_)
    assert max(np.mean(claims), np.mean(baselines)) < 0.57


@pytest.mark.usefixtures("narrow_screen")
def test_a_screen_sees_gaps_and_a_budget_and_names_its_baseline():
    random = np.random.default_rng(0)
    X, is_gone = random.normal(size=(150, 2000)), random.random(150) < 0.4
    X[is_gone, 0] = np.nan
    X[:, 100:] += X[:, [3]]
    y = 2 * is_gone + X[:, 3] + X[:, 5] / 2 + random.normal(size=150) / 4
    costs = {"feature_costs": np.where(np.arange(2000) < 10, 1, 100), "max_cost": 3}
    model = AntPanelRegressor(min_features=3, **costs, **QUICK).fit(X, y)
    assert model.get_support(indices=True).tolist() == [0, 3, 5]
    assert model._result_.baseline_columns == "the 30 best single features"


def test_infinity_outside_the_sample_is_named_by_its_own_row():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    X[2500, 3] = np.inf
    with pytest.raises(ValueError, match="infinity in row 2500 of column 3"):
        AntPanelRegressor(max_samples=100, **QUICK).fit(X, X[:, 0])


def test_narrowing_a_panel_to_its_own_size_changes_nothing():
    random = np.random.default_rng(0)
    X = random.normal(size=(3060, 40))
    y = (X[:, :3] @ [1, 0.8, 0.6] + random.normal(size=3060))[:60]
    model = AntPanelRegressor(model="linear", max_features=10, random_state=0).fit(X[:60], y)
    same = model.narrow(X[:60], y, max_features=model.support_.sum())
    assert_array_equal(same.support_, model.support_)


def test_more_rows_decide_among_faint_columns():
    random = np.random.default_rng(0)
    X = random.normal(size=(100_000, 20))
    y = 0.04 * X[:, :5].sum(axis=1) + random.normal(size=100_000)
    model = AntPanelRegressor(max_features=5, **QUICK).fit(X, y)
    assert model.get_support(indices=True).tolist() == [0, 1, 2, 3, 4]


def test_a_model_of_a_sample_gives_a_rare_class_its_true_chance(monkeypatch):
    monkeypatch.setattr("antlearn._panel.builder.MOST_FITTED_CELLS", 4000)
    random = np.random.default_rng(0)
    X = random.normal(size=(30_000, 2))
    y = random.random(30_000) < 0.005 * np.exp(X[:, 0])
    model = AntPanelClassifier(max_samples=2000, **QUICK).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.1)


def test_every_stage_shows_and_threads_change_nothing_under_a_time_limit(capsys):
    X = np.random.default_rng(0).normal(size=(800, 6))
    options, y = QUICK | {"model": "auto", "max_features": 3}, X[:, 0] * X[:, 1] + X[:, 2]
    one = AntPanelRegressor(**options).fit(X, y)
    two = AntPanelRegressor(n_jobs=2, max_time=1000, verbose=1, **options).fit(X, y)
    assert_array_equal(one.predict(X), two.predict(X))
    assert one.estimated_score_ == two.estimated_score_
    shown, stages = (
        capsys.readouterr().err,
        ["table", "ranking", "ants", "trying", "estim", "fitting"],
    )
    assert sorted(stages, key=shown.index) == stages


@pytest.fixture
def small_limits(monkeypatch):
    for module in ("portion", "formats"):
        monkeypatch.setattr(f"antlearn.cli._files.{module}.MAX_CELLS", 30_000)
    monkeypatch.setattr("antlearn.cli._files.portion._FEWEST_ROWS", 100)
    monkeypatch.setattr("antlearn.cli._files.formats._PIECE", 50_000)
    monkeypatch.setattr("antlearn.cli._commands.panel.SAMPLED_CELLS", 10_000)
    monkeypatch.setattr("antlearn._report.html._picture", lambda *_: "")


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("name", ["rows.csv", "rows.csv.gz", "rows.parquet", "parts.parquet"])
def test_a_file_with_too_many_cells(name, tmp_path, capsys):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(4000, 18)).round(3)).add_prefix("x")
    table["note"] = random.choice(['say "a,\nb"', "plain"], 4000)
    table["y"] = 3 * table["x5"] + 2 * (table["note"] == "plain") + random.normal(size=4000) / 10
    # The order of the file must not matter to its sample.
    table, path = table.sort_values("y"), tmp_path / name
    if "parts" in name:
        table.assign(x0=np.where(table["x0"] > 0, "a", "b")).to_parquet(
            path, partition_cols=["x0"], index=False
        )
    else:
        (table.to_csv if "csv" in name else table.to_parquet)(path, index=False)
    out = str(tmp_path / "out")
    fit = ["--target", "y", "--max-features", "2", "--json"]
    assert (
        main(["panel", str(path), *fit, "--model", "linear", "--increasing", "x5", "--out", out])
        == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert (found["selected"], found["n_rows"], found["n_features"]) == (["x5", "note"], 4000, 19)
    assert found["n_held_out"] == 4000
    assert load_model(out).coefficients_["x5"] == pytest.approx(3, abs=0.005)
    assert main(["predict", out, str(path), "--json"]) == 0
    said = json.loads(capsys.readouterr().out)["predictions"]
    assert np.abs(np.sort(said) - table["y"]).max() < 0.5
    assert main(["select", str(path), *fit]) == 1
    assert "more than the 30,000 cells" in capsys.readouterr().err


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize(("name", "first_line"), [("rows.csv", 2), ("rows.parquet", 1)])
def test_a_tall_file_s_score_is_that_of_its_model(name, first_line, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("antlearn.cli._tall.MOST_FITTED_CELLS", 25_000)
    monkeypatch.setattr("antlearn.cli._files.portion.MAX_CELLS", 50_000)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(16_000, 10)).round(3)).add_prefix("x")
    shops = random.integers(500, size=16_000)
    table["shop"] = [f"s{at}" for at in shops]
    noise = random.normal(size=16_000) / 2
    table["y"] = (table["x0"] / 2 + random.normal(size=500)[shops] + noise).round(3)
    table.index = "p" + table.index.astype(str)
    known, new, path, out = table[:12_000], table[12_000:], tmp_path / name, tmp_path / "out"
    known.to_csv(path, index=False) if "csv" in name else known.to_parquet(path)
    both = ["--missing-in", "x9", "9", "--json"]
    fit = ["--target", "y", "--max-features", "2", "--model", "linear", "--out", str(out)]
    assert main(["panel", str(path), *fit, *both]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["n_rows"] < len(known)
    assert found["score"] == pytest.approx(load_model(out).score(new, new["y"]), abs=0.03)
    scored = pd.read_csv(out / "held-out.csv")
    assert_array_equal(known["y"].iloc[scored["row"] - first_line], scored["y"])
    named = [] if "csv" in name else ["--id", "patient"]
    assert main(["predict", str(out), str(path), *named, *both]) == 0
