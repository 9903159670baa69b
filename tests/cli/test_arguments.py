"""What the command does with its arguments and its data."""

import json
import warnings

import numpy as np
import pytest

import antlearn

pytestmark = pytest.mark.usefixtures("fits")


@pytest.mark.parametrize("command", ["select", "stack"])
def test_the_robust_scores_come_from_the_one_fit(run, save, frame, fits, command):
    frame["signal"] += np.random.default_rng(1).normal(scale=4, size=40)
    result = run(command, save(frame), "--json", "--seed", 3)
    report, [model] = json.loads(result.out), [fit.model for fit in fits]
    assert (result.status, result.err, model.random_state) == (0, "", 3)
    assert (report["n_rows"], report["n_held_out"]) == (40, 40)
    assert report["score"] == report["metrics"]["accuracy"] == model.estimated_score_
    assert report["interval"] == list(model.estimated_interval_)
    assert report["baseline_score"] == model.baseline_score_
    assert report["trivial_metrics"]["accuracy"] == 0.5


@pytest.mark.parametrize("command", ["select", "stack"])
def test_classic_scores_come_from_rows_kept_from_a_second_search(run, save, frame, fits, command):
    frame["signal"] += np.random.default_rng(1).normal(scale=20, size=40)
    report = json.loads(run(command, save(frame), "--strategy", "classic", "--json").out)
    whole, second, baseline = fits
    unseen = whole.X.index.difference(second.X.index)
    assert whole.y.tolist() == frame["kind"].tolist()
    assert sorted(whole.y[unseen]) == ["01"] * 5 + ["02"] * 5
    assert baseline.X.index.equals(second.X.index)
    for key, fit in [("score", second), ("baseline_score", baseline)]:
        assert report[key] == fit.model.score(whole.X.loc[unseen], whole.y[unseen])


def test_summary(run, save, frame):
    out = run("select", save(frame), "--drop", "noise", "colour").out
    assert "features:\n  signal\n\n" in out
    assert "kind (2 classes)" in out
    assert "1.000 accuracy on 40 unseen rows" in out
    assert "With a tuned SVC on all features it is 1.000" in out


def test_options_reach_the_search(run, save, frame, fits):
    options = "--keep noise --max-features 2 --scoring roc_auc --max-time 60 --jobs 2 --json"
    report = json.loads(run("select", save(frame), *options.split()).out)
    assert (report["selected"], report["scoring"]) == (["noise", "signal"], "roc_auc")
    model = fits[0].model
    assert (model.scoring, model.max_time, model.n_jobs) == ("roc_auc", 60, 2)


@pytest.mark.parametrize("command", ["select", "stack"])
def test_groups_are_no_feature_and_stay_whole(run, save, frame, fits, command):
    path = save(frame.assign(ward=np.arange(40) // 4))
    assert run(command, path, "--groups", "ward").status == 0
    for fit in fits:
        assert "ward" not in fit.X
        assert set(np.unique(fit.groups, return_counts=True)[1]) == {4}


def test_a_checkpoint_is_resumed_and_guarded(run, save, frame, tmp_path):
    command = "select", save(frame), "--checkpoint", tmp_path / "run", "--json"
    first, resumed = (json.loads(run(*command, *more).out) for more in ([], ["--max-time", 0]))
    assert resumed["n_evaluations"] == first["n_evaluations"] > 1
    assert "--seed, the cross-validation changed" in run(*command, "--seed", 1).err


@pytest.mark.parametrize("command", ["select", "stack"])
def test_ctrl_c_reports_the_best_model_so_far(run, save, frame, monkeypatch, tmp_path, command):
    kind = antlearn.AntSVC if command == "select" else antlearn.AntStackingClassifier
    fit, interrupts = kind.fit, [KeyboardInterrupt]

    def interrupt_once(progress):
        if interrupts:
            raise interrupts.pop()

    def interrupted_fit(model, *rows, **given):
        return fit(model.set_params(callback=interrupt_once), *rows, **given)

    monkeypatch.setattr(kind, "fit", interrupted_fit)
    result = run(command, save(frame), "--json")
    report = json.loads(result.out)
    assert (result.status, report["stop_reason"]) == (130, "interrupted")
    assert (report["score"] is None) == (command == "select")
    assert report["selected"]
    assert report["n_evaluations"] > 1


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
    assert (
        "fewer than 3 rows: 'one', 'two'" in run("stack", save(frame), "--strategy", "classic").err
    )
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
    result = run("select", path, "--categorical", "kind", "--json")
    assert json.loads(result.out)["classes"] == ["0.5", "1.5"]


def test_library_warning_is_one_line_shown_once(run, save, frame, monkeypatch):
    fit = antlearn.AntSVC.fit

    def noisy_fit(self, X, y, groups):
        warnings.warn("did not\n  converge", stacklevel=1)
        return fit(self, X, y)

    monkeypatch.setattr(antlearn.AntSVC, "fit", noisy_fit)
    assert run("select", save(frame)).err.count("antlearn: warning: did not converge\n") == 1


@pytest.mark.parametrize(
    ("change", "args", "message"),
    [
        ({}, ["--target", "Knd"], "did you mean 'kind'?"),
        ({}, ["--drop", "zzz"], "it has 'noise', 'signal'"),
        ({}, ["--target", "kind", "--drop", "kind"], "both the --target and in --drop"),
        ({}, ["--drop", "noise", "signal", "colour"], "at least one feature"),
        ({}, ["--target", "signal", "--positive", "1"], "this is a regression"),
        ({}, ["--positive", "3"], "not one of the classes '01', '02'"),
        ({}, ["--scoring", "r2"], "cannot score 2 classes"),
        ({}, ["--time", "colour"], "must hold dates or numbers"),
        ({}, ["--seed", "-1"], "'-1' is not a whole number from 0"),
        ({}, ["--max-time", "soon"], "not a number of seconds"),
        ({}, ["--scoring", "luck"], "not one of scikit-learn's scorers"),
        ({"kind": list("abcd") * 10}, ["--scoring", "roc_auc"], "needs two classes"),
        ({}, ["--keep", "sgnal"], "did you mean 'signal'?"),
        ({}, ["--min-features", "9"], "--min-features 9"),
        ({}, ["--groups", "colour"], "2 groups"),
        ({}, ["--jobs", "0"], "'0' is not a number of cores"),
        ({}, ["--delimiter", "ab"], "cannot separate cells"),
        ({}, ["--encoding", "klingon"], "not a text encoding"),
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


@pytest.mark.parametrize(("name", "message"), [("no.csv", "No such file"), ("a.xls", "as CSV")])
def test_unreadable_file(run, tmp_path, name, message):
    (tmp_path / "a.xls").touch()
    result = run("stack", tmp_path / name)
    assert result.status == 1
    assert message in result.err


def test_public_files(run, data_dir):
    splice = run("select", data_dir / "uci" / "splice.arff", "--max-time", 0)
    assert "--drop Instance_name" in splice.err
    assert "class (3 classes)" in run("select", data_dir / "uci" / "wine.arff").out


def test_a_file_that_an_option_swallowed(run, save, frame):
    assert "put FILE before the options" in run("select", "--drop", "noise", save(frame)).err
