"""Regression, costs, IDs, time, probabilities and outside cohorts."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer

from antlearn import AntFeatureSelector, AntSVC, load_model, save_model

pytestmark = pytest.mark.usefixtures("no_plots", "fits")


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


@pytest.fixture
def frame(frame):
    """The classes now overlap."""
    return frame.assign(signal=frame["signal"] + np.random.default_rng(1).normal(0, 4, 40))


@pytest.mark.parametrize("command", [["select"], ["stack"], ["select", "--strategy", "classic"]])
def test_a_continuous_target_is_a_regression(run, save, frame, tmp_path, command):
    unexplained = 100 * (frame.index % 7)
    path = save(frame.assign(kind=1000 * frame["signal"] + 900 * frame["noise"] + unexplained))
    report = json.loads(run(*command, path, "--json", "--out", tmp_path / "run").out)
    assert (report["task"], report["scoring"], len(report["metrics"])) == ("regression", "r2", 4)
    assert report["interval"][0] < report["score"] == report["metrics"]["r2"] > 0.8
    predicted = table(run("predict", tmp_path / "run", path).out)["kind"].astype(float)
    assert_allclose(predicted, load_model(tmp_path / "run").predict(frame.drop(columns="kind")))
    assert "is a regression" in run("predict", tmp_path / "run", path, "--probabilities").err


def test_a_few_whole_numbers_are_a_regression_only_on_request(run, save, frame):
    path = save(frame.assign(kind=[1, 2, 3, 4] * 10))
    tasks = [
        json.loads(run("select", path, "--json", *more).out)["task"]
        for more in ([], ["--regression"])
    ]
    assert tasks == ["classification", "regression"]
    assert "needs finite numbers" in run("select", path, "--regression", "--target", "colour").err


def test_ids_probabilities_and_a_threshold(run, save, frame, tmp_path):
    ids = ["0012", "NA", "?", "=1+1", *(f"{at:04}" for at in range(36))]
    path = save(frame.assign(person=ids))
    run("select", path, "--id", "person", "--positive", "01", "--out", tmp_path)
    model, X = load_model(tmp_path), frame.drop(columns="kind")
    assert "person" not in model.feature_names_in_
    assert table((tmp_path / "held-out.csv").read_text("utf-8-sig"))["person"][0] == "0012"

    options = (
        "--id",
        "person",
        "--probabilities",
        "--threshold",
        0.2,
        "--out",
        tmp_path / "said.csv",
    )
    assert run("predict", tmp_path, path, *options).out == ""
    said = table((tmp_path / "said.csv").read_text())
    assert said["person"][:4].tolist() == ["0012", "NA", "?", "'=1+1"]
    assert_allclose(
        said[["probability_01", "probability_02"]].astype(float), model.predict_proba(X)
    )
    assert (said["kind"] == "01").tolist() == (model.predict_proba(X)[:, 0] >= 0.2).tolist()
    assert said["kind"].tolist() != model.predict(X).tolist()
    assert "would overwrite the input" in run("predict", tmp_path, path, "--out", path).err


def test_evaluate_gives_the_metrics_of_scikit_learn(run, save, frame, tmp_path):
    frame = frame.assign(kind=np.arange(40) % 2)
    save_model(model := AntSVC().fit(frame.drop(columns="kind"), frame["kind"]), tmp_path)
    cohort = frame.assign(signal=frame["signal"] + 2)
    report = json.loads(run("evaluate", tmp_path, save(cohort), "--json").out)
    assert report["interval"][0] < report["score"] < report["interval"][1]
    assert len(report["metrics"]) >= 8
    for name, value in report["metrics"].items():
        assert value == pytest.approx(
            get_scorer(name)(model, cohort.drop(columns="kind"), cohort["kind"])
        )
    other = run("evaluate", tmp_path, save(cohort.assign(kind=[0, 7] * 20)))
    assert (other.status, "never saw the classes '7'" in other.err) == (0, True)
    assert (
        "none of the model's classes"
        in run("evaluate", tmp_path, save(cohort.assign(kind="x"))).err
    )


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ("test,eur\nsignal,9\nnoise,1.5\nkind,3\n", None),
        ("test;eur\nsignal;9\nnoise;1,5\n", None),
        ("signal,9\nnoise,1\n", "needs a header"),
        ("test,eur\nsgnal,9\n", "did you mean 'signal'"),
        ("test,eur\nsignal,9\nsignal,1\n", "two costs"),
        ("test,eur\nsignal,-9\nnoise,\n", "a number from 0 up for 'signal'"),
    ],
)
def test_costs(run, save, frame, tmp_path, costs, message):
    (tmp_path / "costs.csv").write_text(costs)
    options = "--costs", tmp_path / "costs.csv", "--max-cost", 2, "--keep", "noise", "--json"
    result = run("select", save(frame), *options)
    if message:
        assert message in result.err
    else:
        assert [json.loads(result.out)[key] for key in ("selected", "cost")] == [["noise"], 1.5]


@pytest.mark.parametrize("command", [["select"], ["stack"], ["select", "--strategy", "classic"]])
def test_with_time_only_later_rows_are_validated_on(run, save, frame, fits, command):
    days = np.random.default_rng(0).permutation(40) // 2
    path = save(frame.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")))
    assert run(*command, path, "--time", "day").status == 0
    for fit in fits:
        own = days[fit.X.index]
        assert "day" not in fit.X
        assert all(own[train].max() < own[test].min() for train, test in fit.model.cv)


@pytest.mark.parametrize("model", [AntSVC(), AntFeatureSelector(LogisticRegression())])
def test_a_model_of_an_array_takes_a_file_by_position(run, save, frame, tmp_path, model):
    X, y = frame[["noise", "signal"]], frame["kind"] == "02"
    save_model(model.fit(X.to_numpy(), y.to_numpy()), tmp_path)
    said = json.loads(run("predict", tmp_path, save(X), "--json").out)
    assert said["predictions"] == model.predict(X.to_numpy()).tolist()
    assert "2 columns without names" in run("predict", tmp_path, save(frame)).err


def test_a_model_from_python_gets_each_column_in_its_own_type(run, save, frame, tmp_path):
    X = frame[["signal", "colour"]].assign(
        ward=pd.Categorical([7, 10, 10, 7, 7] * 8),
        smokes=np.arange(40) % 3 == 0,
        seen=pd.date_range("2024-01-01", periods=40),
    )
    save_model(model := AntSVC(min_features=5).fit(X, frame["kind"]), tmp_path / "mine.skops")
    result = run("predict", tmp_path / "mine.skops", save(X), "--probabilities", "--json")
    assert (json.loads(result.out)["target"], result.err) == ("kind", "")
    assert_allclose(json.loads(result.out)["probabilities"], model.predict_proba(X))


@pytest.mark.parametrize("names", [["gene", "g1", "g2", "g3"], ["", "g1", "g2", "class"]])
def test_samples_in_columns_get_a_message(run, tmp_path, names):
    rows = ["s1,s2,s3,s4", "1.5,2,3,4", "2,1,4,3.5", "0,1,0,1"]
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, zip(names, rows, strict=True))))
    assert "samples seem to be in columns" in run("select", tmp_path / "t.csv").err
