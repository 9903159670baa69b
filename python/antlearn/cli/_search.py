"""The fitting and scoring that ``select`` and ``stack`` share."""

import math
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.base import clone
from sklearn.metrics import get_scorer, get_scorer_names

from antlearn._data.types import Estimator
from antlearn._evaluation.fitting import hide_warnings
from antlearn.cli._dataset import Dataset
from antlearn.cli._holdout import held_out_rows


@dataclass
class Result:
    """A model fitted on all of `data`, with its score and a baseline's on held-out rows."""

    data: Dataset
    model: Estimator
    seed: int
    scoring: str
    score: float = math.nan
    baseline: str | None = None
    baseline_score: float = math.nan
    n_held_out: int = 0
    #: Whether the scores come from the search's own held-out folds, and not from a second search.
    cross_fitted: bool = False
    interrupted: bool = False


#: Takes a fitted model and its data. Returns a baseline's description and its unfitted model.
BaselineFactory = Callable[[Estimator, Dataset], tuple[str, Estimator]]


def run_search(
    model: Estimator,
    make_baseline: BaselineFactory,
    data: Dataset,
    args: Namespace,
    *,
    cross_fitted: bool,
) -> Result:
    """Search on all rows, then score on held-out rows. Ctrl-C gives the best model so far."""
    held_out = held_out_rows(data, args.seed, cross_fitted=cross_fitted)
    model.set_params(
        strategy=args.strategy,
        scoring=_scoring(args.scoring, data),
        max_time=args.max_time and args.max_time / (1 if cross_fitted else 2),
        n_jobs=args.jobs,
        random_state=args.seed,
        verbose=int(sys.stderr.isatty()),
    )
    result = Result(data, model, args.seed, args.scoring or "accuracy", cross_fitted=cross_fitted)
    with TemporaryDirectory() as folder:
        model.checkpoint = args.checkpoint or Path(folder) / "search"
        try:
            _fit(model, data, "for the model")
        except KeyboardInterrupt:
            print("antlearn: interrupted; fitting the best model so far", file=sys.stderr)
            result.interrupted = True
            _fit(model.set_params(max_time=0, verbose=0), data)
            return result
    try:
        if cross_fitted:
            _score_by_folds(result, make_baseline)
        else:
            checkpoint = args.checkpoint and Path(f"{args.checkpoint}.score")
            second_model = clone(model).set_params(checkpoint=checkpoint)
            _score_by_second_search(
                result, second_model, make_baseline, data.take(~held_out), data.take(held_out)
            )
    except KeyboardInterrupt:
        result.interrupted = True
    return result


def _score_by_folds(result: Result, make_baseline: BaselineFactory) -> None:
    result.score = result.model.estimated_score_
    result.n_held_out = min(len(result.data.y), result.model.max_samples)
    result.baseline, baseline_model = make_baseline(result.model, result.data)
    result.baseline_score = _fit_baseline(baseline_model, result.data).estimated_score_


def _score_by_second_search(
    result: Result,
    second_model: Estimator,
    make_baseline: BaselineFactory,
    train: Dataset,
    test: Dataset,
) -> None:
    scorer = get_scorer(_scoring(result.scoring, result.data))
    result.score = float(scorer(_fit(second_model, train, "for its score"), test.X, test.y))
    result.n_held_out = len(test.y)
    result.baseline, baseline_model = make_baseline(second_model, train)
    result.baseline_score = float(scorer(_fit_baseline(baseline_model, train), test.X, test.y))


def _fit(model: Estimator, data: Dataset, purpose: str = "") -> Estimator:
    if model.verbose:
        print(f"Searching on {len(data.y)} rows, {purpose}", file=sys.stderr)
    return model.fit(data.X, data.y, groups=data.groups)


def _fit_baseline(baseline_model: Estimator, data: Dataset) -> Estimator:
    with hide_warnings(True):
        return _fit(baseline_model.set_params(checkpoint=None, max_iter=1, verbose=0), data)


def _scoring(name: str | None, data: Dataset) -> str | None:
    if name is not None and name not in get_scorer_names():
        raise ValueError(
            f"--scoring {name!r} is not one of scikit-learn's scorers, "
            "such as balanced_accuracy, f1_macro or roc_auc"
        )
    if name in ("f1", "precision", "recall", "jaccard", "average_precision", "neg_brier_score"):
        raise ValueError(
            f"--scoring {name} needs to know which label of {data.target!r} is the positive one; "
            "use f1_macro, precision_macro or recall_macro"
        )
    if name == "roc_auc" and (n_classes := len(set(data.y))) > 2:
        raise ValueError(
            f"--scoring roc_auc needs two classes, and {data.target!r} has {n_classes}; "
            "use balanced_accuracy or f1_macro"
        )
    return name
