"""How fast are the SVM engine, whole fits and the reader, and how do time and memory grow?"""

import contextlib
import importlib.util
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.svm import SVC

import own_model
import private_names
import runner
from antlearn import AntPanelClassifier, AntSVC, Candidate, load_model
from antlearn.cli import main
from antlearn.evaluators import SVCEvaluator
from peers import Encoder, folds, lightgbm

N_CANDIDATES = 20
#: One and two threads take so many turns, and the fastest of each counts.
N_TURNS = 3
#: The rows that score a fit of the tall table.
NEW_ROWS = 300_000

by_the_wall = partial(runner.timed, clock=time.perf_counter)


def _draw_candidates(n_columns, seed):
    random, candidates = np.random.default_rng(seed), []
    for _ in range(N_CANDIDATES):
        size = int(random.integers(5, min(30, n_columns) + 1))
        items = tuple(sorted(random.choice(n_columns, size, replace=False).tolist()))
        C, gamma = 2.0 ** random.uniform(-1, 7), 2.0 ** random.uniform(-3, 1) / size
        candidates.append(Candidate(items, {"C": C, "gamma": gamma}))
    return candidates


def _ways_to_score(X, y, splits):
    """Return functions that each give the cross-validated accuracy of a candidate."""
    evaluator = SVCEvaluator(X, y, cv=splits, engine="native")

    def plain(kind, candidate):
        return cross_val_score(kind(**candidate.params), X[:, candidate.items], y, cv=splits).mean()

    def precomputed(candidate):
        kernel = rbf_kernel(X[:, candidate.items], gamma=candidate.params["gamma"])
        model = SVC(kernel="precomputed", C=candidate.params["C"])
        return cross_val_score(model, kernel, y, cv=splits).mean()

    ways = {
        "scikit-learn": partial(plain, SVC),
        "antlearn": lambda candidate: evaluator.evaluate([candidate])[0].score,
        "precomputed": precomputed,
    }
    if importlib.util.find_spec("sklearnex"):
        ways["intelex"] = partial(plain, importlib.import_module("sklearnex.svm").SVC)
    return ways


def _engine_speed_ups(run, task, make_ways, seed):
    table, y = run.load(task)
    X = Encoder().fit_transform(table)
    ways = make_ways(X, y, folds(y, seed))
    # The ways take turns, so that a noisy spell of the machine slows them all.
    turns = [
        [by_the_wall(way, candidate) for way in ways.values()]
        for candidate in _draw_candidates(X.shape[1], seed)
    ]
    scores, seconds = (pd.DataFrame(each.T, columns=list(ways)) for each in np.transpose(turns))
    reference = seconds.pop("scikit-learn").mean()
    return {
        "scikit-learn, ms": 1000 * reference,
        **(reference / seconds.mean()).add_suffix(", x"),
        "score gap, 1e-3": 1000 * (scores["antlearn"] - scores["scikit-learn"]).abs().mean(),
    }


def engine(run):
    """Print the native engine's speed-up over scikit-learn, on the same candidates."""
    tasks = ["sonar", "ionosphere", "credit-g", "vehicle", "madelon", "spambase", "segment"]
    methods = {"in turns": _ways_to_score}
    runner.print_each(run.measure(_engine_speed_ups, run.tasks(tasks), methods, keep=False))


def _whole_fit(run, task, engine, seed):
    _, seconds = by_the_wall(AntSVC(engine=engine, random_state=seed).fit, *run.load(task))
    return {"seconds": seconds}


def whole_fit(run):
    """Print the time of a default AntSVC on each engine."""
    engines = run.methods({name: name for name in ("native", "sklearn")})
    results = run.measure(_whole_fit, run.tasks(["sonar", "credit-g"]), engines, keep=False)
    runner.print_by_task(results, "seconds")


def _panel_on_threads(X, y, seed, n_jobs):
    X, X_test, y, _ = runner.split(X, y, seed)
    predict, seconds = by_the_wall(partial(own_model.panel, n_jobs=n_jobs), X, y, 10, seed)
    return predict(X_test), seconds


def _svm_on_threads(X, y, seed, n_jobs):
    model, seconds = by_the_wall(AntSVC(n_jobs=n_jobs, random_state=seed).fit, X, y)
    return model.history_["score"], seconds


