"""Every part of every benchmark runs, on tiny made-up tables and with short searches."""

import functools
import importlib
import pkgutil
import re
import shlex
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import antlearn
import private_names
import runner
from antlearn.learners import classic_pool

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(
    path.stem for path in ROOT.glob("benches/*.py") if "__main__" in path.read_text("utf-8")
)
#: For each part, the arguments of one or more runs. A run without --methods has every method.
RUNS = {
    "ants": {
        "panels": ["--tasks classes"],
        "svm": ["--tasks classes --methods antlearn no-tuning"],
        "structure": ["--methods starts-alone"],
        "colony": [""],
    },
    "decisions": {
        "costs": ["--tasks classes"],
        "subgroups": ["--tasks numbers --methods 'a gap'"],
        "rivals": ["--tasks classes --methods '200 rows'"],
    },
    "discovery": {
        "planted": ["--tasks wide --methods antlearn each-alone"],
        "shuffled": ["--tasks classes"],
        "seeds": ["--tasks classes"],
        "width": ["--tasks 20"],
        "trails": ["--tasks classes"],
        "report": ["--tasks classes"],
        "panels": ["--tasks classes"],
    },
    "own_model": {
        "against-peers": ["--tasks classes", "--tasks numbers --methods lasso boosted"],
        "whole": ["--tasks classes --methods antlearn"],
        "no-bound": ["--tasks numbers"],
    },
    "readable": {
        "against-peers": ["--tasks classes --methods additive points"],
        "default": ["--tasks classes"],
        "ablation": ["--tasks numbers --methods no-steps"],
    },
    "resilience": {
        "kills": ["--methods AntSVR"],
        "interrupts": ["--methods AntSVC"],
        "workers": ["--methods AntSVC"],
        "memory": ["--methods AntSVC"],
    },
    "speed": {
        "engine": ["--tasks classes"],
        "whole-fit": ["--tasks classes"],
        "panel-threads": ["--tasks numbers"],
        "svm-threads": ["--tasks classes"],
        "tall": ["--tasks 1000"],
        "wide": ["--tasks 40x60"],
        "tall-file": ["--tasks 2000"],
        "booster": ["--tasks 200x5"],
        "sizes": ["--tasks 50x8"],
        "reading": ["--tasks mixed --methods antlearn"],
    },
    "stacking": {
        "mixed": ["--tasks classes"],
        "midsize": ["--tasks classes --methods antlearn lightgbm"],
        "whole": ["--tasks classes"],
        "growth": ["--tasks 60"],
        "regression": ["--tasks numbers"],
        "pool": ["--tasks classes"],
    },
    "stacking_paper": {"table2": ["--tasks classes"], "optimum": ["--tasks classes"]},
    "survival": {
        "against-peers": ["--tasks times --methods linear score-test coxnet xgboost"],
        "calibration": ["--tasks curved competing"],
        "competing": ["--tasks 'kinds 2' --methods antlearn cause-specific-cox"],
        "time": ["--tasks times"],
    },
    "svm_columns": {
        "bounded": ["--tasks classes"],
        "regression": ["--tasks numbers --methods antlearn f-score"],
        "budget": ["--tasks classes"],
        "unbounded": ["--tasks classes+noise"],
        "madelon": ["--tasks classes"],
    },
    "truth": {
        "random-populations": ["--rows 200 --widths 8"],
        "sites": ["--tasks like --methods roc_auc"],
        "pairs": ["--tasks 8 --methods five"],
        "intervals": ["--tasks 'other metrics' --methods AntPanelSurvival AntSVR"],
        "probabilities": ["--tasks classes --methods AntSVC"],
    },
    "use": {
        "ranges": ["--tasks numbers"],
        "threshold": ["--tasks 50"],
        "added": ["--tasks 0.1 --methods roc_auc"],
        "export": ["--tasks times --methods linear"],
        "one-row": ["--tasks classes --methods panel"],
    },
    "weka_agreement": {"agreement": ["--tasks classes"], "record": [""]},
    "wrapped_estimators": {"boosting": ["--tasks classes"], "ridge": ["--tasks numbers"]},
}
#: Smaller values for the constants that set the amount of work.
SMALL = {
    "ants": {"N_ROWS": 40, "N_TEST": 40},
    "decisions": {"BUDGETS": (40,)},
    "discovery": {"LONG_WALK": 60},
    "own_model": {"SIZES": (3,)},
    "peers.paper": {"N_TREES": 2, "POPULATION": 10, "GENERATIONS": 2},
    "peers.svm": {"C_LEVELS": [1.0, 4.0], "GAMMA_LEVELS": [1.0]},
    "resilience": {
        "N_KILLS": 2,
        "SECONDS_TO_INTERRUPT": 0.1,
        "FIT_COUNTS": (1, 2),
        "SHAPE": (60, 8),
        "LARGE_SHAPE": (100, 8),
    },
    "speed": {"N_CANDIDATES": 2, "N_TURNS": 1, "NEW_ROWS": 2000, "CSV_ROWS": 50},
    "stacking_paper": {"OPTIMUM_FOLDS": 2},
    "survival": {"SIZES": (3,), "CALIBRATION_ROWS": 80, "NEW_ROWS": 80},
    "svm_columns": {"SIZES": (3,)},
    "use": {"TRIES_IN_PYTHON": 1, "TRIES_OF_COMMAND": 1},
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Write a data folder with a table of each kind, which all have a category and a gap."""
    folder, random = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(90, 6))).add_prefix("x")
    signal = X["x0"] + X["x1"] + 0.5 * random.normal(size=90)
    X["kind"] = random.choice(["a", "b"], 90)
    X.loc[0, "x2"] = np.nan
    tables = {
        "tabular/classes": X.assign(y=np.where(signal > 0, "yes", "no")),
        "regression/numbers": X.assign(y=signal),
        "survival/times": X.assign(time=np.exp(-signal), event=random.binomial(1, 0.7, 90)),
        "competing/kinds": X.assign(event=random.integers(3, size=90), time=np.exp(-signal)),
        "wide/wide": pd.DataFrame(random.normal(size=(40, 10)))
        .add_prefix("x")
        .assign(y=["a", "b"] * 20),
    }
    for name, table in tables.items():
        (folder / name).parent.mkdir()
        table.to_csv(folder / f"{name}.csv.gz", index=False)
    return folder


def shortened(fit):
    """Make an estimator's `fit` search briefly, and give a default stack a pool of two."""

    @functools.wraps(fit)
    def short_fit(model, *arguments, **options):
        model.set_params(n_ants=2, max_iter=1)
        if getattr(model, "cv", None) == 5:
            model.set_params(cv=2)
        if model.get_params().get("estimators", ()) is None:
            is_classifier = isinstance(model, antlearn.AntStackingClassifier)
            kind = LogisticRegression if is_classifier else Ridge
            model.estimators = [("first", kind()), ("second", kind(fit_intercept=False))]
        return fit(model, *arguments, **options)

    return short_fit


def weka_that_says_0(jar, command, train, test):
    n_rows = len(test.partition("@data")[2].split())
    return " inst# actual predicted error distribution\n" + "1 1:0 1:0 *1,0\n" * n_rows


def imported(name):
    if name == "survival":
        pytest.importorskip("sksurv")
    return importlib.import_module(name)


@pytest.fixture
def little_work(script, monkeypatch, tmp_path):
    for name in antlearn.__all__:
        if name.startswith("Ant"):
            kind = getattr(antlearn, name)
            monkeypatch.setattr(kind, "fit", shortened(kind.fit))
    for name in {script, "own_model", "svm_columns", "peers.paper", "peers.svm"}:
        for constant, value in SMALL.get(name, {}).items():
            monkeypatch.setattr(imported(name), constant, value)
    outer_splits = runner.outer_splits
    monkeypatch.setattr(runner, "outer_splits", lambda X, y, _: [next(outer_splits(X, y, 2))])
    # A new process would have none of these patches.
    monkeypatch.setattr(runner, "in_new_process", lambda work, *arguments: work(*arguments))
    for name in ("stacking_paper", "peers.paper"):
        monkeypatch.setattr(f"{name}.classic_pool", small_classic_pool)
    monkeypatch.setattr("weka_agreement.ask_weka", weka_that_says_0)
    monkeypatch.setattr("weka_agreement.ANSWERS", tmp_path)
    if script == "resilience":
        # Threads stand in for the workers, whose processes take seconds to start.
        cluster = functools.partial(imported(script).LocalCluster, processes=False, protocol="tcp")
        monkeypatch.setattr("resilience.LocalCluster", cluster)
        monkeypatch.setattr("resilience.kill_worker", lambda process_id: None)
    with joblib.parallel_config("threading"):
        yield


def small_classic_pool():
    return [member for member in classic_pool() if member[0] in ("naive_bayes", "ibk", "c45")]


@pytest.mark.usefixtures("little_work")
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("script", "part"), [(s, p) for s, parts in RUNS.items() for p in parts])
def test_a_part_runs(script, part, data, tmp_path, capsys):
    for arguments in RUNS[script][part]:
        common = [str(data), "--part", part, "--seeds", "1", "--results", str(tmp_path)]
        imported(script).BENCHMARK.main(common + shlex.split(arguments))
        printed = capsys.readouterr().out
        if part == "record":
            assert (tmp_path / "mixed-test.csv").exists()
        else:
            assert re.search(r"--- \|\n\| .*\d", printed)
            assert "False" not in printed


