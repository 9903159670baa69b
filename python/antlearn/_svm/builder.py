"""RBF support vector machines as families."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, cast

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_array

from antlearn._data.checks import check_choice
from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.limits import check_cells
from antlearn._data.splits import treats_rows_alike
from antlearn._data.suspects import warn_of_text
from antlearn._data.target import Target
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate
from antlearn._search.space import Space
from antlearn._selection.builder import Family
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.fitted import FittedPanel
from antlearn._selection.item_evidence import KERNEL_LEVELS
from antlearn._selection.items import Partition
from antlearn._selection.problem import Problem
from antlearn._selection.proposer import EvidenceFitness, Fitness, FoldData, ModelFitness
from antlearn._svm.evaluator import SharedSVMEvaluator
from antlearn._svm.setup import SVMSetup
from antlearn._svm.svc_setup import SVCSetup, shift_decisions
from antlearn._svm.svr_setup import SVRSetup
from antlearn._svm.whitening import WHITEN, machine_params, whitener
from antlearn._types import Estimator, Floats, Indices, Split, Table

#: The levels of an SVR's epsilon. They, and those of C, are multiplied by the spread of y.
_EPSILON_LEVELS = [0.025, 0.05, 0.1, 0.2, 0.4, 0.8]
#: Of two classes, one with less than this share of the rows is rare.
_RARE = 0.15


class SVMFamily(Family):
    is_slow = False

    def __init__(self, options: Estimator, target: Target, seed: int) -> None:
        if target.params:
            name = next(iter(target.params))
            raise TypeError(f"fit() got an unexpected keyword argument {name!r}")
        # Weights multiply C, so their unit would move it out of the range that is searched.
        is_classic = options.strategy == "classic"
        super().__init__(options, target if is_classic else target.with_unit_weights(), seed)
        self._unit, self.may_whiten = target.task.spread(target.y), bool(options.preprocess)

    @abstractmethod
    def _setup(self, target: Target, splits: list[Split]) -> SVMSetup: ...

    def accepts_weights(self) -> bool:
        return True

    def check(self, X: Table) -> None:
        if self.options.preprocess:
            warn_of_text(X)

    def table(self, problem: Problem) -> EncodedTable:
        if self.options.preprocess:
            return problem.encode()
        check_cells(*problem.X.shape)
        numbers = check_array(problem.X, dtype=float, order="F", input_name="X")
        return EncodedTable(numbers, problem.items.partition)

    def evaluator(self, problem: Problem) -> SharedSVMEvaluator:
        setup, options = self._setup(problem.target, problem.splits), self.options
        numbers = _table_of(problem).numbers
        return SharedSVMEvaluator(
            numbers, setup, options.engine, options.cache_size, problem.n_jobs
        )

    def partition(self, problem: Problem) -> Partition:
        return _table_of(problem).partition

    def params(self, candidate: Candidate, problem: Problem) -> Mapping[str, Any]:
        params = {name: candidate.params[name] * self._unit for name in self.space.levels}
        variance = _table_of(problem).variance(candidate.items)
        return {**candidate.params, **params, "gamma": candidate.params["gamma"] / variance}

    def fitness(self, fold: FoldData) -> Fitness:
        """The evidence takes rows to be independent, and has no model to show to a scorer."""
        are_independent = treats_rows_alike(self.options.cv) and self.target.groups is None
        if are_independent and not fold.problem.metric.needs_model:
            return EvidenceFitness(fold)
        return ModelFitness(fold)

    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        rows: Indices | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> FittedPanel:
        part, target = take_columns(X, columns), self.target
        if rows is not None:
            part, target = take_rows(part, rows), target.take(rows).with_unit_weights()
        encoder = TableEncoder(clip=not self.is_classic) if self.options.preprocess else None
        if WHITEN in params:
            encoder = make_pipeline(encoder, whitener())
        numbers = np.asarray(part, dtype=float) if encoder is None else encoder.fit_transform(part)
        setup, cache_size = self._setup(target, []), self.options.cache_size
        machine = setup.fit(numbers, target.rows_that_count(), machine_params(params), cache_size)
        return FittedPanel(columns, machine, encoder, needs_floats=True, calibration=calibration)


def _table_of(problem: Problem) -> EncodedTable:
    return cast("EncodedTable", problem.table)


class SVRFamily(SVMFamily):
    space = Space(KERNEL_LEVELS | {"epsilon": _EPSILON_LEVELS})
    classic_scores_by_sklearn = False

    def _setup(self, target: Target, splits: list[Split]) -> SVMSetup:
        return SVRSetup(target, splits, self.scoring)


class SVCFamily(SVMFamily):
    space = Space(KERNEL_LEVELS)

    def __init__(self, options: Estimator, target: Target, seed: int) -> None:
        super().__init__(options, target, seed)
        self.class_weight = options.class_weight
        self.class_factors = self._setup(self.target, []).class_factors(np.arange(len(target.y)))
        if self.is_classic:
            return
        if self.class_factors is None:
            # Without weights, an SVC gives up a rare class that the scorer may care about.
            self.class_factors = self._factors_for(Metric(self.scoring, self.target))
        if self.class_factors is not None:
            # As numbers for all rows, which a sample cannot move as it would "balanced".
            labels = np.asarray(target.task.classes).tolist()
            self.class_weight = dict(zip(labels, self.class_factors.tolist(), strict=True))

    def _factors_for(self, metric: Metric) -> Floats | None:
        """A machine that gives up a rare class cannot even rank it.

        So it learns from even classes, and held-out rows then move its boundary back.
        """
        totals = np.bincount(self.target.strata, self.target.weights)
        is_rare = len(totals) == 2 and totals.min() < _RARE * totals.sum()
        if fitted := getattr(self.options, "calibration_", None):
            # `narrow` must fit the kind of machine that the search scored, in whichever release.
            is_rare = bool(fitted.get("shift"))
        if metric.class_factors is not None or metric.needs_model or not is_rare:
            return metric.class_factors
        self.is_evened = self.calibrates_scores = True
        return np.asarray(totals.mean() / totals)

    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        rows: Indices | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> FittedPanel:
        if self.is_evened and not calibration:
            # With no held-out rows to say how far to move the boundary, the weights must go.
            plain = copy.copy(self)
            plain.is_evened, plain.class_weight = False, None
            return plain.fit(X, columns, params, rows)
        panel = super().fit(X, columns, params, rows, calibration)
        if self.is_evened and calibration:
            shift_decisions(panel.model, calibration["shift"])
        return panel

    def _setup(self, target: Target, splits: list[Split]) -> SVCSetup:
        multiclass = check_choice("multiclass", self.options.multiclass, ("ovo", "ovr"))
        return SVCSetup(
            target,
            splits,
            self.scoring,
            one_vs_rest=multiclass == "ovr",
            class_weight=self.class_weight,
            may_calibrate=not self.is_classic,
            is_evened=self.is_evened,
        )

    def calibrated(self, held_out: HeldOut) -> tuple[HeldOut, dict[str, Any]]:
        calibrator, folds = self._setup(held_out.target, []).calibrator, held_out.folds
        calibrated = replace(held_out, folds=calibrator.cross_calibrated(folds))
        found = calibrator.fit(folds)
        return calibrated, asdict(found.centred() if self.is_evened else found)
