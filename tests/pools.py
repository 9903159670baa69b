"""Writes a fixture with every default member of a release. Run it with that release installed."""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

import antlearn

FOLDER = Path(__file__).parent / "fixtures" / "pools"


def table(n_rows=1000):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 15)).round(2)).add_prefix("x")
    return X, X["x1"] + X["x4"]


def answers(stack):
    X = table()[0][-6:]
    said = {name: each.predict(X) * 1.0 for name, each in stack.everything_.items()}
    return {
        name: each.tolist()
        for name, each in (said | {"stack": stack.predict_proba(X)[:, 1]}).items()
    }


def write(release):
    # These are the paths of that release, which the linter does not know.
    # isort: off
    from antlearn._data.inputs import check_target
    from antlearn._saving import dump_model
    from antlearn._stacking.pool import default_members
    # isort: on

    X, total = table()
    forests = [("a", ExtraTreesClassifier(3)), ("b", RandomForestClassifier(3))]
    stack = antlearn.AntStackingClassifier(forests, max_iter=1, cv=2, random_state=0)
    stack.fit(X[:60], total[:60] > 0).everything_ = {}
    for y, classify in ((1 * (total > 0), True), (total, False)):
        pool = default_members(X, check_target(len(y), y, classify=classify))
        kinds = {
            frozenset(map(type, getattr(m, "named_steps", {0: m}).values())): (n, m)
            for n, m in pool
        }
        for name, member in kinds.values():
            small = {k: 2 for k in member.get_params() if k.endswith(("n_estimators", "max_iter"))}
            small |= {k: (3,) for k in member.get_params() if k.endswith("hidden_layer_sizes")}
            stack.everything_[f"{name} {classify}"] = (
                clone(member).set_params(**small).fit(X[:30], y[:30].to_numpy())
            )
    about = {"target": "y", "categorical": [], "dates": [], "missing": []}
    (FOLDER / f"{release}.skops").write_bytes(dump_model(stack, about))
    (FOLDER / f"{release}.json").write_text(json.dumps(answers(stack)) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write(sys.argv[1])
