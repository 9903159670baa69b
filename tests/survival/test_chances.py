"""The chances are true under heavy ties, crossing hazards and competing events, and in exports."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import numpy as np
import onnxruntime
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import antlearn
from antlearn import AntPanelSurvival, load_model, save_model
from antlearn._targets.survival import competing, hazards
from antlearn.cli import main

QUICK = {"n_ants": 2, "max_iter": 1, "cv": 3, "random_state": 0}
SHAPES = ["proportional", "whole years", "crossing", "competing"]


def rows_of(shape, n_rows, seed):
    """Return X and y, and the times of the event and of a competing one, with no censoring."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 4))).add_prefix("x")
    X["arm"] = random.choice(["drug", "surgery"], n_rows)
    draws, ends = random.exponential(size=(2, n_rows)), random.uniform(1, 9, n_rows)
    times, others = 2 * draws[0] * np.exp(-X["x0"]), np.inf
    if shape == "whole years":
        times, ends = np.ceil(times), np.full(n_rows, 3)
    if shape == "crossing":
        powers = np.where(X["arm"] == "drug", 1 / 2, 2)
        times = 2.2 * (draws[0] * np.exp(-X["x0"] / 2)) ** powers
    if shape == "competing":
        others = 2 * draws[1] * np.exp(-X["x1"])
    first = np.minimum(times, others)
    events = np.select([ends < first, times <= others], [0, 1], 2)
    return X, pd.DataFrame({"event": events, "time": np.minimum(first, ends)}), times, others


@pytest.fixture(scope="module")
def fitted():
    known = {}

    def fit(shape, family="linear"):
        if (shape, family) not in known:
            model = AntPanelSurvival(
                model=family, cause=1 if shape == "competing" else None, **QUICK
            )
            known[shape, family] = model.fit(*rows_of(shape, 3000, 0)[:2])
        return known[shape, family]

    return fit


