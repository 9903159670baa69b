"""Are the columns that AntDiscovery calls real truly so, and how many of those does it find?"""

from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri
from scipy.stats import rankdata

import private_names
import runner
from antlearn import AntDiscovery, AntPanelClassifier
from antlearn.cli import main
from own_model import loss_removed
from peers import discovery as peers

SUITES = {
    "development": ["dlbcl", "ovarian", "TOX-171", "spambase", "musk"],
    "held-out": ["Prostate-GE", "mfeat-fourier", "polish-bankruptcy", "libras", "bank32nh"],
}
SHAPES = "straight", "curved", "pairs"
FDR = 0.1
#: The widths of the tables whose times are compared, and the iterations of a very long walk.
WIDTHS, LONG_WALK = (1000, 20_000), 6000


def _antlearn(X, y, seed):
    model = AntDiscovery(FDR, random_state=seed).fit(X, y)
    return model.get_support(indices=True), model


METHODS = {
    "antlearn": _antlearn,
    "each-alone": partial(peers.each_alone, FDR),
    "ipss-boosted": partial(peers.ipss, "gb", FDR),
    "ipss-lasso": partial(peers.ipss, "l1", FDR),
}


def planted_table(X, shape, is_class, seed):
    """Return some of a real table, a target that eight of its columns make, and those columns."""
    random = np.random.default_rng([*seed, len(shape), is_class])
    X = X.select_dtypes("number")
    X = X.fillna(X.median()).to_numpy(float)
    X = X[np.sort(random.permutation(len(X))[:600])]
    X = X[:, (np.diff(np.sort(X, axis=0), axis=0) > 0).sum(axis=0) >= 10]
    X = X[:, np.sort(random.permutation(X.shape[1])[:1000])]
    real = random.permutation(X.shape[1])[:8]
    z = ndtri((rankdata(X[:, real], axis=0) - 0.5) / len(X)).T
    parts = list(_standardised(X[:, real]).clip(-4, 4).T)
    if shape != "straight":
        curves = [lambda z: z, np.abs, lambda z: 1.0 * (z > 0.5), lambda z: np.tanh(2 * z)]
        parts = [curves[at % 4](each) for at, each in enumerate(z)]
    if shape == "pairs":
        parts[4:] = z[4] * z[5], (z[6] > 0) * z[7]
    sizes = random.choice([-1, 1], len(parts)) * random.uniform(0.5, 1, len(parts))
    signal = _standardised(_standardised(np.column_stack(parts)) @ sizes)
    if is_class:
        return X, (random.random(len(X)) < expit(3 * signal)).astype(int), real
    return X, signal + random.normal(size=len(X)) * 0.5**0.5, real


def _standardised(values):
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)


def _planted(run, task, method, seed):
    table, shape, kind = task.split(" ")
    stream = [seed, *table.encode()]
    X, y, real = planted_table(run.load(table)[0], shape, kind == "classes", stream)
    (found, model), seconds = runner.timed(method, X, y, seed)
    n_true = len(np.intersect1d(found, real))
    result = {"found": n_true / 8, "false": 1 - n_true / len(found) if len(found) else 0.0}
    if model is not None:
        is_sure, sets = model.inclusion_probabilities_ > 0.9, model.credible_sets_
        holds = [(len(each), bool(np.isin(each, real).any())) for each in sets]
        result |= {"sure": int(is_sure.sum()), "sure and real": int(is_sure[real].sum())}
        for name, own in {"sets": holds, "wider sets": [h for h in holds if h[0] > 1]}.items():
            result |= {name: len(own), f"{name} that hold": sum(is_held for _, is_held in own)}
    return result | {"seconds": seconds}


def planted(run):
    """Print the shares of the planted columns that are found, and of discoveries that are false."""
    tasks = map(" ".join, product(run.tasks(SUITES), SHAPES, ["numbers", "classes"]))
    results = run.measure(_planted, list(tasks), run.methods(METHODS), 2)
    results[["table", "shape", "target"]] = results["task"].str.split(" ", expand=True)
    shares = ["found", "false", "seconds"]
    runner.print_table(results.groupby("method", sort=False)[shares].mean(), 3)
    for key in ("shape", "target", "table"):
        runner.print_table(results.groupby(["method", key], sort=False)[shares].mean())
    if "sure" in results:
        runner.print_table(results.loc[:, "sure":"wider sets that hold"].sum().rename("count"), 0)


