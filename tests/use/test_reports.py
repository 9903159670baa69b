"""The verdict, subgroups, rivals, recalibration and costs."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.metrics import make_scorer, mean_absolute_error, roc_auc_score

from antlearn import (
    AntDiscovery,
    AntPanelClassifier,
    AntPanelRegressor,
    AntPanelSurvival,
    AntStackingClassifier,
    AntSVR,
    load_model,
    report,
    save_model,
)
from antlearn.cli import main

QUICK = {"n_ants": 2, "max_iter": 1, "cv": 3, "random_state": 0}
SCRIPT = "<script>a</script>"
KINDS = {"classes": AntPanelClassifier, "numbers": AntPanelRegressor, "survival": AntPanelSurvival}


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    monkeypatch.setattr("antlearn._report.html._picture", lambda *_: "")


def cohort(kind, n_rows, seed, shift=0.0, slope=1.0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["a", "b", "noise"])
    X["site"] = random.choice(["north", "south", SCRIPT], n_rows)
    signal = np.asarray(slope * (1.2 * X["a"] + 0.8 * X["b"]) + shift)
    if kind == "numbers":
        return X, 50 + 5 * signal + random.normal(size=n_rows)
    if kind == "classes":
        return X, (random.random(n_rows) < expit(signal - 2.5)).astype(int)
    times, ends = random.exponential(np.exp(-signal)), random.uniform(0, 4, n_rows)
    return X, pd.DataFrame({"event": times < ends, "time": np.minimum(times, ends)})


@pytest.fixture(scope="module")
def models():
    options = QUICK | {"model": "linear", "max_features": 2}
    return {kind: each(**options).fit(*cohort(kind, 1500, 0)) for kind, each in KINDS.items()}


def text_of(page):
    return html.unescape(re.sub(r"<[^>]+>", " ", page.html))


@pytest.mark.parametrize("kind", KINDS)
def test_the_training_rows_give_the_report_of_the_fit(models, kind, tmp_path):
    save_model(models[kind], tmp_path)
    X, y = cohort(kind, 1500, 0)
    page = report(load_model(tmp_path), X, y, by="site")
    assert "measure 2 of 4 columns: a and b" in str(page)
    assert "Chance could explain that" in page.verdict
    assert "We required at most 2 predictors" in text_of(page)
    assert SCRIPT in text_of(page)
    assert "<script>" not in page.html + page._repr_html_()
    page.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == page.html


def test_a_rare_class_has_one_auc_everywhere(models):
    page = report(models["classes"], *cohort("classes", 1500, 0))
    [score] = re.findall(r"It scores (\S+) roc_auc", page.verdict)
    assert "accuracy" not in page.verdict
    assert re.findall(r"roc_auc of 1\s+(\S+)", text_of(page)) == [score]
    assert re.findall(r"(\S+)\s+\S+ to \S+\s+chosen", text_of(page)) == [score]
    assert "Importance is the roc_auc" in text_of(page)


def test_training_rows_in_another_order_are_not_called_unseen(models):
    X, y = cohort("numbers", 1500, 0)
    page = report(models["numbers"], X[::-1], y[::-1])
    assert "rows that it learned from" in page.verdict
    assert "flatters" in page.html


@pytest.mark.parametrize("kind", KINDS)
def test_a_bias_is_named_and_recalibration_mends_it(models, kind, tmp_path):
    model, (X, y) = models[kind], cohort(kind, 5000, 1, shift=-1, slope=0.6)
    assert "no clear bias" in report(model, *cohort(kind, 300, 1)).verdict
    assert "too high" in report(model, X, y).verdict
    before = model.predict(X)
    save_model(model.recalibrate(X[["b", "a"]], y), tmp_path)
    assert_array_equal(model.predict(X), before)
    mended, new = load_model(tmp_path), cohort(kind, 1500, 2, shift=-1, slope=0.6)
    assert "no clear bias" in report(mended, *new).verdict
    low, high = mended.estimated_interval_
    assert low < mended.score(*new) < high
    unit = 5 if kind == "numbers" else 1
    assert mended.coefficients_["a"] == pytest.approx(0.72 * unit, rel=0.2)
    assert "predicted from the others alone" in report(mended, X, y).verdict
    if kind == "numbers":
        low, high = mended.predict_interval(new[0], 0.8).T
        assert np.mean((low <= new[1]) & (new[1] <= high)) == pytest.approx(0.8, abs=0.04)


def test_a_recalibrated_score_is_not_of_the_rows_that_gave_it(models):
    X, _ = cohort("numbers", 12, 3)
    claims, fits = [], []
    for seed in range(20):
        y = np.random.default_rng(seed).normal(size=12)
        mended = models["numbers"].recalibrate(X, y)
        claims.append(mended.estimated_score_)
        fits.append(mended.score(X, y))
    assert np.mean(claims) < np.mean(fits) - 0.1


def test_recalibration_meets_the_aim_of_the_threshold_again():
    model = AntPanelClassifier(model="linear", threshold={"specificity": 0.8}, **QUICK)
    model.fit(*cohort("classes", 3000, 0))
    for own, shift in ((model, 0), (model.recalibrate(*cohort("classes", 3000, 1, 2)), 2)):
        X, y = cohort("classes", 9000, 2, shift)
        assert (own.predict(X)[y == 0] == 0).mean() == pytest.approx(0.8, abs=0.03)
    assert_allclose(
        np.diff(logit(own.predict_proba(X)[:, 1]) - own.explain(X).sum(1)), 0, atol=1e-6
    )


def test_recalibration_keeps_hazards_that_cross():
    def rows(seed, pace):
        random = np.random.default_rng(seed)
        X = pd.DataFrame({"arm": random.integers(2, size=3000), "x": random.normal(size=3000)})
        times = (random.exponential(np.exp(-X["x"] / 2)) / pace) ** np.where(X["arm"], 2, 0.5)
        return X, pd.DataFrame({"event": times < 3, "time": times.clip(max=3)})

    model = AntPanelSurvival(model="linear", **QUICK).fit(*rows(0, 1)).recalibrate(*rows(1, 0.5))
    X, y = rows(2, 0.5)
    for time in (0.4, 2):
        errors = model.predict_incidence(X, time)[:, 0] - (y["time"] <= time)
        assert errors.groupby(X["arm"]).mean().abs().max() < 0.05


@pytest.mark.parametrize(
    ("y", "message"), [([0, 1, 2] * 10, "2, which the model cannot"), ([0] * 30, "one class")]
)
def test_a_cohort_that_cannot_recalibrate_is_refused(models, y, message):
    with pytest.raises(ValueError, match=message):
        models["classes"].recalibrate(cohort("classes", 30, 1)[0], y)


@pytest.mark.parametrize(
    ("by", "message"),
    [("ward", "not a column"), ([1, 2], "one value for each"), ("a", "into a few bands")],
)
def test_subgroups_that_cannot_be_used_are_refused(models, by, message):
    with pytest.raises(ValueError, match=message):
        report(models["numbers"], *cohort("numbers", 200, 1), by=by)


@pytest.mark.parametrize("model", [AntSVR(**QUICK), AntSVR(strategy="classic", **QUICK)])
def test_other_selectors_on_an_array(model):
    X, y = cohort("numbers", 150, 0)
    X = X.to_numpy()[:, :3].astype(float)
    assert "of 3 columns: x" in report(model.fit(X, y), X, y).verdict
    assert "too high" in report(model, X[:99], y[:99] - 9).verdict


def test_a_stack_and_a_discovery():
    X, y = cohort("classes", 300, 0, shift=2)
    stack = AntStackingClassifier(threshold={"specificity": 0.9}, **QUICK).fit(X, y)
    assert "aimed at a held-out specificity of 0.9" in text_of(report(stack, X, y))
    assert ": a and b" in report(AntDiscovery(random_state=0).fit(X, y), X, y).verdict


def command(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_centres_rivals_and_recalibration_from_the_command_line(tmp_path, capsys):
    X, y = cohort("classes", 1200, 0)
    X.assign(y=y).to_csv(old := tmp_path / "old.csv", index=False)
    first, second, mended = (tmp_path / name for name in ("first", "second", "mended"))
    fit = "panel", old, "--target", "y", "--model", "linear"
    trained = command(capsys, *fit, "--groups", "site", "--out", first)
    assert {label: each["n"] for label, each in trained["by"].items()} == dict(
        X["site"].value_counts()
    )
    assert_array_equal(pd.read_csv(first / "held-out.csv")["site"], X["site"])
    command(capsys, *fit, "--drop", "a", "--by", "site", "--out", second)

    X = cohort("classes", 3000, 1)[0]
    y = cohort("classes", 3000, 1, 1, np.where(X["site"] == "south", 0.2, 1))[1]
    X.assign(y=y, site=X["site"].mask(X.index < 50)).to_csv(
        new := tmp_path / "new.csv", index=False
    )
    options = "--by", "site", "--against", second, "--recalibrate", mended
    found = command(capsys, "evaluate", first, new, *options)
    said, other = (load_model(each).predict_proba(X)[:, 1] for each in (first, second))
    is_south = (X["site"] == "south") & (X.index >= 50)
    assert found["by"]["south"]["score"] == pytest.approx(
        roc_auc_score(y[is_south], said[is_south])
    )
    assert (found["by"]["(missing)"]["n"], found["by_p_value"]) == (50, 0.005)
    gain = roc_auc_score(y, said) - roc_auc_score(y, other)
    assert 0 < found["against"]["interval"][0] < gain
    assert found["against"]["difference"] == pytest.approx(gain, abs=0.01)
    assert load_model(mended).predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=1e-3)
    again = command(capsys, "evaluate", mended, new)
    assert again["metrics"]["roc_auc"] == pytest.approx(found["recalibrated"]["score"])
    assert main(["evaluate", str(first), str(new), "--recalibrate", str(first), "--overwrite"]) == 1
    assert "overwrite the input" in capsys.readouterr().err


def test_costs_choose_the_cheaper_twin_and_any_budget_can_be_met():
    X, y = cohort("numbers", 600, 0)
    X = X.assign(cheap=X["a"] + 0.01 * X["noise"], rough=X["b"] + X["noise"]).drop(columns="noise")
    costs = {"a": 100, "cheap": 5, "b": 40, "rough": 2, "site": 3}
    model = AntPanelRegressor(model="linear", feature_costs=costs, random_state=0).fit(X, y)
    assert {"cheap", "b"} <= {*model.get_feature_names_out()} <= {"cheap", "b", "rough"}
    for budget, names in [(2, ["rough"]), (5, ["cheap"]), (9, ["cheap", "rough"])]:
        assert [*model.narrow(X, y, max_cost=budget).get_feature_names_out()] == names
    assert np.diff(model.cost_curve_["cost"]).min() > 0
    assert "The best panel of each cost" in text_of(report(model, X, y))


def test_a_saved_panel_does_not_pass_off_its_own_scorer_as_another(tmp_path):
    X, y = cohort("numbers", 300, 0)
    scorer = make_scorer(mean_absolute_error, greater_is_better=False)
    save_model(
        model := AntPanelRegressor(model="linear", scoring=scorer, **QUICK).fit(X, y), tmp_path
    )
    for each in (model, load_model(tmp_path)):
        assert "It scores 0.98" in report(each, X.assign(extra=1), y).verdict
        assert "the 0.98" in report(each, *cohort("numbers", 300, 1)).verdict


def test_recalibration_does_not_make_training_rows_unseen(models):
    model, (X, y) = models["numbers"], cohort("numbers", 1500, 0)
    with pytest.warns(UserWarning, match="training rows"):
        assert model.recalibrate(X, y).estimated_score_ == model.estimated_score_
    others, outcomes = cohort("numbers", 300, 1)
    mended = model.recalibrate(others, 88 * outcomes)
    assert mended.score(X, 88 * y) == pytest.approx(model.score(X, y), abs=0.001)
    assert "rows that it learned from" in report(mended, X, y).verdict


def test_a_rival_cannot_win_on_its_own_rows(models, tmp_path, capsys):
    X, y = cohort("numbers", 200, 1)
    X.assign(prediction=y).to_csv(file := tmp_path / "rows.csv", index=False)
    save_model(models["numbers"], first := tmp_path / "first.skops")
    rival = AntPanelRegressor(model="trees", **QUICK).fit(X, pd.read_csv(file)["prediction"])
    save_model(rival, second := tmp_path / "second.skops")
    assert main(["evaluate", str(first), str(file), "--against", str(second)]) == 0
    assert "no fair test" in capsys.readouterr().out
