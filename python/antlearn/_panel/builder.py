"""The families of a panel, as one to the search: their weights in the blend are its parameters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from antlearn._data.checks import check_choice
from antlearn._data.columns import find_categories, to_codes
from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.limits import check_cells
from antlearn._data.seeds import stream
from antlearn._data.splits import rows_of
from antlearn._data.suspects import warn_of_text
from antlearn._data.target import Target
from antlearn._errors import OptionError
from antlearn._panel import constants, evaluator
from antlearn._panel.adapter import FAMILIES, Kind, as_estimator, weights_in
from antlearn._panel.blend import Blend
from antlearn._panel.fitness import PanelFitness
from antlearn._panel.training import Training
from antlearn._prediction.steps import Part
from antlearn._scoring.class_factors import ClassFactors, others
from antlearn._scoring.decision import Threshold
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate
from antlearn._search.context import ALL_ROWS
from antlearn._search.executor import count_threads, map_on_threads
from antlearn._search.space import Space
from antlearn._selection.builder import Family
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.fitted import FittedPanel
from antlearn._selection.heuristics import f_score
from antlearn._selection.items import Partition
from antlearn._selection.problem import Problem
from antlearn._selection.proposer import Fitness, FoldData
from antlearn._types import Estimator, Floats, Indices, Table


class PanelFamily(Family):
    is_slow = tunes_baseline = False
    works_on_threads = favours_rare_rows = checks_delivered_subset = True
    luck_factor = constants.LUCK_FACTOR

    def __init__(self, options: Estimator, target: Target, seed: int) -> None:
        if target.params:
            name = next(iter(target.params))
            raise TypeError(f"fit() got an unexpected keyword argument {name!r}")
        super().__init__(options, target.with_unit_weights(), seed)
        self.names, self._metric = check_model(options.model), Metric(self.scoring, self.target)
        steps = constants.WEIGHT_STEPS
        weights = list(range(steps + 1)) if len(self.names) > 1 else [steps]
        levels: dict[str, Any] = dict.fromkeys(self.names, weights)
        kinds = [FAMILIES[name] for name in self.names]
        levels |= {kind.parameter: list(kind.levels) for kind in kinds if kind.parameter}
        if len(target.task.likelihoods(target.y[target.rows_that_count()])) > 1:
            levels["log_target"] = [False, True]
        self.space = Space(levels)
        if self.names != ["linear"]:
            self.final_doublings = constants.FINAL_DOUBLINGS[target.task.name]
        self._decision = self._class_factors()
        self._factors = self._decision.values if self._decision else None
        self._threshold = Threshold.of(options, target.task)
        decides = self._factors is not None or self._threshold is not None
        self.calibrates_scores = decides or not self._metric.is_accuracy

    def _class_factors(self) -> ClassFactors | None:
        if (given := getattr(self.options, "class_weight", None)) is None:
            return ClassFactors.for_metric(self._metric)
        options = {"classes": self.target.task.classes, "sample_weight": self.target.weights}
        values = compute_class_weight(given, y=self.target.y, **options)
        return ClassFactors(np.maximum(values, 1e-300), is_tuned=False)

    def accepts_weights(self) -> bool:
        return True

    def check(self, X: Table) -> None:
        warn_of_text(X)

    def heuristic(self, problem: Problem, rows: Indices) -> Floats:
        """By default the F-score of the terms. The trees and the kernel see what it cannot."""
        if not self._has_default_heuristic():
            return super().heuristic(problem, rows)
        training, items = self._evaluator.training(rows), problem.items
        terms = Partition(items.partition.owners[training.encoder.sources], len(items))
        scores = terms.total(f_score(training.numbers, training.target.without_outliers()))
        scores *= EncodedTable(training.numbers, terms).is_original | (items.max_cost is not None)
        return np.sqrt(np.maximum(scores / (scores.max() or 1.0), 1e-6))

    def _has_default_heuristic(self) -> bool:
        return isinstance(self.options.heuristic, str) and self.options.heuristic == "auto"

    def table(self, problem: Problem) -> None:
        """Each colony encodes its own rows, since the terms learn from y."""

    def evaluator(self, problem: Problem) -> evaluator.PanelEvaluator:
        check_cells(*problem.X.shape)
        categories, seed = find_categories(problem.X), stream(self.seed, "panel")
        own, is_as_sampled = problem.target, problem.target.task.offsets_undo_sampling
        if is_as_sampled:
            own = replace(own, weights=problem.folds.given_weights)
        codes = to_codes(problem.X, categories)
        table = evaluator.Table(codes, categories, own, problem.metric, self._factors, seed)
        self._evaluator = evaluator.PanelEvaluator(table, problem.n_jobs)
        if self._metric.is_ranking:
            self.class_factors = self._metric.class_factors
        elif is_as_sampled and problem.folds.class_factors is not None:
            # The models are compared on the sample as it is, where a rare class counts for more.
            self.class_factors = 1 / np.maximum(problem.folds.class_factors, 1e-12)
        return self._evaluator

    def params(self, candidate: Candidate, problem: Problem) -> Mapping[str, Any]:
        params = dict(candidate.params)
        if not (total := sum(params[name] for name in self.names)):
            params[self.names[0]] = total = 1
        return params | {name: params[name] / total for name in self.names}

    def leading_scorer(self) -> str | None:
        if self._threshold:
            return "roc_auc"
        return None if self.options.scoring else self.target.task.scorer_for_rare(self.target.y)

    def variants(self, levels: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
        """Each family alone that has a weight, and a formula in any case."""
        alone = {**levels, **dict.fromkeys(self.names, 0)}
        names = [name for name in self.names if levels[name] or name == self.names[0]]
        return {name: alone | {name: constants.WEIGHT_STEPS} for name in names}

    def fitness(self, fold: FoldData) -> Fitness:
        return PanelFitness(fold, self._evaluator.training(fold.rows), self.names)

    def rows_of(self, problem: Problem, fold: int, splits: Any) -> Indices:
        return rows_of(problem.splits) if fold == ALL_ROWS else problem.splits[fold][0]

    def calibrated(self, held_out: HeldOut) -> tuple[HeldOut, dict[str, Any]]:
        """Each fold as the others would calibrate it, and what all of them teach."""
        target, folds = held_out.target, held_out.folds
        rows = target.y, target.weights_or_ones(np.arange(len(target.y)))
        learned, _ = target.task.rescaled(folds[0], folds, *rows)
        rescaled = [
            fold._replace(outputs=target.task.rescaled(fold, others(folds, at), *rows)[1])
            for at, fold in enumerate(folds)
        ]
        found = replace(held_out, folds=rescaled)
        if self._decision:
            found, learned["factors"] = self._decision.applied(found, Metric(self.scoring, target))
        if self._threshold:
            found, learned["threshold"] = self._threshold.applied(found)
        return found, learned

    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        rows: Indices | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> FittedPanel:
        is_final, rows = rows is None, self.target.rows_that_count() if rows is None else rows
        table, n_threads = take_columns(X, columns), count_threads(self.options.n_jobs)
        categories, seed = find_categories(table), stream(self.seed, "panel")
        codes, target = to_codes(take_rows(table, rows), categories), self.target.take(rows)
        training = Training(codes, categories, target, seed, is_final=is_final, n_threads=n_threads)
        terms, weights = np.arange(training.numbers.shape[1]), weights_in(params)
        likelihood, targets = outcome = training.outcome(is_log=params.get("log_target", False))

        def fit(kind: Kind) -> Part:
            return kind.fit(training, terms, outcome, params.get(kind.parameter))

        fitted = map_on_threads(fit, n_threads, [FAMILIES[name] for name in weights])
        parts = dict(zip(weights, fitted, strict=True))
        known: dict[str, Any] = {
            "least": self._metric.least_prediction,
            "factors": self._factors,
            "positive": target.task.positive_or_second(self.options.pos_label),
            "threshold": self._threshold and self._threshold.without_rows,
            "follow_up": target.task.follow_up,
        }
        blend = Blend(
            likelihood, parts, weights, np.zeros(targets.shape[1]), **known | (calibration or {})
        )
        margins = blend.margins(training.terms(terms))
        blend = replace(blend, offsets=likelihood.offsets(margins, targets, training.weights))
        if blend.baseline is None:
            found = likelihood.baseline(margins + blend.offsets, target.y, training.weights)
            blend = replace(blend, baseline=found)
        return FittedPanel(columns, as_estimator(blend, target.task), training.encoder)


def check_model(model: Any) -> list[str]:
    """The families that the option `model` names, the steadiest first."""
    if isinstance(model, str):
        is_auto = check_choice("model", model, ["auto", *FAMILIES]) == "auto"
        return list(FAMILIES) if is_auto else [model]
    if not isinstance(model, list | tuple) or not model:
        raise OptionError(
            "`model={!r}` must be 'auto', or one or a list of {}", model, list(FAMILIES)
        )
    given = [check_choice("each of model", each, FAMILIES) for each in model]
    return [name for name in FAMILIES if name in given]
