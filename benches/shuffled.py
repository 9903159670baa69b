"""With the labels shuffled there is nothing to learn. Do the defaults say so?"""

import numpy as np
import pandas as pd

from antlearn import AntStackingClassifier, AntSVC
from datasets import load, parser, print_table
from runner import outer_folds

SETS = ["sonar", "heart-statlog", "wine", "colon"]


def measure(X: pd.DataFrame, y: np.ndarray, seed: int) -> dict[str, float]:
    y = np.random.default_rng(seed).permutation(y)
    train, test = outer_folds(y, 3)[0]
    selector = AntSVC(random_state=seed).fit(X.iloc[train], y[train])
    stack = AntStackingClassifier(random_state=seed).fit(X.iloc[train], y[train])
    return {
        "commonest class": np.bincount(y).max() / len(y),
        "best ant": pd.DataFrame(selector.history_).query("stage == 'search'")["score"].max(),
        "estimated_score_": selector.estimated_score_,
        "selector, unseen": selector.score(X.iloc[test], y[test]),
        "stack, unseen": stack.score(X.iloc[test], y[test]),
        "stack's confidence": stack.predict_proba(X.iloc[test]).max(axis=1).mean(),
    }


def main() -> None:
    data = parser(__doc__).parse_args().data
    rows = [{"set": name} | measure(*load(data, name), seed) for name in SETS for seed in range(5)]
    table = 100 * pd.DataFrame(rows).groupby("set", sort=False).mean()
    table.loc["mean"] = table.mean()
    print_table(table, digits=1)


if __name__ == "__main__":
    main()
