"""Whether the interval and the probabilities of a fit on 200 rows hold on 3,000 others."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from antlearn import AntStackingClassifier, AntStackingRegressor, AntSVC, AntSVR
from datasets import load, parser, print_table

CLASSES = ["bank-marketing", "magic", "letter", "eeg-eye-state"]
NUMBERS = ["ailerons", "bank32nh", "cpu-act", "pol"]
MODELS = {
    "AntSVC": (AntSVC, CLASSES),
    "AntStackingClassifier": (AntStackingClassifier, CLASSES),
    "AntSVR": (AntSVR, NUMBERS),
    "AntStackingRegressor": (AntStackingRegressor, NUMBERS),
}


def measure(data: Path, kind: Any, task: str, seed: int) -> dict[str, float]:
    X, y = load(data, task)
    sizes = {"train_size": 200, "test_size": min(3000, len(y) - 200)}
    strata = y if task in CLASSES else None
    X, X_test, y, y_test = train_test_split(X, y, **sizes, stratify=strata, random_state=seed)
    model = kind(random_state=seed).fit(X, y)
    (low, high), score = model.estimated_interval_, model.score(X_test, y_test)
    found = {"covered": float(low <= score <= high), "width": high - low}
    found["optimism"] = model.estimated_score_ - score
    if task in CLASSES:
        said = model.predict_proba(X_test)
        found |= {
            "overconfidence": said.max(axis=1).mean() - score,
            "log loss": log_loss(y_test, said),
        }
    if kind is AntSVC:
        train, test = (model.preprocessor_.transform(model.transform(each)) for each in (X, X_test))
        peer = CalibratedClassifierCV(clone(model.estimator_), cv=min(5, np.bincount(y).min()))
        found["CalibratedClassifierCV"] = log_loss(y_test, peer.fit(train, y).predict_proba(test))
    return found


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--models", nargs="+", default=list(MODELS), choices=MODELS)
    options.add_argument("--seeds", type=int, default=10)
    options.add_argument("--first-seed", type=int, default=0)
    args = options.parse_args()
    warnings.simplefilter("ignore")
    for name in args.models:
        (kind, tasks), seeds = MODELS[name], range(args.first_seed, args.first_seed + args.seeds)
        with threadpool_limits(1):
            rows = [{name: t} | measure(args.data, kind, t, s) for t in tasks for s in seeds]
        table = pd.DataFrame(rows).groupby(name, sort=False).mean()
        print_table(pd.concat([table, table.mean().to_frame("mean").T]).rename_axis(name), digits=3)


if __name__ == "__main__":
    main()