@pytest.mark.parametrize("family", ["linear", "trees"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_chances_hold_in_each_quarter_and_arm(fitted, shape, family):
    (X, _, times, others), model = rows_of(shape, 20_000, 1), fitted(shape, family)
    for time in (1, 3):
        event, spared = (
            model.predict_incidence(X, time)[:, 0],
            model.predict_survival(X, time)[:, 0],
        )
        assert (event + spared).max() <= 1 + 1e-12
        truths = (times <= np.minimum(others, time)), np.minimum(times, others) > time
        for said, true in zip((event, spared), truths, strict=True):
            for groups in (X["arm"], np.argsort(np.argsort(said)) // 5000):
                assert (said - true).groupby(groups).mean().abs().max() < 0.045


@pytest.mark.parametrize("shape", SHAPES)
def test_the_formula_says_what_changes_and_else_stays_simple(fitted, shape):
    text = fitted(shape).formula()
    assert ("log ratio" in text) == (shape in ("crossing", "competing"))
    assert ('["arm" = ' in text.partition("change with time")[2]) == (shape == "crossing")


@pytest.mark.parametrize("shape", SHAPES[2:])
def test_the_text_of_the_formula_gives_the_chance(fitted, shape):
    model, row = fitted(shape), rows_of(shape, 9, 2)[0].assign(arm="surgery")[:1]
    values = {f'"{name}"': row[name][0] for name in row} | {'["arm" = "surgery"]': 1}
    values |= {"constant": 1, "score": model.predict(row)[0]}
    ratios = []
    for block in model.formula().split("\nlog ratio")[1:]:
        heading, *lines = (re.split(r"\s\s+", line) for line in block.split("\n\n")[1].splitlines())
        ratios.append(np.exp(sum(values.get(n, 0) * np.array(own, float) for n, *own in lines)))
    baseline = {float(t): float(h) for t, h in re.findall(r"H\((.+)\) = (.+)", model.formula())}
    ends = [*(float(each.split()[-1]) for each in heading[1:-1]), max(baseline)]
    spared = np.exp(-np.cumsum(np.diff([0, *map(baseline.get, ends)]) * sum(ratios)))
    event = np.cumsum(-np.diff(spared, prepend=1) * ratios[0] / sum(ratios))
    assert_allclose(model.predict_survival(row, ends)[0], spared, atol=1e-4)
    assert_allclose(model.predict_incidence(row, ends)[0], event, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_medians_later_starts_and_whole_curves(fitted, shape, tmp_path):
    save_model(fitted(shape), tmp_path)
    model, X = load_model(tmp_path), rows_of(shape, 200, 2)[0]
    times = model.unique_times_
    chances, curves = model.predict_incidence(X, times), model.predict_survival(X, times)
    assert_array_equal(chances, fitted(shape).predict_incidence(X, times))
    assert np.diff(chances).min() >= -1e-15 <= np.diff(-curves).min()
    medians = model.predict_time(X)
    assert_array_equal(
        np.where(chances[:, -1] < 0.5, np.inf, times[(chances >= 0.5).argmax(1)]), medians
    )
    assert np.isinf(medians).any()
    assert (model.predict_time(X, 0.25) <= medians).all()
    given = model.predict_survival(X, [0.5, 3], survived=1)
    assert_allclose(given[:, 1], np.divide(*model.predict_survival(X, [3, 1]).T))
    assert_array_equal(given[:, 0], 1)
    by_row = model.predict_survival(X[:2], 3, survived=[1, 0])[:, 0]
    assert_allclose(by_row, [given[0, 1], model.predict_survival(X, 3)[1, 0]])
    functions = model.predict_survival_function(X[:3])
    assert_allclose([each([0, 2]) for each in functions], model.predict_survival(X[:3], [0, 2]))
    with pytest.raises(ValueError, match="within the follow-up"):
        functions[0](99)


def exported(kind, model, X, folder):
    """Return the chances by 1 and by 2.5 that an export gives."""
    path = folder / f"panel.{kind.replace('duckdb', 'sql')}"
    export = {".sql": "export_sql", ".onnx": "export_onnx", ".xlsx": "export_excel"}[path.suffix]
    getattr(antlearn, export)(model, path, horizons=[1, 2.5])
    names, X = ["risk_by_1", "risk_by_2.5"], X[model.get_feature_names_out()]
    if kind == "onnx":
        inputs = {name: X[[name]].to_numpy() for name in X}
        return np.column_stack(onnxruntime.InferenceSession(path).run(names, inputs))
    if kind == "duckdb":
        return duckdb.connect().register("data", X).sql(path.read_text("utf-8")).df()[names]
    if kind == "sql":
        with closing(sqlite3.connect(":memory:")) as connection:
            X.to_sql("data", connection)
            return pd.read_sql(path.read_text("utf-8"), connection)[names]
    book = openpyxl.load_workbook(path)
    for row, value in enumerate(X.iloc[0], 2):
        book.active.cell(row, 2, value)
    book.save(path)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, path], check=True, capture_output=True)
    sheet = openpyxl.load_workbook(folder / "out" / path.name, data_only=True).active
    return [[row[1] for row in sheet.values if row[0] in names]]


@pytest.mark.parametrize("kind", ["sql", "duckdb", "onnx", "xlsx"])
@pytest.mark.parametrize(
    ("shape", "family"),
    [
        ("whole years", "linear"),
        ("crossing", "additive"),
        ("competing", "linear"),
        ("competing", "points"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*far outside")
def test_an_export_gives_the_chance_by_a_time(fitted, kind, shape, family, tmp_path):
    if kind == "xlsx" and not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    model, X = fitted(shape, family), rows_of(shape, 50, 2)[0][: 1 if kind == "xlsx" else 50]
    X = X.assign(x0=X["x0"].mask(X.index == 3), x1=X["x1"].mask(X.index == 4, 1e9))
    expected = model.predict_incidence(X, [1, 2.5])
    assert_allclose(exported(kind, model, X, tmp_path), expected, atol=1e-7)


def test_a_direction_holds_for_the_chance_at_every_time():
    X, y, *_ = rows_of("competing", 600, 0)
    model = AntPanelSurvival(cause=1, monotonic_cst={"x1": 1, "x0": 1}, min_features=5, **QUICK)
    model.fit(X, y)
    for name in ("x0", "x1"):
        rows = X.iloc[[0] * 30].assign(**{name: np.linspace(-3, 3, 30)})
        assert np.diff(model.predict_incidence(rows, [0.3, 1, 5]), axis=0).min() >= -1e-12


def test_the_imputed_ends_of_follow_up_give_the_curve_of_aalen_and_johansen():
    _, frame, times, others = rows_of("competing", 5000, 0)
    y, ones = competing.competing_target(*frame.to_numpy().T), np.ones(5000)
    true = [(times <= np.minimum(others, time)).mean() for time in (1, 3, 6)]
    assert_allclose(competing.incidence(y, ones).at([1, 3, 6]), true, atol=0.01)
    assert_allclose(1 - hazards.kaplan_meier(y, ones).at([1, 3, 6]), true, atol=0.01)


def test_the_claim_for_a_cause_is_its_brier_score_on_new_rows():
    X, y, *_ = rows_of("competing", 3000, 0)
    model = AntPanelSurvival(model="linear", cause=1, scoring="neg_integrated_brier_score", **QUICK)
    horizons = np.quantile(y["time"], np.linspace(0.1, 0.9, 17))
    new, _, times, others = rows_of("competing", 20_000, 1)
    has_had = (times < others).to_numpy()[:, None] & (times.to_numpy()[:, None] <= horizons)
    errors = np.square(model.fit(X, y).predict_incidence(new, horizons) - has_had).mean(axis=0)
    low, high = model.estimated_interval_
    assert low < -np.trapezoid(errors, horizons) / np.ptp(horizons) < high < low + 0.03


@pytest.mark.parametrize(
    ("events", "cause", "message"),
    [
        ([0, 1, 2], None, "one of interest as cause"),
        ([0, 1, 2], 3, "cause=3 is not among"),
        ([0, 1, 2], 0, "must be 0 where follow-up ended"),
        (["alive", "dead", "moved"], "dead", "must be 0 where follow-up ended"),
    ],
)
def test_events_that_cannot_be_read_are_refused(events, cause, message):
    y = pd.DataFrame({"event": events * 20, "time": np.arange(60)})
    with pytest.raises(ValueError, match=message):
        AntPanelSurvival(cause=cause).fit(np.ones((60, 1)), y)


@pytest.mark.parametrize("names", [("time", "status"), ("futime", "died"), ("status", "days")])
def test_records_are_read_by_their_names(fitted, names):
    X, y, *_ = rows_of("proportional", 100, 1)
    fields = [y["time"], y["event"]][:: -1 if names[0] == "status" else 1]
    model = fitted("proportional")
    assert model.score(X, np.rec.fromarrays(fields, names=names)) == model.score(X, y)
    with pytest.raises(ValueError, match="'CNSR' may mean that 1 is no event"):
        model.score(X, np.rec.fromarrays([y["time"], y["event"]], names="AVAL,CNSR"))


@pytest.mark.parametrize("name", ["censored", "CNSR", "alive"])
def test_a_boolean_field_of_censoring_is_not_read_as_the_event(fitted, name):
    X, y, *_ = rows_of("proportional", 100, 1)
    with pytest.raises(ValueError, match="may mean that 1 is no event"):
        fitted("proportional").score(
            X, np.rec.fromarrays([y["event"] == 0, y["time"]], names=[name, "days"])
        )


def test_fields_of_unknown_names_are_told_apart_by_their_values(fitted):
    (X, y, *_), model = rows_of("competing", 100, 1), fitted("competing")
    assert model.score(
        X, np.rec.fromarrays([y["time"], y["event"]], names="fu,how")
    ) == model.score(X, y)


def test_whole_years_whose_last_one_nobody_outlasts():
    X, _, times, _ = rows_of("proportional", 2000, 0)
    y = pd.DataFrame({"event": 1, "time": np.ceil(times).clip(upper=4)})
    model = AntPanelSurvival(model="linear", **QUICK).fit(X, y)
    assert model.coefficients_["x0"] == pytest.approx(1, abs=0.1)
    assert_allclose(model.predict_survival(X, 1)[:, 0], np.exp(-np.exp(X["x0"]) / 2), atol=0.05)


@pytest.mark.parametrize("options", [{"max_samples": 1500}, {"max_time": 0}])
@pytest.mark.filterwarnings("ignore:.*max_time")
def test_crossing_hazards_on_a_sample_or_with_no_time(options):
    X, y, times, _ = rows_of("crossing", 20_000, 0)
    is_followed = np.random.default_rng(0).random(len(X)) < 0.25
    y = y.assign(event=y["event"] * is_followed, time=y["time"] * is_followed)
    model = AntPanelSurvival(model="linear", **QUICK, **options).fit(X, y)
    for time in (1, 3):
        errors = model.predict_incidence(X, time)[:, 0] - (times <= time)
        assert errors.groupby(X["arm"]).mean().abs().max() < 0.07


def test_a_kind_of_event_that_happens_only_early():
    X, _, times, _ = rows_of("proportional", 3000, 0)
    random = np.random.default_rng(1)
    early = np.where(random.random(3000) < 0.05, random.uniform(0, 0.03, 3000), np.inf)
    y = pd.DataFrame({"event": np.where(early < times, 1, 2), "time": np.minimum(early, times)})
    model = AntPanelSurvival(model="linear", cause=1, keep=["x0"], **QUICK).fit(X, y)
    said = model.predict_incidence(X, [0.03, 3]).mean(axis=0)
    assert_allclose(said, (early < times).mean(), atol=0.006)


def test_a_crossing_column_does_not_take_the_only_place():
    model = AntPanelSurvival(model="linear", max_features=1, **QUICK)
    assert [*model.fit(*rows_of("crossing", 3000, 0)[:2]).get_feature_names_out()] == ["x0"]


def test_competing_events_from_the_command_line(tmp_path, capsys):
    X, y, *_ = rows_of("competing", 400, 0)
    table = X.assign(days=y["time"], how=np.array(["alive", "relapse", "died"])[y["event"]])
    table.assign(how=table["how"].mask(X.index < 2)).to_csv(file := tmp_path / "t.csv", index=False)
    options = ["--target", "days", "--event", "how", "--positive", "relapse", "--model", "linear"]
    assert main(["panel", str(file), *options, "--competing", "died", "--out", str(tmp_path)]) == 0
    printed, counts = capsys.readouterr(), np.bincount(y["event"][2:])
    assert "left out 2 of 400 rows" in printed.err
    assert f"which {counts[1]} rows had; {counts[2]} had a competing one" in printed.out
    assert "Aalen-Johansen" in (tmp_path / "report.html").read_text("utf-8")
    assert_array_equal(pd.read_csv(tmp_path / "held-out.csv")["how"], y["event"][2:])
    model = load_model(tmp_path)
    assert main(["predict", str(tmp_path), str(file), "--horizon", "2", "--json"]) == 0
    said = json.loads(capsys.readouterr().out)["risk_by_2"]
    assert_allclose(said, model.predict_incidence(X, 2)[:, 0])
    assert main(["evaluate", str(tmp_path), str(file), "--json"]) == 0
    score = model.set_params(cause=1).score(X[2:], y[2:])
    assert json.loads(capsys.readouterr().out)["score"] == pytest.approx(score)


def test_a_model_from_python_reads_the_codes_of_a_file(fitted, tmp_path, capsys):
    X, y, *_ = rows_of("competing", 300, 1)
    save_model(model := fitted("competing"), tmp_path)
    X.assign(**y).to_csv(file := tmp_path / "t.csv", index=False)
    assert main(["evaluate", str(tmp_path), str(file), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["score"] == pytest.approx(model.score(X, y))


@pytest.mark.parametrize("name", ["CNSR", "is_censored"])
def test_a_column_of_censoring_needs_positive(name, tmp_path, capsys):
    X, y, *_ = rows_of("proportional", 100, 0)
    X.assign(AVAL=y["time"], **{name: (1 - y["event"]) * (1 + X.index % 2)}).to_csv(
        file := tmp_path / "t.csv", index=False
    )
    arguments = ["panel", str(file), "--target", "AVAL", "--event", name, "--model", "linear"]
    assert main(arguments) == 1
    assert "--positive 0" in capsys.readouterr().err
    assert main([*arguments, "--positive", "0"]) == 0
    assert f"which {y['event'].sum()} rows had" in capsys.readouterr().out


def test_a_selector_claims_the_brier_score_of_its_models_own_curves():
    linear = pytest.importorskip("sksurv.linear_model")
    X, y, *_ = rows_of("proportional", 300, 0)
    y = np.rec.fromarrays([y["event"] > 0, y["time"]], names="event,time")
    options = QUICK | {"scoring": "neg_integrated_brier_score", "max_features": 1}
    free, flat = (
        antlearn.AntFeatureSelector(linear.CoxPHSurvivalAnalysis(alpha), **options).fit(
            X[["x0", "x1"]], y
        )
        for alpha in (0, 1e5)
    )
    # Both rank the rows alike, but the second gives all the same chances.
    assert free.estimated_score_ > flat.estimated_score_ + 0.03
