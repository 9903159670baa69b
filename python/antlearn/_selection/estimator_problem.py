"""Selection for any estimator."""

from functools import cache

from antlearn._colony.space import Space
from antlearn._data.folds import fair_folds, plain_folds
from antlearn._data.inputs import Target
from antlearn._data.schema import without_infinity
from antlearn._data.seeds import stream
from antlearn._data.types import Estimator, Split, Table
from antlearn._evaluation.estimator import EstimatorTask, SharedEstimatorEvaluator, check_estimator
from antlearn._evaluation.fitting import seeded
from antlearn._evaluation.metrics import Metric
from antlearn._evaluation.named_scorers import resolve_scoring
from antlearn._evaluation.routing import follows_weights
from antlearn._search.settings import Settings
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items
from antlearn._selection.problem import ItemEvaluator, Problem


class EstimatorProblem(Problem):
    def __init__(
        self, model: Estimator, X: Table, target: Target, items: Items, settings: Settings
    ) -> None:
        is_classic = model.strategy == "classic"
        check_estimator(model.estimator, has_weights=target.weights is not None)
        self._encode = cache(
            lambda: EncodedTable.of(without_infinity(X), items.partition, clip=not is_classic)
        )
        scoring = resolve_scoring(model.scoring, model.pos_label, target, as_released=is_classic)
        metric, options = Metric(scoring, target), (model.cv, X, target, settings.seed)
        if is_classic:
            folds = plain_folds(*options, model.max_samples)
        else:
            may_weigh = follows_weights(model.estimator) and not metric.needs_model
            folds = fair_folds(*options, model.max_samples, may_weigh=may_weigh)
        seen = target if is_classic else target.without_outliers()
        seed = model_seed(model.strategy, settings.seed)
        task = EstimatorTask(
            estimator=seeded(model.estimator, seed),
            seed=seed,
            target=folds.target,
            splits=folds.splits,
            metric=Metric(scoring, folds.target),
            weigh=False,
        )
        self._evaluator = SharedEstimatorEvaluator(X, task, settings.n_jobs)
        space = Space(model.param_space)
        _check_names(space, model.estimator)
        super().__init__(
            items=items,
            folds=folds,
            evidence_target=target.without_outliers(),
            scoring=scoring,
            heuristic=Heuristic(model.heuristic, X, seen, items, settings.n_jobs, self._encode),
            space=space,
            suits_evidence=False,
            is_slow=True,
            class_factors=metric.class_factors,
        )

    def encoded(self) -> EncodedTable | None:
        try:
            return self._encode()
        except (TypeError, ValueError):
            return None

    def evaluator(self, splits: list[Split], *, weigh: bool, detailed: bool) -> ItemEvaluator:
        inner = self._evaluator.with_splits(splits, weigh=weigh, detailed=detailed)
        return ItemEvaluator(self, inner, self.items.partition)


def model_seed(strategy: str, seed: int) -> int:
    return seed if strategy == "classic" else stream(seed, "models")


def _check_names(space: Space, estimator: Estimator) -> None:
    known = estimator.get_params()
    for name, levels in space.levels.items():
        if any(isinstance(level, str) and level == "precomputed" for level in levels):
            raise ValueError(f"param_space has 'precomputed' for {name!r}, and X holds features")
        # What lies inside a step that is itself searched is known only once the step is chosen.
        inside_a_level = any(name.startswith(f"{other}__") for other in space.levels)
        if name not in known and not inside_a_level:
            raise ValueError(
                f"param_space has {name!r}, which is not a parameter of {estimator!r}: "
                "see estimator.get_params()"
            )
