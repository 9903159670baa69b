"""The fitting and scoring that ``panel``, ``select`` and ``stack`` share."""

import math
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from antlearn._estimators.result import FitResult, new_rows, result_of
from antlearn._pages.scores import Scores
from antlearn._scoring.held_out import HeldOut
from antlearn._search.checkpoint import Checkpoint
from antlearn._types import Estimator
from antlearn.cli._dataset import Dataset
from antlearn.cli._holdout import held_out_rows, time_splits
from antlearn.cli._paths import second_checkpoint
from antlearn.cli._saved import class_list, positive_class
from antlearn.cli._scoring import check_scoring


@dataclass
class Run:
    """A model fitted on all of `data`, with its scores and a baseline's on held-out rows."""

    data: Dataset
    model: Estimator
    seed: int
    scoring: str
    scores: Scores | None = None
    baseline: str | None = None
    baseline_score: float = math.nan
    #: The positions in `data` of the rows that `scores` numbers from 0.
    scored: list[int] | None = None
    interrupted: bool = False
    #: The features of a file that is too large, if `data` has only those that a sample suggested.
    n_file_features: int | None = None

    @property
    def fit(self) -> FitResult:
        return result_of(self.model)

    @property
    def is_robust(self) -> bool:
        """Whether the scores come from the search's own folds, and not from a second search."""
        return bool(self.model.strategy == "robust")


#: Takes a fitted model and its data. Returns a baseline's description and its unfitted model.
BaselineFactory = Callable[[Estimator, Dataset], tuple[str, Estimator]]


def positive_option(data: Dataset, args: Namespace) -> Any:
    """Return the option `pos_label`."""
    classes = class_list(data.task.classes)
    # A classic search stays as it is unless its scorer could not do without the label.
    is_needed = classes == ["0", "1"] and args.scoring not in (None, "roc_auc")
    if data.event or (args.positive is None and not is_needed):
        return None
    return positive_class(args.positive or "1", classes)


def fit_model(model: Estimator, data: Dataset, args: Namespace) -> Run:
    """Search on all rows. Ctrl-C gives the best model so far."""
    is_robust = args.strategy == "robust"
    # Called only for its checks, so that a table too small to score is refused before the search.
    held_out_rows(data, args.seed, cross_fitted=is_robust)
    if (positive := positive_option(data, args)) is not None:
        model.set_params(pos_label=positive)
    if args.threshold is not None:
        if len(class_list(data.task.classes) or ()) != 2:
            raise ValueError(
                f"--threshold needs two classes, and the target holds {data.task.describe()}"
            )
        model.set_params(threshold=args.threshold)
    result = Run(data, model, args.seed, check_scoring(args.scoring, data.task, model.pos_label))
    if not is_robust:
        model.set_params(strategy=args.strategy)
    if args.max_samples is not None:
        model.set_params(max_samples=args.max_samples)
    model.set_params(
        scoring=args.scoring,
        max_time=args.max_time and args.max_time / (1 if is_robust else 2),
        n_jobs=args.jobs,
        random_state=args.seed,
        verbose=int(sys.stderr.isatty()),
    )
    # Always keep a checkpoint: after Ctrl-C, a second fit takes the scores so far from it.
    model.checkpoint = args.checkpoint or Checkpoint(None)
    try:
        _fit(model, data, "for the model")
    except KeyboardInterrupt:
        print("antlearn: interrupted; fitting the best model so far", file=sys.stderr)
        result.interrupted = True
        with warnings.catch_warnings():
            # The summary says that the search was cut short, and the user set no such limit.
            warnings.filterwarnings("ignore", ".*max_time")
            _fit(model.set_params(max_time=0, verbose=0), data)
    return result


def score_model(result: Run, make_baseline: BaselineFactory, args: Namespace) -> None:
    model = result.model
    if not result.is_robust:
        try:
            if not result.interrupted:
                _score_by_second_search(result, make_baseline, args)
        except KeyboardInterrupt:
            result.interrupted = True
    elif rows := result.fit.scored_rows:
        result.scores = Scores.of(rows, args.scoring, result.fit.estimate, result.data.division)
        result.scored = list(range(len(result.data.y)))
        result.baseline = make_baseline(model, result.data)[0]
        if result.n_file_features:
            result.baseline = "all features that a sample suggested"
        result.baseline_score = result.fit.baseline_score


def _score_by_second_search(result: Run, make_baseline: BaselineFactory, args: Namespace) -> None:
    held_out = held_out_rows(result.data, args.seed, cross_fitted=False)
    train, test = result.data.take(~held_out), result.data.take(held_out)

    def scored(model: Estimator) -> HeldOut:
        return new_rows(model, test.X, test.y, test.groups)

    checkpoint = second_checkpoint(args)
    with warnings.catch_warnings():
        # Hide warnings: the first search gave them, and the baseline's are not of the user's model.
        warnings.simplefilter("ignore", UserWarning)
        second = _fit(clone(result.model).set_params(checkpoint=checkpoint), train, "for its score")
        result.scores = Scores.of(scored(second), args.scoring, None, test.division)
        result.scored = held_out.nonzero()[0].tolist()
        result.baseline, baseline = make_baseline(second, train)
        _fit(baseline.set_params(checkpoint=None, max_iter=1, verbose=0), train)
        rows = scored(baseline)
        result.baseline_score = rows.score(rows.metric(result.scoring))


def _fit(model: Estimator, data: Dataset, purpose: str = "") -> Estimator:
    if model.verbose:
        print(f"Searching on {len(data.y)} rows, {purpose}", file=sys.stderr)
    if data.times is not None:
        model.set_params(cv=time_splits(data))
    return model.fit(data.X, data.y, groups=data.groups)
