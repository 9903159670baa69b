"""Whole fits of a panel: on two threads, and on a tall table with a rare class."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

import runner
from antlearn import AntPanelClassifier
from datasets import load, parser, print_table
from own_model import panel, split


def threads(data: Path) -> pd.DataFrame:
    """One and two threads take turns three times, and the fastest of each counts."""
    rows = {}
    for task in ("sonar", "telco-churn", "ames", "spambase", "madelon"):
        X, X_test, y, _ = split(*load(data, task), seed=0)
        seconds, answers = np.zeros((3, 2)), set()
        for turn, more in np.ndindex(3, 2):
            started = time.perf_counter()
            predict = panel(X, y, 10, 0, n_jobs=more + 1)
            seconds[turn, more] = time.perf_counter() - started
            answers.add(predict(X_test).tobytes())
        one, two = seconds.min(axis=0)
        rows[task] = {"one thread, s": one, "speed-up": one / two, "identical": len(answers) == 1}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("task")


def rare_events(n_rows: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Five of 50 columns matter, and about 0.5% of the rows are positive. Gives the risks too."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, 50))
    risks = expit(X[:, 0] + 0.7 * X[:, 1] + 0.6 * X[:, 2] * X[:, 3] + (X[:, 4] > 1) - 6.55)
    return X, (random.random(n_rows) < risks).astype(int), risks


def one_fit(method: str, n_rows: int) -> dict[str, object]:
    X, y, _ = rare_events(n_rows, 0)
    if method == "antlearn":
        model = AntPanelClassifier(max_features=10, random_state=0)
        _, seconds = runner.timed(model.fit, X, y)
    else:
        from lightgbm import LGBMClassifier

        model = LGBMClassifier(n_jobs=1, verbose=-1)
        _, seconds = runner.timed(lambda: cross_val_predict(model, X, y, method="predict_proba"))
        model.fit(X, y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    X, y, risks = rare_events(300_000, 1)
    said = model.predict_proba(X)[:, 1]
    return {
        "method": method,
        "rows": n_rows,
        "seconds": seconds,
        "peak, MB": peak,
        "mean probability over the true rate": said.mean() / risks.mean(),
        "AUC": 100 * roc_auc_score(y, said),
        "AUC of the true risks": 100 * roc_auc_score(y, risks),
    }


def tall(data: Path) -> pd.DataFrame:
    """Each in a new process, so that the peak is its own. It includes Python and X."""
    fits = ["antlearn", "antlearn", "LightGBM, five folds"], [50_000, 500_000, 500_000]
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        return pd.DataFrame(pool.map(one_fit, *fits)).set_index("method")


def main() -> None:
    parts = {part.__name__: part for part in (threads, tall)}
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    args = options.parse_args()
    for name in args.parts:
        print_table(parts[name](args.data))


if __name__ == "__main__":
    main()
