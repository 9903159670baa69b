"""The fitting and scoring that ``select`` and ``stack`` share."""

import sys
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np

import antlearn
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._holdout import held_out_rows


@dataclass(frozen=True)
class Search:
    """A model fitted on all of ``data``, and the accuracy of a twin on rows kept from it."""

    data: Dataset
    model: Any
    seed: int
    score: float
    n_held_out: int


def run_search(estimator_name: str, args: Namespace) -> Search:
    """Search twice with the named estimator: for the model, and for an honest score."""
    data = load_dataset(args)
    held_out = held_out_rows(data.y, args.seed)
    interactive = sys.stderr.isatty()
    options = {"random_state": args.seed, "n_jobs": args.jobs, "verbose": int(interactive)}
    if args.strategy is not None:
        options["strategy"] = args.strategy

    def fit(purpose: str, X: Any, y: Any) -> Any:
        if interactive:
            print(f"Searching on {len(y)} rows, {purpose}", file=sys.stderr)
        return getattr(antlearn, estimator_name)(**options).fit(X, y)

    model = fit("for the model (1 of 2)", data.X, data.y)
    twin = fit("for its score (2 of 2)", data.X[~held_out], data.y[~held_out])
    accuracy = np.mean(twin.predict(data.X[held_out]) == data.y[held_out])
    return Search(data, model, args.seed, float(accuracy), int(held_out.sum()))
