"""RBF support vector machines, as a search sees them."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_array

from antlearn._data.checks import check_cells, check_choice
from antlearn._data.encoder import MOST_CATEGORIES, TableEncoder
from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.splits import are_independent, rows_of
from antlearn._data.suspects import warn_of_text
from antlearn._data.target import Target
from antlearn._prediction.calibration import Adjustments, Calibration
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.calibration import agreeing_probabilities, as_shift
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric, resolve_scoring
from antlearn._search.candidate import ALL_ROWS, Candidate
from antlearn._search.space import Space
from antlearn._selection import constants
from antlearn._selection.builder import FittedSelector, ModelBuilder, refuse_fit_params
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence import KERNEL_LEVELS
from antlearn._selection.heuristics import Heuristic, is_users_own
from antlearn._selection.items import Items, compared_sizes
from antlearn._selection.problem import Problem, SearchPolicy
from antlearn._selection.proposer import FoldData, Proposer, prior_of, ranker_of
from antlearn._svm.evaluator import WHITEN, SharedSVMEvaluator, machine_params, whitener
from antlearn._svm.proposers import EvidenceProposer, FoldsProposer
from antlearn._svm.setup import SVMSetup, SVRSetup
from antlearn._svm.svc_setup import SVCSetup, class_margins, shifted
from antlearn._types import Estimator, Floats, Indices, Split, Table

#: The levels of an SVR's epsilon. They, and those of C, are multiplied by the spread of y.
_EPSILON_LEVELS = [0.025, 0.05, 0.1, 0.2, 0.4, 0.8]
#: A class is rare if its share of the rows is below this, divided by the number of other classes.
_RARE = 0.15
#: More than two classes are evened only if each has this many rows, or a few would weigh too much.
_FEWEST_TO_EVEN = 10


class SVMBuilder(ModelBuilder):
    _SPACE: ClassVar[Space]

    def __init__(
        self, options: Estimator, target: Target, seed: int, *, prefer_sklearn: bool = False
    ) -> None:
        refuse_fit_params(target)
        self._is_classic = options.strategy == "classic"
        # Weights multiply C, so their unit would move it out of the range that is searched.
        own = target if self._is_classic else target.with_unit_weights()
        scoring = resolve_scoring(
            options.scoring, options.pos_label, own, prefer_sklearn=prefer_sklearn
        )
        super().__init__(options, own, seed, scoring)
        self._unit = target.task.spread(target.y)
        #: How much a row of each class counts in a fit, unless all count alike.
        self._class_factors: Floats | None = None
        #: Whether those factors only help the machine to learn, and calibration undoes them.
        self._is_evened = False

    @abstractmethod
    def _setup(self, target: Target, splits: list[Split]) -> SVMSetup: ...

    def problem(self, X: Table, items: Items) -> Problem:
        folds, options = self._folds(X, accepts_weights=True), self.options
        setup = self._setup(folds.target, folds.splits)
        # X is encoded once, on all rows, and the encoder never sees y.
        encode = cache(lambda: EncodedTable.of(X, items.partition, clip=not self._is_classic))
        if options.preprocess:
            self._table = table = encode()
            warn_of_text(X, MOST_CATEGORIES)
        else:
            check_cells(*X.shape)
            numbers = check_array(X, dtype=float, order="F", input_name="X")
            self._table = table = EncodedTable(numbers, items.partition)
        self._measured = self.target.without_outliers()
        return Problem(
            items,
            self._SPACE,
            folds,
            Metric(self.scoring, folds.target),
            SharedSVMEvaluator(
                table.numbers, setup, options.engine, options.cache_size, options.n_jobs
            ),
            partition=table.partition,
            params=self._params,
            heuristic=Heuristic(
                options.heuristic, X, self._measured, items, options.n_jobs, encode
            ),
            class_factors=self._class_factors,
            policy=SearchPolicy(compared_sizes(items), calibrates_scores=self._is_evened),
        )

    def _params(self, candidate: Candidate) -> Mapping[str, Any]:
        """Turn a candidate's levels into the machine's parameters, in the units of X and y."""
        params = {name: candidate.params[name] * self._unit for name in self._SPACE.levels}
        variance = self._table.variance(candidate.items)
        return {**candidate.params, **params, "gamma": candidate.params["gamma"] / variance}

    def proposer(self, data: FoldData) -> Proposer:
        problem, options = data.problem, self.options
        is_given = is_users_own(options.heuristic)
        rows = problem.target.without_copies(rows_of(data.splits))
        ranker = ranker_of(
            data,
            self._table,
            self._measured,
            rows,
            prior_of(problem, rows, None if is_given else self._table),
            part_size=constants.PART_SIZE if data.fold == ALL_ROWS else constants.FOLD_PART_SIZE,
            class_factors=None if self._is_evened else self._class_factors,
        )
        # The evidence takes rows to be independent, and has no model to show to a scorer.
        if are_independent(options.cv, self.target) and not problem.metric.needs_model:
            return EvidenceProposer(data, ranker, may_whiten=options.preprocess)
        return FoldsProposer(
            data, ranker, may_whiten=options.preprocess, has_users_heuristic=is_given
        )

    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        adjustments: Adjustments,
        rows: Indices | None = None,
    ) -> FittedSelector:
        part, target = take_columns(X, columns), self.target
        if rows is not None:
            part, target = take_rows(part, rows), target.take(rows).with_unit_weights()
        encoder = TableEncoder(clip=not self._is_classic) if self.options.preprocess else None
        if WHITEN in params:
            encoder = make_pipeline(encoder, whitener())
        numbers = np.asarray(part, dtype=float) if encoder is None else encoder.fit_transform(part)
        setup, cache_size = self._setup(target, []), self.options.cache_size
        machine = setup.fit(numbers, target.rows_that_count(), machine_params(params), cache_size)
        return fitted_machine(columns, machine, encoder, adjustments.calibration)

    def _predict(self, model: Estimator, X: Table, rows: Indices) -> FoldPredictions:
        return self._setup(self.target, []).predict(model, X, rows)


def fitted_machine(
    columns: Indices, machine: Estimator, encoder: Estimator | None, calibration: Calibration | None
) -> FittedSelector:
    """Return a machine with its encoder, which gives probabilities if it has a calibration."""
    probabilities = partial(_probabilities, calibration) if calibration else None
    return FittedSelector(columns, machine, encoder, True, probabilities)


def _probabilities(calibration: Calibration, machine: Estimator, X: Floats) -> Floats:
    predicted = np.searchsorted(machine.classes_, machine.predict(X))
    if np.ndim(calibration.shift):
        machine = shifted(machine, -calibration.shift)
    return agreeing_probabilities(calibration, class_margins(machine, X), predicted)


class SVRBuilder(SVMBuilder):
    _SPACE = Space(KERNEL_LEVELS | {"epsilon": _EPSILON_LEVELS})

    def _setup(self, target: Target, splits: list[Split]) -> SVMSetup:
        return SVRSetup(target, splits, self.scoring)


class SVCBuilder(SVMBuilder):
    _SPACE = Space(KERNEL_LEVELS)

    def __init__(
        self, options: Estimator, target: Target, seed: int, earlier: Calibration | None
    ) -> None:
        """Choose the class weights. They must match `earlier`, a finished search's calibration."""
        # Our scorers round the last digit otherwise, and a classic history must not change.
        super().__init__(options, target, seed, prefer_sklearn=options.strategy == "classic")
        self._class_weight = options.class_weight
        self._class_factors = self._setup(self.target, []).class_factors(np.arange(len(target.y)))
        if self._is_classic:
            return
        if self._class_factors is None:
            # Without weights, an SVC gives up a rare class that the scorer may care about.
            self._class_factors = self._factors_for(Metric(self.scoring, self.target), earlier)
        if self._class_factors is not None:
            # Fix the weights as numbers from all rows, since a sample would change "balanced".
            labels = np.asarray(target.task.classes).tolist()
            self._class_weight = dict(zip(labels, self._class_factors.tolist(), strict=True))

    def _factors_for(self, metric: Metric, earlier: Calibration | None) -> Floats | None:
        """Return the class weights that the metric or a rare class calls for, or None.

        A machine that gives up a rare class cannot even rank it. So it learns from even classes,
        which sets `_is_evened`, and held-out rows then move its boundary back.
        """
        totals = np.bincount(self.target.strata, self.target.weights)
        is_rare = totals.min() < _RARE * totals.sum() / (len(totals) - 1)
        if len(totals) > 2:
            is_rare &= totals.all() and np.bincount(self.target.strata).min() >= _FEWEST_TO_EVEN
        if earlier:
            is_rare = np.any(earlier.shift)
        if metric.class_factors is not None or metric.needs_model or not is_rare:
            return metric.class_factors
        self._is_evened = True
        return np.asarray(totals.mean() / totals)

    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        adjustments: Adjustments,
        rows: Indices | None = None,
    ) -> FittedSelector:
        calibration = adjustments.calibration
        if self._is_evened and not calibration:
            # With no held-out rows to say how far to move the boundary, the weights must go.
            self._is_evened, self._class_weight = False, None
        fitted = super().fit(X, columns, params, adjustments, rows)
        if self._is_evened and calibration and np.any(calibration.shift):
            return replace(fitted, model=shifted(fitted.model, calibration.shift))
        return fitted

    def _setup(self, target: Target, splits: list[Split]) -> SVCSetup:
        multiclass = check_choice("multiclass", self.options.multiclass, ("ovo", "ovr"))
        return SVCSetup(
            target,
            splits,
            self.scoring,
            one_vs_rest=multiclass == "ovr",
            class_weight=self._class_weight,
            may_calibrate=not self._is_classic,
            is_evened=self._is_evened,
        )

    def adjust(self, held_out: HeldOut) -> tuple[HeldOut, Adjustments]:
        calibrator, folds = self._setup(held_out.target, []).calibrator, held_out.folds
        calibrated = replace(held_out, folds=calibrator.cross_calibrated(folds))
        found = calibrator.fit(folds)
        return calibrated, Adjustments(as_shift(found) if self._is_evened else found)
