"""How often does each learner predict the same class as WEKA 3.6, which is run as a program?"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

import runner
from antlearn.learners import ModelTreeClassifier, classic_pool

TASKS = [*runner.PAPER_SETS, "diabetes", "musk", "segment", "spambase", "splice", "waveform-5000"]
COMMANDS = {
    "one_r": "rules.OneR",
    "c45": "trees.J48",
    "part": "rules.PART",
    "kstar": "lazy.KStar",
    "model_tree": "meta.ClassificationViaRegression",
    "naive_bayes": "bayes.NaiveBayes",
    "logistic": "functions.Logistic",
    "ib1": "lazy.IB1",
    "ibk": "lazy.IBk -K 5",
    "decision_stump": "trees.DecisionStump",
    "zero_r": "rules.ZeroR",
}
LEARNERS = dict(classic_pool()) | {"model_tree": ModelTreeClassifier()}

ANSWERS = Path(__file__).parents[1] / "tests" / "learners" / "answers"
RECORDED_LEARNERS = ["one_r", "c45", "part", "kstar", "naive_bayes"]
N_TRAIN, N_TEST = 150, 40
#: The numeric columns, nominal columns, classes and share of gaps of each recorded problem.
PROBLEMS = {
    "numeric": (4, 0, 3, 0.0),
    "nominal": (0, 6, 2, 0.0),
    "mixed": (3, 3, 3, 0.0),
    "gaps": (3, 3, 2, 0.15),
}


def to_arff(X, y, n_classes):
    """Return the text of an ARFF file, with categories and classes as their positions."""
    table = X.assign(target=pd.Categorical(y, range(n_classes)))
    header, cells = ["@relation table"], []
    for at, (_, column) in enumerate(table.items()):
        kind = "numeric"
        if isinstance(column.dtype, pd.CategoricalDtype):
            kind = "{" + ",".join(map(str, range(len(column.cat.categories)))) + "}"
            cells.append(["?" if code < 0 else str(code) for code in column.cat.codes])
        else:
            cells.append(["?" if pd.isna(value) else repr(float(value)) for value in column])
        header.append(f"@attribute a{at} {kind}")
    return "\n".join([*header, "@data", *map(",".join, zip(*cells, strict=True)), ""])


def ask_weka(jar, command, train, test):
    """Return what WEKA prints for the test rows."""
    learner, *options = command.split()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.arff").write_text(train)
        Path(folder, "test.arff").write_text(test)
        java = ["java", "-XX:+UseSerialGC", "-cp", str(jar.resolve())]
        files = ["-t", "train.arff", "-T", "test.arff", "-p", "0", "-distribution"]
        call = [*java, f"weka.classifiers.{learner}", *files, *options]
        done = subprocess.run(call, cwd=folder, capture_output=True, text=True, check=True)
    if "inst#" not in done.stdout:
        raise RuntimeError(f"WEKA's {command} gave no predictions: {done.stderr}")
    return done.stdout


def read_answers(printed):
    """Return the class of each row, and its probabilities to three decimals."""
    rows = [line.split() for line in printed.partition("distribution")[2].strip().splitlines()]
    classes = [int(row[2].partition(":")[2]) for row in rows]
    return np.array(classes), np.array([row[-1].replace("*", "").split(",") for row in rows], float)


def _compare(run, task, name, seed):
    X, y = run.load(task)
    train, test = runner.outer_folds(y, 3)[0]
    files = [to_arff(X.iloc[rows], y[rows], y.max() + 1) for rows in (train, test)]
    theirs, _ = read_answers(ask_weka(run.options.jar, COMMANDS[name], *files))
    ours = clone(LEARNERS[name]).fit(X.iloc[train], y[train]).predict(X.iloc[test])
    return {
        "rows": len(test),
        "same": 100 * np.mean(ours == theirs),
        "accuracy": 100 * np.mean(ours == y[test]),
        "WEKA's": 100 * np.mean(theirs == y[test]),
    }


def agreement(run):
    """Print the agreement on a third of each set, after a fit on the rest."""
    learners = run.methods({name: name for name in COMMANDS})
    results = run.measure(_compare, run.tasks(TASKS), learners, n_seeds=None, keep=False)
    runner.print_table(runner.by_task(results, "same"), digits=1)
    summary = {
        name: {
            "same, % of rows": np.average(own["same"], weights=own["rows"]),
            "worst set": own["same"].min(),
            "mean accuracy": own["accuracy"].mean(),
            "WEKA's": own["WEKA's"].mean(),
        }
        for name, own in results.groupby("method", sort=False)
    }
    runner.print_table(pd.DataFrame(summary).T.rename_axis("learner"))


def _make(n_numeric, n_nominal, n_classes, gaps, random):
    """Each column adds to a noisy score for each class, and the highest score wins."""
    n_rows = N_TRAIN + N_TEST
    columns, scores = {}, random.normal(0, 0.7, (n_rows, n_classes))
    for at in range(n_numeric):
        columns[f"x{at}"] = values = random.normal(size=n_rows).round(1 + at % 2)
        scores += np.sin(2 * values[:, None] + random.uniform(0, 6, n_classes))
    for at in range(n_nominal):
        codes = random.integers(arity := 2 + at % 3, size=n_rows)
        columns[f"c{at}"] = pd.Categorical.from_codes(codes, list("abcd"[:arity]))
        scores += random.normal(size=(arity, n_classes))[codes]
    X = pd.DataFrame(columns)
    return X.mask(random.random(X.shape) < gaps), (scores - scores.mean(axis=0)).argmax(axis=1)


def record(run):
    """Make the small problems of the learners' tests, and record WEKA's probabilities for them."""
    for seed, (name, shape) in enumerate(PROBLEMS.items()):
        X, y = _make(*shape, np.random.default_rng(seed))
        parts = slice(N_TRAIN), slice(N_TRAIN, None)
        files = [to_arff(X[rows], y[rows], y.max() + 1) for rows in parts]
        test = X[N_TRAIN:]
        for learner in RECORDED_LEARNERS:
            _, answers = read_answers(ask_weka(run.options.jar, COMMANDS[learner], *files))
            test = test.assign(**{f"{learner}:{at}": p for at, p in enumerate(answers.T)})
        X[:N_TRAIN].assign(y=y[:N_TRAIN]).to_csv(ANSWERS / f"{name}-train.csv", index=False)
        test.to_csv(ANSWERS / f"{name}-test.csv", index=False)


BENCHMARK = runner.Benchmark(
    __doc__,
    [agreement, record],
    {"--jar": {"type": Path, "default": Path("/usr/share/java/weka.jar")}},
)

if __name__ == "__main__":
    BENCHMARK.main()
