"""What searching by a named metric costs in time, and gains on a rare class."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer

import panel
import runner
from antlearn import AntSVC
from datasets import load, parser, print_table

METRICS = [
    *("roc_auc", "average_precision", "f1", "f1_macro", "balanced_accuracy"),
    *("matthews_corrcoef", "neg_log_loss"),
]
#: A set, and which of its classes is the rare positive one.
RARE = {"bank-marketing": 1, "credit-g": 0, "letter": 7}


def times(data: Path) -> pd.DataFrame:
    """The least of three runs, over the default fit's. The second class is the positive one."""
    seconds: dict[str, dict[str | None, float]] = {}
    for task in ("sonar", "credit-g", "vehicle"):
        for scoring in [None, *METRICS]:
            model = AntSVC(scoring=scoring, pos_label=1, random_state=0)
            runs = [runner.timed(model.fit, *load(data, task))[1] for _ in range(3)]
            seconds.setdefault(task, {})[scoring] = min(runs)
    table = pd.DataFrame(seconds)
    return (table.iloc[1:] / table.iloc[0]).rename_axis("metric")


def quality(data: Path) -> pd.DataFrame:
    """Each metric on unseen rows, after a default search and after a search by that metric."""
    rows = []
    for (task, positive), seed in ((each, seed) for each in RARE.items() for seed in range(2)):
        split = panel.split(data, task, seed)
        y, y_test = (np.int64(each == positive) for each in (split.y, split.y_test))
        default = AntSVC(random_state=seed).fit(split.X, y)
        for name in METRICS:
            own = AntSVC(scoring=name, random_state=seed).fit(split.X, y)
            for search, model in (("default", default), ("own", own)):
                score = get_scorer(name)(model, split.X_test, y_test)
                rows.append((name, f"{task}, {search}", score))
    table = pd.DataFrame(rows, columns=["metric", "search", "score"])
    return table.pivot_table("score", "metric", "search", sort=False)


def main() -> None:
    parts = {part.__name__: part for part in (times, quality)}
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    args = options.parse_args()
    for name in args.parts:
        print_table(parts[name](args.data), digits=3)


if __name__ == "__main__":
    main()
