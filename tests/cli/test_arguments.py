"""What the command does with its arguments and its data, with the search replaced by a spy."""

import json
import warnings

import numpy as np
import pytest

import antlearn


@pytest.fixture(autouse=True)
def fits(monkeypatch):
    """Every fit of an estimator that is right on exactly the rows it has seen."""
    fits = []

    class Spy:
        best_score_, n_evaluations_, stop_reason_ = 1.0, np.int64(7), "max_iter"

        def __init__(self, **options):
            self.options, self.best_params_ = options, {"C": np.float64(2)}

        def fit(self, X, y):
            self.X, self.y = X, y
            fits.append(self)
            return self

        def predict(self, X):
            seen = dict(zip(self.X.index, self.y, strict=True))
            return np.array([seen.get(row, "unseen") for row in X.index], dtype=object)

        def get_feature_names_out(self):
            return self.X.columns.to_numpy()

    monkeypatch.setitem(vars(antlearn), "AntSVC", Spy)
    return fits


def test_model_sees_all_rows_and_the_score_only_unseen_ones(run, save, frame, fits):
    result = run("select", save(frame), "--json", "--seed", 3, "--jobs", -1)
    report = json.loads(result.out)
    assert (result.status, result.err) == (0, "")
    assert (report["n_rows"], report["n_held_out"]) == (40, 10)
    assert (report["score"], report["search_score"]) == (0, 1)
    assert fits[0].y.tolist() == frame["kind"].tolist()
    assert sorted(fits[1].y) == ["01"] * 15 + ["02"] * 15
    assert fits[0].options == fits[1].options == {"random_state": 3, "n_jobs": -1, "verbose": 0}


def test_summary(run, save, frame, fits):
    out = run("select", save(frame), "--strategy", "classic", "--drop", "noise", "colour").out
    assert "features:\n  signal\n\n" in out
    assert "kind (2 classes)" in out
    assert "optimistic" in out
    assert fits[0].options["strategy"] == "classic"


@pytest.mark.parametrize(
    ("renames", "args", "target"),
    [
        ({}, [], "kind"),
        ({"colour": "CLASS"}, [], "CLASS"),
        ({"colour": "class", "noise": "label"}, [], "kind"),
        ({}, ["--target", "colour"], "colour"),
        ({}, ["--drop", "kind"], "colour"),
    ],
)
def test_target(run, save, frame, renames, args, target):
    result = run("select", save(frame.rename(columns=renames)), "--json", *args)
    assert json.loads(result.out)["target"] == target


def test_example_data(run):
    result = run("select", "--json")
    report = json.loads(result.out)
    assert (report["n_rows"], report["n_features"], result.err) == (569, 30, "")


def test_rows_without_a_label(run, save, frame):
    frame.loc[:2, "kind"] = None
    result = run("select", save(frame), "--json")
    assert json.loads(result.out)["n_rows"] == 37
    assert "left out 3 of 40 rows" in result.err


def test_tiny_classes_stay_in_training(run, save, frame, fits):
    frame.loc[:2, "kind"] = ["one", "two", "two"]
    assert "fewer than 3 rows: 'one', 'two'" in run("select", save(frame)).err
    assert fits[1].y[:3].tolist() == ["one", "two", "two"]


def test_labels_that_differ_in_case(run, save, frame):
    result = run("select", save(frame.assign(kind=["no", "yes", "no", "Yes"] * 10)))
    assert "'Yes', 'yes' count as different classes" in result.err


@pytest.mark.parametrize("values", [range(40), [f"p{row}" for row in range(40)]])
def test_identifier(run, save, frame, values):
    result = run("select", save(frame.assign(noise=values)))
    assert result.status == 0
    assert "'noise' looks like a row identifier" in result.err


def test_dates_become_days(run, save, frame, fits):
    run("select", save(frame.assign(noise=["1970-01-03", ""] * 20)))
    np.testing.assert_array_equal(fits[0].X["noise"][:2], [2, np.nan])


def test_fractions_can_be_declared_classes(run, save, frame):
    path = save(frame.assign(kind=[0.5, 1.5] * 20))
    assert "--categorical kind" in run("select", path).err
    result = run("select", path, "--categorical", "kind", "--json")
    assert json.loads(result.out)["classes"] == ["0.5", "1.5"]


def test_library_warning_is_one_line_shown_once(run, save, frame, monkeypatch):
    fit = antlearn.AntSVC.fit

    def noisy_fit(self, X, y):
        warnings.warn("did not\n  converge", stacklevel=1)
        return fit(self, X, y)

    monkeypatch.setattr(antlearn.AntSVC, "fit", noisy_fit)
    assert run("select", save(frame)).err == "antlearn: warning: did not converge\n"


@pytest.mark.parametrize(
    ("change", "args", "message"),
    [
        ({}, ["--target", "Knd"], "did you mean 'kind'?"),
        ({}, ["--drop", "zzz"], "it has 'noise', 'signal'"),
        ({}, ["--target", "kind", "--drop", "kind"], "both the --target and in --drop"),
        ({}, ["--drop", "noise", "signal", "colour"], "at least one feature"),
        ({}, ["--target", "signal"], "looks continuous"),
        ({}, ["--seed", "-1"], "'-1' is not a whole number from 0"),
        ({}, ["--jobs", "0"], "'0' is not a number of cores"),
        ({}, ["--delimiter", "ab"], "cannot separate cells"),
        ({}, ["--encoding", "klingon"], "not a text encoding"),
        ({"kind": range(100, 140)}, [], "looks continuous"),
        ({"kind": "a"}, [], "holds only 'a'"),
        ({"kind": None}, [], "holds only missing values"),
        ({"kind": [f"p{row}" for row in range(40)]}, [], "40 classes in 40 rows"),
        ({"kind": ["a"] * 38 + ["b"] * 2}, [], "too few to score"),
        ({"noise": ["oops", *range(39)]}, [], "table.csv: line 2, column 'noise'"),
    ],
)
def test_mistake_is_one_line(run, save, frame, change, args, message):
    result = run("select", save(frame.assign(**change)), "--json", *args)
    assert result.status in {1, 2}
    assert result.out == ""
    [line] = result.err.splitlines()
    assert line.startswith("antlearn: error: ")
    assert message in line


@pytest.mark.parametrize(("name", "message"), [("no.csv", "No such file"), ("a.xlsx", "as CSV")])
def test_unreadable_file(run, tmp_path, name, message):
    result = run("stack", tmp_path / name)
    assert result.status == 1
    assert message in result.err


def test_public_files(run, data_dir):
    assert "--drop Instance_name" in run("select", data_dir / "uci" / "splice.arff").err
    assert "class (3 classes)" in run("select", data_dir / "uci" / "wine.arff").out
