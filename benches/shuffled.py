"""With the labels shuffled there is nothing to learn. Do the defaults say so?"""

import warnings

import numpy as np
import pandas as pd

from antlearn import AntStackingClassifier, AntSVC
from datasets import load, parser, print_table
from runner import outer_folds

SETS = ["sonar", "heart-statlog", "wine", "colon"]


def fitted(model: AntSVC | AntStackingClassifier, X: pd.DataFrame, y: np.ndarray) -> bool:
    """Fit the model, and tell whether it warned that it is no better than guessing."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, y)
    return any("no better than" in str(each.message) for each in caught)


def measure(X: pd.DataFrame, y: np.ndarray, kind: type, seed: int) -> dict[str, float]:
    y = np.random.default_rng(seed).permutation(y)
    train, test = outer_folds(y, 3)[0]
    warned = fitted(model := kind(random_state=seed), X.iloc[train], y[train])
    shares, (low, high) = np.bincount(y) / len(y), model.estimated_interval_
    # What guesses score if they name each class as often as the model does.
    chance = shares[model.oof_predictions_.astype(int)].mean()
    return {
        "commonest class": shares.max(),
        "estimated_score_": model.estimated_score_,
        "unseen": model.score(X.iloc[test], y[test]),
        "confidence": model.predict_proba(X.iloc[test]).max(axis=1).mean(),
        "covers the commonest class": low <= shares.max() <= high,
        "covers chance": low <= chance <= high,
        "warned": warned,
    }


def main() -> None:
    data = parser(__doc__).parse_args().data
    rows = [
        {"model": kind.__name__, "set": name} | measure(*load(data, name), kind, seed)
        for kind in (AntSVC, AntStackingClassifier)
        for name in SETS
        for seed in range(5)
    ]
    table = 100 * pd.DataFrame(rows).groupby(["model", "set"], sort=False).mean()
    print_table(table, digits=1)
    print_table(table.groupby("model").mean(), digits=1)


if __name__ == "__main__":
    main()
