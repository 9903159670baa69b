"""A panel, as a search sees it. The weights of its families in the blend are its parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from antlearn._data.checks import check_cells
from antlearn._data.columns import Categories, find_categories, refuse_any_infinity, to_codes
from antlearn._data.copies import equal_rows
from antlearn._data.folds import Folds, robust_folds
from antlearn._data.inputs import take_cells, take_columns, take_rows
from antlearn._data.samples import sample_rows, stream, weighted_sample
from antlearn._data.schema import Schema
from antlearn._data.splits import are_independent, rows_of
from antlearn._data.suspects import warn_of_text
from antlearn._data.target import Target
from antlearn._errors import OptionError
from antlearn._panel.adapter import PanelModel
from antlearn._panel.evaluator import PanelEvaluator, SearchData, weights_in
from antlearn._panel.family import Family, RaceData, load_family
from antlearn._panel.options import check_directions, check_model, has_directions, is_auto
from antlearn._panel.panel import Panel, blended
from antlearn._panel.race import (
    WEIGHT_STEPS,
    Winner,
    folds_share_winner,
    follow,
    race_data,
    race_families,
)
from antlearn._panel.screen import WIDE, merits_by_block, rows_to_search, shortlist
from antlearn._panel.shapley import BACKGROUND_ROWS, Background
from antlearn._panel.training import Directions, Training
from antlearn._prediction.calibration import Adjustments, Calibration
from antlearn._prediction.folds import FoldPredictions, concatenated, other_folds
from antlearn._prediction.steps import Part
from antlearn._scoring.decision import DecisionOptions
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric, resolve_scoring
from antlearn._search.candidate import ALL_ROWS, Candidate
from antlearn._search.executor import Executor, count_threads
from antlearn._search.space import Space
from antlearn._selection.builder import FittedSelector, FoldModel, ModelBuilder, refuse_fit_params
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic, f_score, is_users_own
from antlearn._selection.items import ColumnLookup, Items, Partition, Screened, compared_sizes
from antlearn._selection.problem import Problem, SearchPolicy
from antlearn._selection.proposer import FoldData, Proposer
from antlearn._targets.survival.changes import crossing_terms, fit_periods
from antlearn._targets.survival.task import Survival
from antlearn._types import Estimator, Floats, Indices, Table

#: The nats by which held-out rows must prefer curves to a straight formula.
_CURVES_COST = 0.5
#: A blend must gain this many more for each row, which is under half a percent of the loss. The
#: second number is two standard errors, and always enough. benches/readable.py measures the cost.
_BLEND_COST_FOR_A_ROW, _HIGHEST_BLEND_COST = 0.003, 8.0
#: The most rows among which crossing hazards are sought.
_SCREENED_ROWS = 5000
#: The most training rows that stand in for held-out ones, to fit the periods.
_PERIOD_ROWS = 100_000
#: The most cells that one model learns from. It holds about five copies of them.
MOST_FITTED_CELLS = 30_000_000


class _Draft(NamedTuple):
    """A panel without its calibration, and what that needs to know of the training rows."""

    panel: Panel
    rows: Indices
    margins: Floats
    target: Target

    def finished(self, adjustments: Adjustments) -> Panel:
        """Return the adjusted panel, with offsets that make its mean prediction right."""
        panel, (y, weights) = self.panel, (self.target.y, np.asarray(self.target.weights))
        calibration, likelihood = adjustments.calibration or Calibration(), panel.likelihood
        margins = calibration.scale * self.margins
        offsets = likelihood.offsets(margins, likelihood.targets(y), weights)
        baseline = calibration.baseline
        if baseline is None:
            baseline = likelihood.baseline(margins + offsets, y, weights)
        calibration = replace(calibration, offsets=offsets, baseline=baseline)
        return replace(
            panel, calibration=calibration, decision=adjustments.decision or panel.decision
        )


class PanelBuilder(ModelBuilder):
    has_rough_fits = True

    def __init__(self, options: Estimator, target: Target, seed: int) -> None:
        refuse_fit_params(target)
        target = target.with_unit_weights()
        scoring = resolve_scoring(options.scoring, options.pos_label, target, prefer_sklearn=False)
        super().__init__(options, target, seed, scoring)
        self._metric, self._n_classes = Metric(scoring, target), target.task.n_strata
        is_directed = has_directions(options.monotonic_cst)
        self._names = check_model(
            options.model, has_directions=is_directed, n_classes=self._n_classes
        )
        self.decision = DecisionOptions.of(
            target,
            options.pos_label,
            options.threshold,
            class_weight=options.class_weight,
            metric=self._metric,
        )
        if options.threshold is not None:
            self.telling_scorer = "roc_auc"
        elif not options.scoring:
            self.telling_scorer = target.task.scorer_for_rare(target.y)

    def searched_items(self, X: Table, items: Items) -> Items:
        """Draw the rows of the search, screen a very wide table, and keep crossing hazards."""
        refuse_any_infinity(X)
        if isinstance(size := self.options.max_samples, str):
            if size != "auto":
                raise OptionError("`max_samples={!r}` must be a number, 'auto' or None", size)
            size = rows_to_search(X, self.target, items, self.seed)
        self._drawn_folds = robust_folds(
            self.options.cv,
            X,
            self.target,
            self.seed,
            size,
            accepts_weights=True,
            favours_rare_rows=True,
        )
        self._shortlists: dict[int, Indices] = {}
        if X.shape[1] > WIDE:
            items = self._screened(X, items)
        needed = self._crossing_columns(X, items)
        return items.but(needed=needed) if needed else items

    def _screened(self, X: Table, items: Items) -> Items:
        splits, option, n_jobs = (
            self._drawn_folds.splits,
            self.options.heuristic,
            self.options.n_jobs,
        )
        row_sets = {ALL_ROWS: rows_of(splits)} | {at: own for at, (own, _) in enumerate(splits)}
        if is_users_own(option):
            merits = list(map(self._asked_heuristic(X, items), row_sets.values()))
        else:
            found = merits_by_block(X, self.target, [*row_sets.values()], n_jobs)
            merits = list(map(items.partition.largest, found))
        size, columns_of = shortlist(items)
        self._shortlists = dict(zip(row_sets, map(columns_of, merits), strict=True))
        columns = np.unique(np.concatenate([*self._shortlists.values()]))
        return items.but(screened=Screened(columns, size)) if len(columns) < X.shape[1] else items

    def problem(self, X: Table, items: Items) -> Problem:
        folds, rows, columns = self._drawn_folds, rows_of(self._drawn_folds.splits), items.searched
        metric, task = Metric(self.scoring, folds.target), self.target.task
        check_cells(len(rows), X.shape[1] if columns is None else len(columns))
        part, searched = take_cells(X, rows, columns), slice(None) if columns is None else columns
        own, categories = folds.target, find_categories(part)
        if task.offsets_undo_sampling:
            own = replace(own, weights=folds.given_weights)
        codes, seed = to_codes(part, categories), stream(self.seed, "panel")
        shown = None
        if metric.needs_model:
            shown = X if columns is None else take_columns(X, columns)
        places = np.arange(X.shape[1])[searched]
        directions = self._directions(X, {int(places[at]): c for at, c in categories.items()})
        factors = self.decision.rule.factors
        data = SearchData(
            rows, codes, shown, categories, directions[searched], own, metric, factors, seed
        )
        self._evaluator = PanelEvaluator(data, self.options.n_jobs)
        # The colony on all rows starts first, and the others may wait for its race.
        self._winner: Future[Winner] = Future()
        warn_of_text(X)
        partition = Partition(items.partition.owners[searched], len(items))
        return Problem(
            items,
            self._space(),
            folds,
            metric,
            self._evaluator,
            partition=partition,
            params=self._params,
            heuristic=self._heuristic(X, items, partition),
            class_factors=self._search_factors(folds),
            policy=SearchPolicy(
                compared_sizes(items),
                is_panel=True,
                folds_on_threads=True,
                tunes_baseline=False,
                calibrates_scores=self.decision.moves_labels or not metric.is_accuracy,
                checks_delivered_subset=True,
            ),
        )

    def _directions(self, X: Table, categories: Categories) -> Directions:
        columns = ColumnLookup(X.shape[1], getattr(self.options, "feature_names_in_", None))
        return check_directions(self.options.monotonic_cst, columns, categories, self._n_classes)

    def _space(self) -> Space:
        weights = list(range(WEIGHT_STEPS + 1)) if len(self._names) > 1 else [WEIGHT_STEPS]
        levels: dict[str, Any] = dict.fromkeys(self._names, weights)
        families = map(load_family, self._names)
        levels |= {each.parameter: list(each.levels) for each in families if each.parameter}
        if len(self.target.task.likelihoods(self.target.y[self.target.rows_that_count()])) > 1:
            levels["log_target"] = [False, True]
        return Space(levels)

    def _params(self, candidate: Candidate) -> Mapping[str, Any]:
        """Turn a candidate's levels of the weights into weights that sum to 1."""
        params = dict(candidate.params)
        if not (total := sum(params[name] for name in self._names)):
            params[self._names[0]] = total = 1
        return params | {name: params[name] / total for name in self._names}

    def _asked_heuristic(self, X: Table, items: Items) -> Heuristic:
        option, n_jobs = self.options.heuristic, self.options.n_jobs
        encode = cache(lambda: EncodedTable.of(X, items.partition))
        return Heuristic(option, X, self.target.without_outliers(), items, n_jobs, encode)

    def _heuristic(
        self, X: Table, items: Items, partition: Partition
    ) -> Callable[[Indices], Floats]:
        """Return the heuristic: by default the terms' F-score. The families see what it cannot."""
        if is_users_own(option := self.options.heuristic) or option != "auto":
            return self._asked_heuristic(X, items)

        def f_scores(rows: Indices) -> Floats:
            training = self._evaluator.training(rows)
            terms = training.partition(partition)
            scores = f_score(training.numbers, training.target.without_outliers())
            scores = terms.total(scores * training.follows_directions())
            if not items.has_costs:
                scores *= EncodedTable(training.numbers, terms).is_original
            return np.sqrt(np.maximum(scores / (scores.max() or 1.0), 1e-6))

        return f_scores

    def _search_factors(self, folds: Folds) -> Floats | None:
        """Return how much a row of each class counts when models are compared."""
        if self._metric.is_ranking:
            return self._metric.class_factors
        if self.target.task.offsets_undo_sampling and folds.class_factors is not None:
            # The models are compared on the sample as it is, where a rare class counts for more.
            return 1 / np.maximum(folds.class_factors, 1e-12)
        return None

    def proposer(self, data: FoldData) -> Proposer:
        splits = data.problem.splits
        rows = rows_of(splits) if data.fold == ALL_ROWS else splits[data.fold][0]
        are_alike = are_independent(self.options.cv, self.target)

        def prepared() -> RaceData:
            training, own = self._evaluator.training(rows), self._shortlists.get(data.fold)
            return race_data(data, rows, training, own, are_alike=are_alike)

        if data.fold != ALL_ROWS:
            if folds_share_winner(race := prepared()):
                return follow(race, self._winner.result())
            return race_families(race, self._names)[0]
        try:
            leader, winner = race_families(prepared(), self._names)
        except BaseException as error:
            self._winner.set_exception(error)
            raise
        self._winner.set_result(winner)
        return leader

    def variants(self, levels: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
        """Return the levels that give all weight to one family, for each in use or readable."""
        alone = {**levels, **dict.fromkeys(self._names, 0)}
        names = [name for name in self._names if levels[name] or load_family(name).is_readable]
        return {name: alone | {name: WEIGHT_STEPS} for name in names}

    def complexity(self, levels: Mapping[str, Any], n_rows: float) -> float:
        """Under "auto", favour a model that can be read, and of those the linear one."""
        used = [name for name in self._names if levels[name]] or self._names[:1]
        if not is_auto(self.options.model) or used == self._names[:1]:
            return 0.0
        if len(used) == 1 and load_family(used[0]).is_readable:
            return _CURVES_COST
        return _CURVES_COST + min(_BLEND_COST_FOR_A_ROW * n_rows, _HIGHEST_BLEND_COST)

    def adjust(self, held_out: HeldOut) -> tuple[HeldOut, Adjustments]:
        target, folds = held_out.target, held_out.folds
        rows = target.y, target.weights_or_ones(np.arange(len(target.y)))
        calibration, _ = target.task.rescaled(folds[0], folds, *rows)
        rescaled = [
            fold._replace(outputs=target.task.rescaled(fold, other_folds(folds, at), *rows)[1])
            for at, fold in enumerate(folds)
        ]
        metric = Metric(self.scoring, target)
        found, decision = self.decision.learn(replace(held_out, folds=rescaled), metric)
        return found, Adjustments(calibration, decision)

    def score(
        self, X: Table, models: Sequence[FoldModel], record: HeldOut, delivered: Candidate
    ) -> tuple[HeldOut, Adjustments]:
        """Score finished panels. Each is calibrated on the others' test rows, if there are any."""
        target, metric = record.target, Metric(self.scoring, record.target)
        each = Executor(self.options.n_jobs).map_on_threads
        drafts = each(lambda own: self._draft(X, own.columns, own.params, own.train), models)
        tables = [take_rows(take_columns(X, own.columns), own.test) for own in models]

        def finished(at: int, adjustments: Adjustments) -> Panel:
            panel = drafts[at].finished(adjustments)
            return self._with_periods(panel, X, models[at].columns, adjustments)

        def predict(at: int, panel: Panel) -> FoldPredictions:
            return self._predict(PanelModel(panel, target.task), tables[at], models[at].test)

        plain = each(lambda at: predict(at, finished(at, Adjustments())), range(len(models)))
        is_log = delivered.params.get("log_target", False)
        panels = [
            finished(at, _adjustments(other_folds(plain, at), target, is_log=is_log))
            for at in range(len(plain))
        ]
        folds = each(predict, range(len(panels)), panels)
        record = replace(record, folds=folds, scores=[math.nan] * len(folds))
        ties = partial(equal_rows, take_columns(X, np.array(delivered.items)))
        record, decision = self.decision.learn(record, metric, ties)
        if metric.needs_model:
            decided = (replace(own, decision=decision or own.decision) for own in panels)
            scores = [
                metric.predict_and_score(PanelModel(panel, target.task), table, own.test)[1]
                for panel, table, own in zip(decided, tables, models, strict=True)
            ]
            record = replace(record, scores=scores)
        return record, replace(_adjustments(plain, target, is_log=is_log), decision=decision)

    def _with_periods(
        self, panel: Panel, X: Table, columns: Indices, adjustments: Adjustments
    ) -> Panel:
        """Let a survival panel's hazards change with time, if held-out margins call for that."""
        if adjustments.held_out is None:
            return panel
        (rows, margins, weights), sources = adjustments.held_out, panel.terms.sources
        codes = to_codes(take_rows(take_columns(X, columns), rows), panel.schema.categories)
        is_directed = self._directions(X, {})[columns] != 0
        # A card has one total, and a direction must hold at all times.
        is_fixed = is_directed[sources] | any(load_family(n).stands_alone for n in panel.parts)
        found = fit_periods(
            self.target.y[rows],
            panel.calibration.scale * margins,
            panel.clipped_terms(codes),
            np.where(is_fixed, -1, sources),
            weights,
            is_directed=bool(is_directed.any()),
        )
        if found is None:
            return panel
        periods, baseline = found
        return replace(
            panel, periods=periods, calibration=replace(panel.calibration, baseline=baseline)
        )

    def _crossing_columns(self, X: Table, items: Items) -> list[int]:
        """For survival, return the columns whose hazards cross."""
        if not isinstance(self.target.task, Survival) or load_family(self._names[0]).stands_alone:
            return []
        rows = self.target.without_copies(self.target.rows_that_count())
        rows = sample_rows(rows, self.target, _SCREENED_ROWS, self.seed)
        columns = np.arange(X.shape[1]) if items.searched is None else items.searched
        check_cells(len(rows), len(columns))
        categories, target = (
            find_categories(part := take_cells(X, rows, columns)),
            self.target.take(rows),
        )
        training = Training(to_codes(part, categories), categories, target, self.seed)
        sources, is_directed = columns[training.encoder.sources], self._directions(X, {}) != 0
        kept = np.flatnonzero(np.isin(items.partition.owners[sources], items.keep))
        room = items.largest - items.size(items.keep)
        found = sources[crossing_terms(target.y, training.numbers, training.weights, kept, room)]
        return items.affordable(found[~is_directed[found]].tolist())

    def _predict(self, model: Estimator, X: Table, rows: Indices) -> FoldPredictions:
        panel: Panel = model.panel
        task, margins = self.target.task, panel.margins(panel.schema.codes(X))
        outputs = task.outputs(np.maximum(panel.likelihood.expected(margins), panel.least))
        outputs.pop("decision_function", None)
        if "survival" in task.predicts:
            outputs["predict_survival"] = task.output_of(model, "predict_survival", X)
        return FoldPredictions(rows, task.classes, outputs, panel.likelihood.class_margins(margins))

    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        adjustments: Adjustments,
        rows: Indices | None = None,
    ) -> FittedSelector:
        rows = self.target.rows_that_count() if rows is None else rows
        draft = self._draft(X, columns, params, rows)
        if adjustments.held_out is None and isinstance(self.target.task, Survival):
            # With no time for held-out rows, the training rows must show how the hazards change.
            margins, weights = draft.margins[:, 0], np.asarray(draft.target.weights)
            some = np.random.default_rng(self.seed).permutation(len(margins))[:_PERIOD_ROWS]
            own = draft.rows[some], margins[some] - margins.mean(), weights[some]
            adjustments = replace(adjustments, held_out=own)
        panel = self._with_periods(draft.finished(adjustments), X, columns, adjustments)
        if any(not load_family(name).is_readable for name in panel.parts):
            sample = sample_rows(rows, self.target, BACKGROUND_ROWS, self.seed)
            table, categories = take_rows(take_columns(X, columns), sample), panel.schema.categories
            weights = self.target.weights_or_ones(sample)
            panel = replace(
                panel, background=Background.of(to_codes(table, categories), categories, weights)
            )
        return FittedSelector(columns, PanelModel(panel, self.target.task))

    def _draft(
        self, X: Table, columns: Indices, params: Mapping[str, Any], rows: Indices
    ) -> _Draft:
        """Fit a panel on some rows. The delivered panel and those of the estimate start here."""
        table, n_threads = take_columns(X, columns), count_threads(self.options.n_jobs)
        schema, seed = Schema.of(table, all_texts=True), stream(self.seed, "panel")
        rows, target = self.target.merged_copies(rows)
        if len(rows) > (most := MOST_FITTED_CELLS // len(columns)):
            some, target = weighted_sample(target, most, seed)
            rows = rows[some]
        codes = to_codes(take_rows(table, rows), schema.categories)
        training = Training(
            codes,
            schema.categories,
            target,
            seed,
            directions=self._directions(X, {})[columns],
            is_final=True,
            n_threads=n_threads,
        )
        terms, weights = np.arange(training.numbers.shape[1]), weights_in(params)
        outcome = training.outcome(is_log=params.get("log_target", False))

        def fit(family: Family) -> Part:
            return family.fit(training, terms, outcome, params.get(family.parameter))

        fitted = Executor(n_threads).map_on_threads(fit, map(load_family, weights))
        parts = dict(zip(weights, fitted, strict=True))
        values = training.terms(terms)
        margins = blended(weights, {name: part.margins(values) for name, part in parts.items()})
        panel = Panel(
            schema,
            training.encoder,
            parts,
            weights,
            Calibration(),
            outcome.likelihood,
            self._metric.least_prediction,
            self.decision.rule,
        )
        return _Draft(panel, rows, margins, replace(training.target, weights=training.weights))


def _adjustments(folds: list[FoldPredictions], target: Target, *, is_log: bool) -> Adjustments:
    """Learn a calibration from held-out predictions, on the scale of the margins that it is for."""
    y, weights = target.y, target.weights_or_ones(np.arange(len(target.y)))
    if is_log:
        least = y[y > 0].min()
        y = np.log(np.maximum(y, least))
        logs = [np.log(np.maximum(each.outputs["predict"], least)) for each in folds]
        folds = [f._replace(outputs={"predict": own}) for f, own in zip(folds, logs, strict=True)]
    calibration = target.task.rescaled(folds[0], folds, y, weights)[0]
    if not isinstance(target.task, Survival):
        return Adjustments(calibration)
    rows, _, outputs, _ = concatenated(folds, ["predict"])
    # Repeated folds, and copies, would make the evidence for a change seem stronger.
    firsts = np.unique(rows if target.originals is None else target.originals[rows], True)[1]
    rows, margins = rows[firsts], outputs["predict"][firsts]
    return Adjustments(calibration, held_out=(rows, margins, weights[rows]))