def _two_threads(run, task, fit, seed):
    seconds, answers = {1: [], 2: []}, set()
    for n_jobs in [1, 2] * N_TURNS:
        answer, spent = fit(*run.load(task), seed, n_jobs)
        seconds[n_jobs].append(spent)
        answers.add(np.asarray(answer).tobytes())
    one, two = min(seconds[1]), min(seconds[2])
    return {"one thread, s": one, "speed-up": one / two, "different answers": len(answers) - 1}


def panel_threads(run):
    """Print what a second thread gains for a panel of at most 10 columns."""
    tasks = run.tasks(["telco-churn", "spambase", "ames", "madelon"])
    runner.print_each(run.measure(_two_threads, tasks, {"panel": _panel_on_threads}, keep=False))


def svm_threads(run):
    """Print what a second thread gains for a default AntSVC."""
    tasks = run.tasks(["sonar", "credit-g", "vehicle"])
    runner.print_each(run.measure(_two_threads, tasks, {"svm": _svm_on_threads}, keep=False))


def _in_new_process(run, task, fit, seed):
    return runner.in_new_process(fit, task, seed)


def _rare_events(n_rows, seed):
    """Return X, y and the true risks. Five of 50 columns matter, and 0.5% of y is positive."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, 50))
    risks = expit(X[:, 0] + 0.7 * X[:, 1] + 0.6 * X[:, 2] * X[:, 3] + (X[:, 4] > 1) - 6.55)
    return X, (random.random(n_rows) < risks).astype(int), risks


def _timed_panel(X, y, seed):
    return runner.timed(AntPanelClassifier(max_features=10, random_state=seed).fit, X, y)


def _timed_lightgbm(X, y, seed):
    """The time is that of five-fold cross-validation, since a panel's includes its estimate."""
    model = lightgbm(y)
    _, seconds = runner.timed(partial(cross_val_predict, method="predict_proba"), model, X, y)
    return model.fit(X, y), seconds


def _on_rare_events(timed_fit, n_rows, seed):
    X, y, _ = _rare_events(int(n_rows), seed)
    model, seconds = timed_fit(X, y, seed)
    found = {"seconds": seconds, "peak, MB": runner.peak_megabytes()}
    X, y, risks = _rare_events(NEW_ROWS, seed + 1)
    predicted = model.predict_proba(X)[:, 1]
    return found | {
        "mean probability over the true rate": predicted.mean() / risks.mean(),
        "AUC": 100 * roc_auc_score(y, predicted),
        "AUC of the true risks": 100 * roc_auc_score(y, risks),
    }


def tall(run):
    """Print time, memory and quality with a rare class. A task is a number of rows."""
    fits = run.methods({"panel": _timed_panel, "lightgbm": _timed_lightgbm})
    methods = {name: partial(_on_rare_events, fit) for name, fit in fits.items()}
    tasks = run.tasks([50_000, 500_000])
    runner.print_each(run.measure(_in_new_process, tasks, methods, keep=False))


def _svm_of_shape(shape, seed):
    """Five columns matter, and two of them only as a product."""
    X = np.random.default_rng(seed).standard_normal([int(each) for each in shape.split("x")])
    y = X[:, :3].sum(axis=1) + X[:, 3] * X[:, 4] > 0
    model, seconds = by_the_wall(AntSVC(random_state=seed).fit, X, y)
    return {
        "X, MB": X.nbytes / 2**20,
        "seconds": seconds,
        "peak, MB": runner.peak_megabytes(),
        "kept": model.support_.sum(),
        "of the 5": model.support_[:5].sum(),
    }


def sizes(run):
    """Print the time and memory of a default AntSVC. A task is a shape, such as 2000x100."""
    shapes = run.tasks(["2000x100", "20000x100", "200x10000", "200x100000"])
    results = run.measure(_in_new_process, shapes, {"svm": _svm_of_shape}, keep=False)
    runner.print_each(results, digits=0)


