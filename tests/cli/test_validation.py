"""A threshold, a formula and the added value from the command line, and ``evaluate --out``."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from antlearn import load_model

NAME = "<script>age"


def cohort(n_rows, seed, *, older=0, sicker=0):
    random = np.random.default_rng(seed)
    age, marker = random.normal(size=(2, n_rows))
    ward = random.choice(["a", "<i>b"], n_rows, p=[0.2, 0.8] if older else [0.7, 0.3])
    is_ill = random.random(n_rows) < expit(age + older + 1.5 * marker - 4.5 + sicker)
    return pd.DataFrame({NAME: age + older, "ward": ward, "marker": marker, "ill": is_ill * 1})


def net_benefit(is_ill, is_flagged, threshold):
    odds = threshold / (1 - threshold)
    return np.mean(is_flagged & is_ill) - odds * np.mean(is_flagged & ~is_ill)


def test_from_training_to_an_outside_cohort(run, save, tmp_path, monkeypatch):
    out, checked = tmp_path / "run", tmp_path / "checked"
    options = "--model", "linear", "--keep", NAME, "ward", "--scoring", "roc_auc", "--out", out
    done = run("panel", save(cohort(2000, 0)), *options, "--threshold", "sensitivity=0.9")
    model, result = load_model(out), json.loads((out / "result.json").read_text())
    page = (out / "report.html").read_text()
    assert model.formula() in done.out
    assert html.escape(model.formula()) in page
    assert result["coefficients"] == model.coefficients_
    assert result["added_interval"][0] > 0
    assert all(
        text in page for text in ("over the kept columns", "5-fold", "seed 0", "antlearn 0.")
    )
    flagged = [
        float(each)
        for each in re.findall(r"<td>[\d.]+</td><td>([\d.]+)%</td>(?:<td>[\d.]+%</td>){3}", page)
    ]
    assert sum(0.4 < share < 25 for share in flagged) >= 10

    path = save(new := cohort(3000, 1, older=1, sicker=0.7))
    said, y = model.predict_proba(new)[:, 1], new["ill"]
    assert run("predict", out, path).out.split()[1:] == [
        str(int(p >= model.threshold_)) for p in said
    ]
    figures, savefig = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda *a, **k: figures.append(a[0]) or savefig(*a, **k))
    found = json.loads(run("evaluate", out, path, "--out", checked, "--json").out)
    assert found == json.loads((checked / "result.json").read_text())
    assert found["shifted"] == [NAME, "ward"]
    assert found["metrics"]["recall"] == pytest.approx((said[y == 1] >= model.threshold_).mean())
    # Such heavy rows leave the penalty no say.
    line = LogisticRegression(tol=1e-9).fit(logit(said)[:, None], y, np.full(len(y), 1e9))
    slope = line.coef_[0, 0]
    assert found["calibration"]["slope"] == pytest.approx(slope, rel=1e-4)
    assert expit(logit(said) + found["calibration"]["intercept"]).mean() == pytest.approx(y.mean())
    validation = (checked / "report.html").read_text()
    for text in ("Specificity", "Brier score", "Calibration slope", "decision curve"):
        assert text in page
        assert text in validation
    assert not re.search("<script>|<i>", page + validation)
    [decisions] = [ax for each in figures for ax in each.axes if ax.get_ylabel() == "Net benefit"]
    thresholds, benefits = decisions.lines[0].get_data()
    assert benefits == pytest.approx([net_benefit(y == 1, said >= at, at) for at in thresholds])

    other = json.loads(run("evaluate", out, path, "--threshold", 0.3, "--json").out)
    assert other["metrics"]["recall"] == pytest.approx((said[y == 1] >= 0.3).mean())
    assert "already holds" in run("evaluate", out, path, "--out", out).err
    assert json.loads(run("evaluate", out, save(cohort(60, 2)), "--json").out)["shifted"] == []


@pytest.mark.parametrize("command", ["select", "stack"])
@pytest.mark.parametrize("target", ["kind", "signal"])
@pytest.mark.usefixtures("no_plots")
def test_every_model_gets_a_validation_report(run, save, frame, fits, tmp_path, command, target):
    options = ["--threshold", "share=0.25"] * (command == "stack" and target == "kind")
    run(command, save(frame), "--target", target, "--out", tmp_path / "run", *options)
    one_class = save(frame[::2])
    assert run("evaluate", tmp_path / "run", one_class, "--out", tmp_path / "new").status == 0
    assert "have shifted" in (tmp_path / "new" / "report.html").read_text()
    ranges = run("predict", tmp_path / "run", one_class, "--interval", 0.8)
    assert "signal,low,high" in ranges.out if target == "signal" else "regression" in ranges.err
    if options:
        assert load_model(tmp_path / "run").threshold_ > 0.5


@pytest.mark.usefixtures("no_plots")
def test_a_threshold_finds_its_class_among_unseen_ones(run, save, frame, fits, tmp_path):
    run("select", save(frame), "--out", tmp_path / "run")
    path = save(frame.assign(kind=["00", *frame["kind"][1:]]))
    assert "0.975 accuracy" in run("evaluate", tmp_path / "run", path, "--threshold", 0.5).out
    assert "Expected" not in run("evaluate", tmp_path / "run", path, "--threshold", 0).out


@pytest.mark.usefixtures("no_plots")
def test_f1_of_rows_without_a_positive_has_no_interval(run, save, tmp_path):
    rows = cohort(200, 0, sicker=3)
    run("panel", save(rows), "--model", "linear", "--out", tmp_path / "run")
    healthy = rows[rows.iloc[:, -1] == 0]
    options = "--scoring", "f1", "--positive", 1, "--json"
    done = run("evaluate", tmp_path / "run", save(healthy), *options)
    assert json.loads(done.out)["interval"] is None
