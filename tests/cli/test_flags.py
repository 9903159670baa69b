"""The library's errors and warnings name flags, and leave the user's own text as it is."""

import itertools
import re
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from antlearn import AntFeatureSelector, AntPanelRegressor, AntSVC, save_model
from problems import additive

pytestmark = [pytest.mark.usefixtures("fits"), pytest.mark.filterwarnings("always::UserWarning")]

PYTHON_NAME = re.compile(
    r"\b((min|max)_[a-z]+|n_jobs|random_state|pos_label|feature_costs|cv|X|y)\b"
    r"|\b(checkpoint|coverage|keep|model|scoring|strategy|threshold)="
)


def assert_in_flags(result, message):
    assert message in result.err
    assert not PYTHON_NAME.search(result.err)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select --min-features 9", "--min-features 9 is above the 3 columns"),
        ("select --min-features 3 --max-features 2", "--min-features 3 is above --max-features 2"),
        (
            "panel --keep noise signal --max-features 1",
            "--max-features 1 is below the 2 columns in --keep",
        ),
        ("select --max-cost 0.5", "--max-cost 0.5 is below 1"),
        ("select --max-cost 1.5 --keep noise signal", "the columns in --keep cost"),
        ("select --max-cost 2 --min-features 3", "--min-features 3"),
        ("select --max-time 0", "--max-time ran out"),
        ("stack --threshold share=0.9 --strategy classic", "a share as --threshold"),
        ("stack --threshold share=0.9 --strategy classic", "--strategy robust"),
    ],
)
def test_options(run, save, frame, command, message):
    name, *options = command.split()
    assert_in_flags(run(name, save(frame), *options), message)


def test_a_warning_that_names_several_options(run, save, frame, monkeypatch):
    """Only a wrapped estimator gets the forecast of a long search, so one stands in for the SVC."""
    ticks = itertools.count(step=100.0)
    monkeypatch.setattr(time, "perf_counter", lambda: next(ticks))
    fit = AntSVC.fit

    def fit_after_a_slow_search(model, X, y, groups):
        slow = AntFeatureSelector(GaussianNB(), strategy="classic", n_ants=9, max_iter=1, cv=2)
        slow.set_params(random_state=0).fit(*additive())
        return fit(model, X, y, groups)

    monkeypatch.setattr(AntSVC, "fit", fit_after_a_slow_search)
    assert_in_flags(run("select", save(frame)), "set --jobs, --max-samples or --max-time")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--seed 1", "--seed, the cross-validation changed"),
        ("--max-features 2", "--max-features changed"),
        ("--max-samples 30", "--max-samples"),
    ],
)
def test_a_checkpoint_of_another_search(run, save, frame, tmp_path, options, message):
    command = "select", save(frame), "--checkpoint", tmp_path / "run"
    run(*command)
    assert_in_flags(run(*command, *options.split()), message)


def test_an_interval_that_needs_more_rows(run, save, frame, tmp_path):
    model = AntPanelRegressor(model="linear", max_iter=1, cv=2)
    save_model(model.fit(frame[["noise"]], frame["signal"]), tmp_path)
    result = run("predict", tmp_path, save(frame), "--interval", 0.99)
    assert_in_flags(result, "--interval 0.99 needs 199 held-out rows")


def test_too_many_classes(run, save):
    result = run(
        "select", save(pd.DataFrame({"a": np.sin(range(1500)), "b": np.arange(1500) % 300}))
    )
    assert_in_flags(result, "the target has 300 classes")
    assert "use --regression" in result.err


def test_a_column_with_the_name_of_an_option(run, save, frame):
    frame = frame.rename(columns={"signal": "max_cost"})
    assert "Column 'max_cost' predicts the target" in run("select", save(frame)).err
    assert "--drop max_cost" in run("select", save(frame.assign(max_cost=range(40)))).err


def test_a_file_with_the_name_of_an_option(run, save, frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "max_time.csv: No such file" in run("select", "max_time.csv").err
    (tmp_path / "max_cost.run").write_text("no checkpoint")
    assert "max_cost.run" in run("select", save(frame), "--checkpoint", "max_cost.run").err