def _on_a_wide_table(shape, seed):
    X = np.random.default_rng(seed).standard_normal([int(each) for each in shape.split("x")])
    y = X[:, [0, X.shape[1] // 2, -1]].sum(axis=1) > 0
    model, seconds = runner.timed(AntPanelClassifier(max_features=10, random_state=seed).fit, X, y)
    found = model.support_[[0, X.shape[1] // 2, -1]].sum()
    sizes = {"X, MB": X.nbytes / 2**20, "peak, MB": runner.peak_megabytes()}
    return sizes | {"seconds": seconds, "of the 3": found}


def wide(run):
    """Print the time and memory of a panel of at most 10 columns. A task is a shape."""
    shapes = run.tasks(["200x50000", "300x50000", "300x500000"])
    runner.print_each(run.measure(_in_new_process, shapes, {"panel": _on_a_wide_table}, keep=False))


def _write_rare_events(path, n_rows, seed):
    def part(start):
        X, y, _ = _rare_events(min(250_000, n_rows - start), [seed, start])
        return pa.Table.from_pandas(pd.DataFrame(X, dtype="float32").add_prefix("x").assign(y=y))

    with pyarrow.parquet.ParquetWriter(path, part(0).schema, use_dictionary=False) as file:
        for start in range(0, n_rows, 250_000):
            file.write_table(part(start))


def _command(*arguments):
    with contextlib.redirect_stdout(None):
        _, seconds = by_the_wall(main, list(map(str, arguments)))
    return {"seconds": seconds, "peak, MB": runner.peak_megabytes()}


def _on_a_tall_file(run, n_rows, method, seed):
    with tempfile.TemporaryDirectory() as folder:
        _write_rare_events(path := Path(folder, "rows.parquet"), int(n_rows), seed)
        options = "--target", "y", "--max-features", 10, "--jobs", 1, "--out", folder
        found = runner.in_new_process(_command, "panel", path, *options)
        X, y, risks = _rare_events(NEW_ROWS, seed + 1)
        said = load_model(folder).predict_proba(pd.DataFrame(X).add_prefix("x"))[:, 1]
    areas = {"AUC": roc_auc_score(y, said), "AUC of the true risks": roc_auc_score(y, risks)}
    return found | {name: 100 * each for name, each in areas.items()}


def tall_file(run):
    """Print the time and memory of the command on a Parquet file. A task is a number of rows."""
    tasks = run.tasks([500_000, 10_000_000])
    runner.print_each(run.measure(_on_a_tall_file, tasks, {"panel": None}, keep=False))


def _boosted(run, shape, method, seed):
    random = np.random.default_rng(seed)
    X = random.integers(32, size=[int(each) for each in shape.split("x")], dtype=np.uint8)
    y = X[:, 0] / 8 - X[:, 1] / 8 + random.logistic(size=len(X)) > 0
    return {"milliseconds": 1000 * min(runner.timed(method, X, y)[1] for _ in range(N_TURNS))}


def booster(run):
    """Print the time of 200 trees of 16 leaves, on 32 bins and all rows. A task is a shape."""

    def of_lightgbm(X, y):
        lightgbm(y, n_estimators=200, num_leaves=16, max_depth=4, max_bin=32).fit(X, y)

    methods = run.methods({"antlearn": private_names.boost, "lightgbm": of_lightgbm})
    shapes = run.tasks(["1600x10", "1600x100", "50000x10"])
    runner.print_by_task(run.measure(_boosted, shapes, methods, keep=False), "milliseconds")


#: This program imports only its reader, so that the peak of memory is the reader's. It needs Linux.
_READING = """
import pkgutil, re, sys, time
read = pkgutil.resolve_name(sys.argv[1])
started = time.process_time()
read(sys.argv[2])
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.process_time() - started, int(peak) >> 10)
"""
CSV_ROWS = 135_000


def _read(run, kind, reader, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(CSV_ROWS, 100)).round(4)).add_prefix("x")
    if kind == "mixed":
        places = ["north", "south, far", "east"]
        words = {f"w{at}": random.choice(places, CSV_ROWS) for at in range(20)}
        table = table.iloc[:, :80].mask(random.random((CSV_ROWS, 80)) < 0.02).assign(**words)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        table.to_csv(path, index=False)
        printed = subprocess.check_output([sys.executable, "-c", _READING, reader, path])
        seconds, peak = map(float, printed.split())
        return {"file, MB": path.stat().st_size >> 20, "seconds": seconds, "peak, MB": peak}


def reading(run):
    """Print the time and memory of reading a large CSV: of numbers, or with text and gaps too."""
    readers = {"antlearn": "antlearn.cli._files:read_table", "pandas": "pandas:read_csv"}
    results = run.measure(_read, run.tasks(["numbers", "mixed"]), run.methods(readers), keep=False)
    runner.print_each(results, digits=1)


BENCHMARK = runner.Benchmark(
    __doc__,
    [engine, whole_fit, panel_threads, svm_threads, tall, tall_file, wide, booster, sizes, reading],
)

if __name__ == "__main__":
    BENCHMARK.main()