@pytest.mark.parametrize("script", SCRIPTS)
def test_every_part_has_a_run_here_and_a_command_in_the_manual(script):
    first, *others = parts = imported(script).BENCHMARK.parts
    assert RUNS[script].keys() == parts.keys()
    manual = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/benchmarks/*.md"))
    commands = re.findall(rf"python benches/{script}\.py(?: DATA)?(?: --part (\S+))?", manual)
    assert {part or first for part in commands} == {first, *others}


@pytest.mark.parametrize(
    "switch",
    [
        *private_names.SVM_SWITCHES.values(),
        *private_names.CURVE_SWITCHES.values(),
        private_names.NO_RACE,
    ],
    ids=str,
)
def test_a_switch_changes_a_constant_that_exists(switch):
    name, value = switch
    assert pkgutil.resolve_name(name) != value
    assert private_names.switched_off(switch, pkgutil.resolve_name, name) == value


def test_a_kept_result_is_not_measured_again(tmp_path):
    seeds, tables = [], []

    def measure(run, task, method, seed):
        seeds.append(seed)
        return {"score": seed}

    def part(run):
        tables.append(run.measure(measure, ["task"], {"method": None}))

    for count in ("1", "2"):
        runner.Benchmark("", [part]).main(["--seeds", count, "--results", str(tmp_path)])
    assert seeds == [0, 1]
    assert tables[-1]["score"].tolist() == [0, 1]
