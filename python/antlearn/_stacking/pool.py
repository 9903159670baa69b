"""The default pool of the robust strategy: each learner, after each kind of preprocessing."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import QuantileTransformer

from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import take_rows
from antlearn._data.target import Target
from antlearn._stacking import constants
from antlearn._stacking.defaults import Defaults, defaults_for
from antlearn._stacking.family_members import FamilyMember
from antlearn._stacking.members import Traits
from antlearn._stacking.pool_learners import Learner, Shape, learners
from antlearn._stacking.reshaping import SoftClipper, UnitScaler, Whitener
from antlearn._types import Estimator, Table


class Member(NamedTuple):
    name: str
    estimator: Estimator
    traits: Traits


def default_pool(
    X: Table, target: Target, n_searched: int | None = None, seed: int = 0
) -> list[Member]:
    """Return every member that suits this table, of which the search sees `n_searched` rows."""
    n_rows = min(n_searched or len(target.y), len(target.y))
    width = len(TableEncoder().fit(take_rows(X, np.arange(n_rows))).sources_)
    shape = Shape(
        rows=n_rows,
        columns=width,
        classes=target.task.n_strata,
        smallest_class=int(np.bincount(target.strata).min()),
        spread=target.task.spread(target.y),
        is_skewed=len(target.task.likelihoods(target.y[target.rows_that_count()])) > 1,
        more_rows=min(len(target.y) / n_rows, constants.MORE_ROWS),
    )
    members = list(_members(shape, defaults_for(target.task)))
    for member in members:
        if isinstance(member.estimator, FamilyMember):
            member.estimator.random_state = seed
        for _, step in getattr(member.estimator, "steps", ()):
            if hasattr(inner := getattr(step, "regressor", step), "random_state"):
                inner.random_state = seed
    return members


def _preprocessing(shape: Shape, defaults: Defaults) -> dict[str, list[tuple[str, Estimator]]]:
    """Return the steps of each kind of preprocessing that suits the table, by the kind's name."""
    encoded, clipped = ("encoded", TableEncoder(clip=True)), ("clipped", SoftClipper())
    ranks = QuantileTransformer(n_quantiles=min(shape.rows, 50), subsample=None)
    kinds: dict[str, list[tuple[str, Estimator]]] = {"raw": [], "": [encoded]}
    kinds["clipped"] = [encoded, clipped]
    if shape.columns <= constants.MOST_RESHAPED_COLUMNS:
        kinds["ranks"] = [encoded, ("ranks", ranks)]
    if 2 <= shape.columns <= min(constants.MOST_RESHAPED_COLUMNS, shape.rows / 2):
        kinds["whitened"] = [encoded, clipped, ("whitened", Whitener())]
        if shape.classes > 1:
            kinds["stretched"] = [encoded, ("stretched", Whitener(within_classes=True))]
    if shape.columns >= constants.FEWEST_COLUMNS_TO_CHOOSE:
        kinds["chosen"] = [encoded, ("chosen", defaults.chooser())]
    return kinds


def _members(shape: Shape, defaults: Defaults) -> Iterator[Member]:
    kinds, narrowed = (
        _preprocessing(shape, defaults),
        shape._replace(columns=constants.CHOSEN_COLUMNS, more_rows=1),
    )
    for kind, steps in kinds.items():
        for learner in learners(narrowed if kind == "chosen" else shape, defaults.learners):
            if kind not in learner.after:
                continue
            unit = [("unit", UnitScaler())] if learner.needs_unit_scale else []
            own = [(f"{learner.name}_{at}", step) for at, step in enumerate(learner.steps)]
            traits = _traits(learner, kind, shape)
            if traits.cost <= constants.MOST_COST:
                name = learner.name if kind in ("", "raw") else f"{learner.name}_{kind}"
                yield Member(name, Pipeline([*steps, *unit, *own]) if steps else own[0][1], traits)


def _traits(learner: Learner, kind: str, shape: Shape) -> Traits:
    forest = shape.forest_milliseconds
    shared = {kind: shape.chooser_milliseconds / forest} if kind == "chosen" else {}
    is_worthwhile = kind != "chosen" or shape.columns >= constants.WIDE
    return Traits(
        tags=(learner.group, learner.name, f"after {kind}"),
        cost=learner.milliseconds / forest,
        refit_cost=learner.milliseconds * learner.refit_factor / forest,
        shared_costs=shared,
        is_first=kind in learner.first_after and is_worthwhile,
        is_anchor=learner.is_anchor and kind == "raw",
        is_ours=True,
        is_quiet=True,
        most_rows=learner.most_rows or math.inf,
        takes_more_rows=learner.takes_more_rows and kind == "raw",
        is_averaged=learner.is_averaged,
    )
