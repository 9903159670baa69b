"""``antlearn panel``."""

import json

import numpy as np
import pandas as pd
import pytest

from antlearn import AntPanelClassifier
from antlearn.cli._files import read_table


def test_it_matches_the_library_and_its_report_compares_the_families(run, save, frame, tmp_path):
    frame["signal"] += 6 * frame["noise"].to_numpy()[::-1]
    path, out = save(frame), tmp_path / "out"
    report = json.loads(run("panel", path, "--json", "--seed", 1, "--out", out).out)
    X = read_table(path, target="kind")
    y = X.pop("kind")
    model = AntPanelClassifier(random_state=1).fit(X, y)
    assert report["selected"] == list(model.get_feature_names_out())
    assert report["model_weights"] == model.model_weights_
    assert report["model_scores"]["linear"] == model.model_scores_["linear"]
    assert run("predict", out, path).out.split() == ["kind", *model.predict(X)]
    assert json.loads(run("evaluate", out, path, "--json").out)["score"] == model.score(X, y)
    assert "What each kind of model scores" in (out / "report.html").read_text()


def test_a_rare_class_leads_with_its_auc_and_gets_no_false_warning(run, save):
    y = np.arange(400) % 20 == 0
    X = np.random.default_rng(0).normal(size=(400, 2)) + 1.3 * y[:, None]
    done = run("panel", save(pd.DataFrame(X, columns=["a", "b"]).assign(y=y)), "--model", "linear")
    assert 0 < done.out.index("roc_auc on 400 unseen rows") < done.out.index("accuracy on 400")
    assert "100% linear" in done.out
    assert not done.err


def test_the_threshold_that_a_metric_sets_is_shown(run, save):
    y = np.arange(200) % 5 == 0
    table = pd.DataFrame({"a": np.random.default_rng(0).normal(size=200) + y, "y": y.astype(int)})
    done = run("panel", save(table), "--model", "linear", "--scoring", "balanced_accuracy")
    assert "it predicts '1' from a probability of 0.2 on" in done.out


def test_a_regression_by_time_says_that_it_took_the_logarithm(run, save, tmp_path):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 240))
    table = pd.DataFrame({"day": range(240), "a": a, "b": b, "price": np.exp(a + noise / 9)})
    options = "--time", "day", "--model", "linear", "trees", "--out", tmp_path / "out"
    done = run("panel", save(table), *options)
    assert done.status == 0
    assert "on the log of the target" in done.out


@pytest.mark.parametrize("names", [["forest"], ["auto", "trees"]])
def test_a_wrong_family_is_refused(run, save, frame, names):
    done = run("panel", save(frame), "--model", *names)
    assert done.status
    assert "--model" in done.err


def test_a_date_keeps_its_unit_and_no_two_columns_share_a_name(run, save, tmp_path):
    table = pd.DataFrame({"day": pd.date_range("2020", periods=50), "low": np.arange(50) + 0.5})
    path, out = save(table), tmp_path / "out"
    assert "in days since 1970" in run("panel", path, "--model", "linear", "--out", out).out
    header, first, *_ = run("predict", out, path, "--interval", 0.9).out.split()
    assert header == "low_,low,high"
    assert float(first.split(",")[0]) == pytest.approx(0.5, abs=0.01)
