"""How often each learner predicts the same class as WEKA 3.6, which is run as a program."""

import hashlib
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from antlearn.learners import ModelTreeClassifier, classic_pool
from datasets import load, parser, print_table
from runner import outer_folds

JAR = Path("/usr/share/java/weka.jar")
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


def to_arff(X: pd.DataFrame, y: np.ndarray, n_classes: int) -> str:
    """Categories and classes are written as their positions, in the same order."""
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


def ask_weka(jar: Path, command: str, train: str, test: str) -> str:
    """What WEKA prints for the test rows."""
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


def read_answers(printed: str) -> tuple[np.ndarray, np.ndarray]:
    """The class of each row, and its probabilities to three decimals."""
    rows = [line.split() for line in printed.partition("distribution")[2].strip().splitlines()]
    classes = [int(row[2].partition(":")[2]) for row in rows]
    return np.array(classes), np.array([row[-1].replace("*", "").split(",") for row in rows], float)


def compare(args: Any, name: str, task: str, fold: int) -> dict[str, Any]:
    X, y = load(args.data, task)
    train, test = outer_folds(y, 3)[fold]
    files = [to_arff(X.iloc[rows], y[rows], y.max() + 1) for rows in (train, test)]
    # Only WEKA's answers are kept, under a digest of the question. Ours are always made afresh.
    digest = hashlib.sha256("".join([COMMANDS[name], *files]).encode()).hexdigest()[:12]
    kept = args.results / "weka" / f"{name}_{task}_{digest}.txt"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(ask_weka(args.jar, COMMANDS[name], *files))
    theirs, _ = read_answers(kept.read_text())
    ours = clone(LEARNERS[name]).fit(X.iloc[train], y[train]).predict(X.iloc[test])
    return {
        "learner": name,
        "set": task,
        "rows": len(test),
        "same": np.sum(ours == theirs),
        "antlearn": np.sum(ours == y[test]),
        "WEKA": np.sum(theirs == y[test]),
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--learners", nargs="+", default=list(COMMANDS), choices=list(COMMANDS))
    options.add_argument("--sets", nargs="+", help="all of uci/ by default")
    options.add_argument("--folds", type=int, default=1, choices=(1, 2, 3), help="thirds to test")
    options.add_argument("--jar", type=Path, default=JAR)
    options.add_argument("--results", type=Path, default=Path("results"))
    args = options.parse_args()
    tasks = args.sets or sorted(path.stem for path in (args.data / "uci").glob("*.arff"))
    if not tasks:
        options.error(f"{args.data / 'uci'} holds no .arff file")
    found = pd.DataFrame(
        compare(args, name, task, fold)
        for name in args.learners
        for task in tasks
        for fold in range(args.folds)
    )
    counts = found.groupby(["learner", "set"], sort=False).sum()
    shares = 100 * counts.div(counts["rows"], axis=0)
    print_table(shares["same"].unstack("learner")[args.learners], digits=1)
    totals, by_learner = (table.groupby("learner", sort=False) for table in (counts, shares))
    summary = {
        "rows": totals["rows"].sum(),
        "same, % of rows": 100 * totals["same"].sum() / totals["rows"].sum(),
        "worst set": by_learner["same"].min(),
        "mean accuracy": by_learner["antlearn"].mean(),
        "WEKA's": by_learner["WEKA"].mean(),
    }
    print_table(pd.DataFrame(summary))


if __name__ == "__main__":
    main()