def _shuffled(run, task, kind, seed):
    random = np.random.default_rng([seed, *task.encode(), *kind.encode()])
    X, groups = run.load(task)[0].select_dtypes("number").fillna(0).to_numpy(float), None
    X = X[:, random.permutation(X.shape[1])[:2000]]
    hidden = random.normal(size=len(X))
    if "groups" in kind:
        groups = random.permutation(len(X)) % (8 if "few" in kind else len(X) // 4)
        shifts = random.normal(size=(groups.max() + 1, X.shape[1])) * X.std(axis=0)
        X = X + (shifts * (random.random(X.shape[1]) < 0.5))[groups]
        hidden = hidden * ("one label" not in kind) + 2 * random.normal(size=len(shifts))[groups]
    y = np.exp(2 * hidden)
    if "survival" in kind:
        ends = np.exp(2 * random.normal(size=len(X)) - 1)
        y = runner.survival_target(y <= ends, np.minimum(y, ends))
    elif "numbers" not in kind:
        y = hidden > np.quantile(hidden, 0.92 if "rare" in kind else 0.5)
    model = AntDiscovery(FDR, random_state=seed).fit(X, y, groups=groups)
    return {
        "fits": 1,
        "with a column": int(model.support_.any()),
        "with a set": int(bool(model.credible_sets_)),
    }


def shuffled(run):
    """Print how many fits discover anything in a target that is pure chance."""
    kinds = ["classes", "rare class", "skewed numbers", "survival", "few groups"]
    kinds += ["groups of one label", "groups and numbers", "groups and survival"]
    tasks = run.tasks(["dlbcl", "TOX-171", "Prostate-GE", "colon", "mcl"])
    results = run.measure(_shuffled, tasks, run.methods(dict(zip(kinds, kinds, strict=True))), 10)
    runner.print_table(results.groupby("method", sort=False).sum().loc[:, "fits":])


def _seeds(run, task, method, seed):
    X, y = run.load(task)
    fits = [runner.timed(AntDiscovery(FDR, random_state=2 * seed + at).fit, X, y) for at in (0, 1)]
    first, second = (model.support_ for model, _ in fits)
    shared = (first & second).sum() / max((first | second).sum(), 1)
    error = max(model.standard_error_ for model, _ in fits)
    return {"columns": int(first.sum()), "shared": shared, "error": error, "seconds": fits[0][1]}


def seeds(run):
    """Print the share of their union that two seeds' discoveries have in common."""
    tasks = run.tasks(["spambase", "nhefs-death", "ames", "Prostate-GE"])
    runner.print_each(run.measure(_seeds, tasks, {"antlearn": None}, 3))


def _width(run, task, method, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(200, int(task)))
    y = X[:, :5].sum(axis=1) + random.normal(size=200)
    (found, _), seconds = runner.timed(_antlearn, X, y, seed)
    return {
        "found of 5": int((found < 5).sum()),
        "false": int((found >= 5).sum()),
        "seconds": seconds,
    }


def width(run):
    """Print the time of 200 rows with few and with many columns."""
    runner.print_each(run.measure(_width, run.tasks(list(WIDTHS)), {"antlearn": None}, 2))


def _trails(run, task, method, seed):
    table, _, shape = task.partition(" ")
    X, y = run.load(table)
    if shape:
        X, y, _ = planted_table(X, shape, False, [seed, *table.encode()])
    exact, walks = private_names.last_walks(X, y, seed, LONG_WALK, LONG_WALK // 60)
    return {
        name: float(np.sqrt(np.square(own - exact).sum(axis=1).mean()))
        for name, own in walks.items()
    }


def trails(run):
    """Print how far equally long walks end from a very long one, if trails steer and if not."""
    tasks = [f"{table} pairs" for table in SUITES["development"]]
    results = run.measure(
        _trails, run.tasks([*tasks, "spambase", "nhefs-death", "ames"]), {"": None}
    )
    table = results.groupby("task", sort=False)[["steering", "frozen"]].mean()
    table["ratio"] = table["steering"] / table["frozen"]
    runner.print_table(pd.concat([table, table.mean().to_frame("Mean").T]), 3)


def _report(run, task, method, seed):
    with TemporaryDirectory() as folder:
        [table] = run.options.data.glob(f"*/{task}.*")
        arguments = ["panel", str(table), "--max-features", "8", "--out", folder]
        with private_names.seconds_of_probabilities() as spent, redirect_stdout(StringIO()):
            _, seconds = runner.timed(main, arguments)
    return {"without": seconds - sum(spent), "added": sum(spent) / (seconds - sum(spent))}


def report(run):
    """Print the seconds of a panel with its report, and the share that the probabilities add."""
    tasks = run.tasks(["sonar", "telco-churn", "ames", "spambase", "TOX-171", "semeion"])
    runner.print_each(run.measure(_report, tasks, {"antlearn": None}))


def _probabilities(X, y, seed):
    return AntDiscovery(max_iter=70, random_state=seed).fit(X, y).inclusion_probabilities_


def _panel(X, y, seed, **options):
    return AntPanelClassifier(max_features=8, random_state=seed, **options).fit(X, y)


def _as_a_start(X, y, seed):
    with private_names.further_start(partial(_probabilities, seed=seed)):
        return _panel(X, y, seed)


def _as_the_pool(X, y, seed):
    return _panel(X, y, seed, heuristic=partial(_probabilities, seed=seed))


def _among_substitutes(X, y, seed):
    model, real = _panel(X, y, seed), dict(zip(X, _probabilities(X, y, seed), strict=True))
    names = {max([name, *others], key=real.get) for name, others in model.substitutes_.items()}
    return _panel(X[sorted(names)], y, seed, min_features=len(names))


def _panels(run, task, method, seed):
    X, X_test, y, y_test = runner.split(*run.load(task), seed)
    fits = [runner.timed(method, X, y, 2 * seed + at) for at in (0, 1)]
    first, second = ({*model.get_feature_names_out()} for model, _ in fits)
    said = [model.predict_proba(X_test[model.feature_names_in_]) for model, _ in fits]
    score = np.mean([loss_removed(each, y_test, y) for each in said])
    return {
        "shared": len(first & second) / len(first | second),
        "score": score,
        "seconds": fits[0][1],
    }


def panels(run):
    """Print what two seeds' panels share, and their score, if the probabilities guide them."""
    methods = {"default": _panel, "start": _as_a_start, "pool": _as_the_pool}
    methods = run.methods(methods | {"substitutes": _among_substitutes})
    results = run.measure(_panels, run.tasks(["TOX-171", "musk", "Prostate-GE"]), methods, 3)
    runner.print_by_task(results, "shared", "score", "seconds")


BENCHMARK = runner.Benchmark(__doc__, [planted, shuffled, seeds, width, trails, report, panels])

if __name__ == "__main__":
    BENCHMARK.main()
