"""Selection for any estimator."""

from antlearn._colony.candidate import Candidate
from antlearn._colony.space import Space
from antlearn._data.inputs import Target, take_columns
from antlearn._data.splits import make_splits
from antlearn._data.types import Estimator, Split, Table
from antlearn._evaluation.estimator import SharedEstimatorEvaluator
from antlearn._evaluation.fitting import fit_weighted
from antlearn._search.settings import Settings
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items
from antlearn._selection.problem import ItemEvaluator, Problem

#: The most settings of the parameters that are tried at every subset size, and at the best sizes.
_COARSE, _FINE = 3, 12


class EstimatorProblem(Problem):
    def __init__(
        self, model: Estimator, X: Table, target: Target, items: Items, settings: Settings
    ) -> None:
        self._X = X
        splits = make_splits(model.cv, X, target, settings.seed, model.max_samples)
        self._evaluator = SharedEstimatorEvaluator(
            model.estimator,
            X,
            target.y,
            cv=splits,
            scoring=model.scoring,
            sample_weight=target.weights,
            n_jobs=settings.n_jobs,
            random_state=settings.seed,
        )
        space = Space(model.param_space)
        _check_names(space, model.estimator)
        coarse = space.spread(_COARSE)
        grid = dict.fromkeys(coarse + space.spread(_FINE))
        super().__init__(
            items=items,
            target=target,
            splits=splits,
            scoring=model.scoring,
            heuristic=Heuristic(model.heuristic, X, target, items, settings.n_jobs),
            param_space=space.levels,
            grid=[space.values(chosen) for chosen in grid],
            n_coarse=len(coarse),
            starts=[space.values(chosen) for chosen in space.spread(2)],
        )

    def evaluator(self, splits: list[Split], *, weigh: bool, margins: bool) -> ItemEvaluator:
        inner = self._evaluator.with_splits(splits, weigh=weigh, margins=margins)
        return ItemEvaluator(self, inner, self.items.partition)

    def refit(self, chosen: Candidate) -> dict[str, Estimator]:
        model, X = self._evaluator.model(chosen), take_columns(self._X, chosen.items)
        return {"estimator_": fit_weighted(model, X, self.target.y, self.target.weights)}


def _check_names(space: Space, estimator: Estimator) -> None:
    known = estimator.get_params()
    for name in space.levels:
        # What lies inside a step that is itself searched is known only once the step is chosen.
        inside_a_level = any(name.startswith(f"{other}__") for other in space.levels)
        if name not in known and not inside_a_level:
            raise ValueError(
                f"param_space has {name!r}, which is not a parameter of {estimator!r}: "
                "see estimator.get_params()"
            )
