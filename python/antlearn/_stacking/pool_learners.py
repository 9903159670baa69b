"""The learners of the default pool, with their parameters and what they cost.

A cost is a rough number of milliseconds for one fold, as a formula of the table's shape. No clock
is read, so that all machines agree, and only the ratios between the costs matter.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble, linear_model, neighbors, neural_network, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PolynomialFeatures,
    StandardScaler,
)

from antlearn._stacking import constants
from antlearn._stacking.family_members import FamilyClassifier, FamilyRegressor
from antlearn._stacking.splines import quadratic_splines
from antlearn._types import Estimator
from antlearn.learners import classic_pool

_ALPHAS = np.logspace(-3, 3, 7).tolist()


class Shape(NamedTuple):
    """The facts about a table that decide which learners suit it, and what they cost."""

    #: The number of rows that the search sees.
    rows: int
    #: The number of columns after encoding.
    columns: int
    #: The columns of a member's predictions: one for each class, or one in regression.
    classes: int
    smallest_class: int
    #: The unit of y in regression.
    spread: float
    #: Whether the logarithm of y is worth a try.
    is_skewed: bool = False
    #: How many times `rows` a member gets if its cost is linear in the rows.
    more_rows: float = 1.0

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def forest_milliseconds(self) -> float:
        return 130 + 0.005 * self.rows * math.log2(self.rows) * math.sqrt(self.columns)

    @property
    def chooser_milliseconds(self) -> float:
        rows = min(self.rows, 2500)
        return 50 + rows * (0.4 + self.columns / 600) + self.columns / 30


class Learner(NamedTuple):
    name: str
    #: Learners of one group are alike, so what one scores says something of the others.
    group: str
    steps: list[Estimator]
    milliseconds: float
    #: The kinds of preprocessing that it is offered after, and those after which it is tried first.
    after: tuple[str, ...] = ("",)
    first_after: tuple[str, ...] = ()
    needs_unit_scale: bool = False
    refit_factor: float = 1.2
    most_rows: int | None = None
    #: Whether it is judged on more rows than the sample's. Its cost must be linear in them.
    takes_more_rows: bool = False
    #: Whether it gets all folds as it comes, however it does on the first.
    is_anchor: bool = False
    #: Whether its fits vary so much by chance that the mean of the fold fits beats one on all rows.
    is_averaged: bool = False


class Versions(NamedTuple):
    """What differs between a pool of classifiers and a pool of regressors."""

    #: "Classifier" or "Regressor", as scikit-learn ends the names of its classes.
    suffix: str
    ridge: Any
    family_member: Callable[..., Estimator]
    #: "svc" or "svr", and a function that makes one from a C, a unit of y and further options.
    machine_name: str
    machine: Callable[..., Estimator]
    #: How many times longer that machine's solver takes than a classifier's.
    machine_work: float
    quadratic_C: float
    #: Wraps an estimator whose options assume that y has a unit scale.
    with_unit_y: Callable[[Estimator], Estimator]
    linear: Callable[[Shape], Iterator[Learner]]
    classic: Callable[[Shape], Iterator[Learner]]
    #: The name of the linear learner that is tried first.
    first_linear: str


def learners(shape: Shape, versions: Versions) -> Iterator[Learner]:
    yield from versions.linear(shape)
    for kind in (_families, _expansions, _machines, _neighbours, _forests, _networks):
        yield from kind(shape, versions)
    yield from versions.classic(shape)


def _linear_classifiers(shape: Shape) -> Iterator[Learner]:
    n, d = shape.rows, shape.columns
    cost, square = 5 + n * d * (1 + shape.outputs) / 2e4, 4 + shape.classes * (1 + d**3 / 1e6)

    def logistic(C: float) -> list[Estimator]:
        model = linear_model.LogisticRegression(max_iter=300)
        # scikit-learn 1.10 deprecates C for its inverse.
        return [model.set_params(**{"alpha": 1 / C} if hasattr(model, "alpha") else {"C": C})]

    yield Learner("logistic", "linear", logistic(1), cost, ("", "ranks", "chosen"), ("",))
    yield Learner("logistic_strong", "linear", logistic(0.05), cost)
    yield Learner("logistic_weak", "linear", logistic(30), 2 * cost, ("clipped",))
    yield Learner("linear_sparse", "linear", [svm.LinearSVC(penalty="l1", C=0.1, tol=1e-2)], cost)
    yield Learner("lda", "linear", [LinearDiscriminantAnalysis("lsqr", shrinkage="auto")], square)
    for name, shrinkage in [("qda", 0.002), ("qda_shrunk", 0.3)] * (shape.smallest_class >= 4):
        # The columns share one unit of variance, so the default `tol` would refuse many tables.
        model = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage, tol=1e-12)
        yield Learner(name, "qda", [model], square, ("", "chosen"))


def _linear_regressors(shape: Shape) -> Iterator[Learner]:
    cost = 5 + shape.rows * shape.columns * (1 + min(shape.columns, shape.rows) / 100) / 2e4
    for name, model in {
        "bayesian_ridge": linear_model.BayesianRidge(),
        "lasso": linear_model.Lasso(0.01),
        "lasso_sparse": linear_model.Lasso(0.07),
        "elastic_net": linear_model.ElasticNet(0.05, l1_ratio=0.3),
        "huber": linear_model.HuberRegressor(),
    }.items():
        after = ("", "clipped", "chosen") if name == "bayesian_ridge" else ("",)
        yield Learner(name, "linear", [_scaled_y(model)], cost * (1 + 4 * (name == "huber")), after)


def _families(shape: Shape, versions: Versions) -> Iterator[Learner]:
    """Yield a panel's families as learners. For a skewed y, also yield them on its logarithm."""
    n, d, outputs = shape.rows * shape.more_rows, shape.columns, shape.outputs
    encoding, least = 8 + n * d / 1e4, min(n, d)
    found: list[tuple[str, str, Any, dict[str, Any], float]] = []
    found.append(("line", "linear", None, {}, n * least * (least + 300 * outputs) / 5e6))
    for name, gamma in constants.KERNELS:
        centres = min(shape.rows, 384 * gamma**0.5)
        work = centres**3 / 7e5 + shape.rows * centres * (centres + 2 * d + 100 * outputs) / 4e6
        found.append((name, "kernel", gamma, {}, work))
    for name, depth, rate in constants.TREES:
        terms, lanes = min(d, constants.MOST_TREE_TERMS), min(outputs, 12) ** 0.7
        a_tree = terms * lanes * (n + 2**depth * min(n / 8, 64)) / 1.2e6 + n * outputs / 5e4
        options = {"rate": rate, "n_models": constants.TREE_MODELS}
        found.append((name, "trees", depth, options, 25 * options["n_models"] / rate * a_tree))
    for name, family, level, options, work in found:
        for is_log in (False, True)[: 1 + shape.is_skewed]:
            yield Learner(
                name + "_log" * is_log,
                {"linear": "linear", "trees": "boosting", "kernel": "kernel"}[family],
                [versions.family_member(family, level, is_log=is_log, **options)],
                encoding + work,
                after=("raw", "chosen") if name == "trees" and not is_log else ("raw",),
                first_after=("raw",) * (name in ("line", "trees", "kernel_wide")),
                is_anchor=name == "trees" and is_log == shape.is_skewed,
                refit_factor=3 if family == "trees" else 1.2,
                # More rows would flatter a kernel, whose final fit has no more centres.
                takes_more_rows=family != "kernel",
            )


def _expansions(shape: Shape, versions: Versions) -> Iterator[Learner]:
    """Yield ridge regressions on the columns, and on splines, products and kernels of them."""
    n, d = shape.rows, shape.columns
    kind = versions.ridge

    def cost(width: float) -> float:
        return 5 + n * width * min(n, width) / 1.2e6 + n * width * (8 + shape.outputs) / 4e5

    first = ("",) * (versions.first_linear == "ridge")
    yield Learner("ridge", "linear", [kind(_ALPHAS)], cost(d), first_after=first)
    splines = [MinMaxScaler(clip=True), FunctionTransformer(quadratic_splines), kind(_ALPHAS)]
    yield Learner("splines", "additive", splines, cost(4 * d), ("", "ranks"))
    if d <= 30:
        pairs = [PolynomialFeatures(), kind(_ALPHAS)]
        yield Learner(
            "quadratic", "quadratic", pairs, cost(d * d / 2), ("clipped",), most_rows=20_000
        )
    for name, width in [("laplace_wide", 0.3), ("laplace_narrow", 1.5)]:
        count = min(n, 300 if n > 1000 else 150)
        steps = [Nystroem("laplacian", gamma=width / (0.8 * d), n_components=count), kind(_ALPHAS)]
        work = cost(count) + count**3 / 4e5 + n * count * d / 1e6
        yield Learner(name, "laplace", steps, work, most_rows=20_000)


def _machines(shape: Shape, versions: Versions) -> Iterator[Learner]:
    n, group = shape.rows, versions.machine_name
    common: dict[str, Any] = {"needs_unit_scale": True, "most_rows": constants.MOST_SVM_ROWS}

    def machine(C: float, gamma: float, **options: Any) -> list[Estimator]:
        options |= {"gamma": gamma, "max_iter": constants.SVM_MAX_ITER}
        return [versions.machine(C, shape.spread, **options)]

    after = ("", "clipped", "ranks", "whitened", "stretched", "chosen")
    for C, gamma in constants.SVM_C_AND_GAMMA:
        cost = (
            2
            + versions.machine_work
            * n
            * n
            * (shape.columns + 60 * (1 + (C * gamma) ** 0.5 / 3))
            / 4e7
        )
        first = after if (C, gamma) == constants.FIRST_SVM else ()
        steps, name = machine(C, gamma), f"{group}_C{C}_gamma{gamma}"
        yield Learner(name, group, steps, cost, after, first, refit_factor=12, **common)
    quadratic = machine(versions.quadratic_C, 1, kernel="poly", degree=2, coef0=1)
    cost = 4 + n * n * (shape.columns + 20) / 2e5
    yield Learner(f"{group}_quadratic", "quadratic", quadratic, cost, **common)


def _neighbours(shape: Shape, versions: Versions) -> Iterator[Learner]:
    n = shape.rows
    kind = getattr(neighbors, f"KNeighbors{versions.suffix}")
    cost, rows = 5 + n * n * (shape.columns + 30) / 2e7, constants.MOST_NEIGHBOUR_ROWS
    for k, p in [(1, 2), (5, 1), (15, 2)]:
        model = kind(min(k, max(1, n // 4)), weights="distance", p=p, algorithm="brute")
        after = ("ranks", "clipped", "chosen") if p == 1 else ("", "stretched", "chosen")
        work = cost * (3 if p == 1 else 1)
        yield Learner(f"nearest_{k}", "nearest", [model], work, after, most_rows=rows)


def _forests(shape: Shape, versions: Versions) -> Iterator[Learner]:
    kind = versions.suffix
    forest, extra = (getattr(ensemble, name + kind) for name in ("RandomForest", "ExtraTrees"))
    # A node takes 64 bytes, and 8 for each class.
    rows = constants.FOREST_BYTES // (100 * (64 + 8 * shape.classes))
    work, wide = shape.forest_milliseconds - 130, max(1, 0.5 * shape.columns**0.5)
    both = ("", "chosen")
    for name, model, cost, after in [
        ("extra_trees", extra(max_features="sqrt"), 100 + 0.6 * work, both),
        (
            "extra_trees_greedy",
            extra(max_features=0.5, min_samples_leaf=2),
            90 + 0.3 * work * wide,
            both,
        ),
        ("random_forest", forest(max_features="sqrt", min_samples_leaf=2), 130 + work, ("",)),
    ]:
        first = ("",) * (name == "extra_trees")
        yield Learner(name, "forest", [model], cost, after, first, most_rows=rows)


def _networks(shape: Shape, versions: Versions) -> Iterator[Learner]:
    n, d = shape.rows, shape.columns

    def network(**options: Any) -> list[Estimator]:
        return [versions.with_unit_y(getattr(neural_network, f"MLP{versions.suffix}")(**options))]

    common: dict[str, Any] = {"most_rows": constants.MOST_NETWORK_ROWS, "is_averaged": True}
    small = network(
        hidden_layer_sizes=(24,), activation="tanh", solver="lbfgs", alpha=0.5, max_iter=100
    )
    cost = 25 + n * (2 * d + 3 * shape.classes + 80) / 1.5e3
    yield Learner("network", "network", small, cost, ("", "clipped", "whitened"), **common)
    if n < constants.FEWEST_NETWORK_ROWS:
        return
    epochs = int(np.clip(120_000 // n, 20, 100))
    # On noisy tables the deep one learns its rows by heart. This one decays its weights hard.
    steady = network(
        hidden_layer_sizes=(64,),
        alpha=0.7,
        batch_size=128,
        learning_rate_init=0.003,
        max_iter=epochs * 3 // 4,
    )
    cost = epochs * (1 + n * (d + 200) / 1e5)
    yield Learner("network_steady", "steady network", steady, cost, ("clipped",), **common)
    deep = network(
        hidden_layer_sizes=(128, 64),
        alpha=0.05,
        batch_size=128,
        learning_rate_init=0.002,
        max_iter=epochs,
    )
    cost = epochs * (3 + n * (d + 200) / 3e4)
    yield Learner("network_deep", "network", deep, cost, ("clipped", "whitened"), **common)


def _classic_learners(shape: Shape) -> Iterator[Learner]:
    n, cells = shape.rows, shape.rows * shape.columns
    classic = dict(classic_pool())
    for name, group, cost in [
        ("naive_bayes", "bayes", 8 + cells / 2e4),
        ("kstar", "nearest", 8 + n * cells / 4e6),
    ]:
        rows = constants.MOST_SVM_ROWS if name == "kstar" else None
        yield Learner(name, group, [classic[name]], cost, ("raw",), most_rows=rows)


def _scaled_y(regressor: Estimator) -> Estimator:
    """Standardise y too, since the regressor's options assume a unit scale."""
    return TransformedTargetRegressor(regressor, transformer=StandardScaler())


def _svc(C: float, unit: float, **options: Any) -> Estimator:
    return svm.SVC(C=C, decision_function_shape="ovo", **options)


def _svr(C: float, unit: float, **options: Any) -> Estimator:
    return svm.SVR(C=C * unit, epsilon=0.1 * unit, tol=1e-3 * unit, **options)


CLASSIFIERS = Versions(
    suffix="Classifier",
    ridge=linear_model.RidgeClassifierCV,
    family_member=FamilyClassifier,
    machine_name="svc",
    machine=_svc,
    machine_work=1,
    quadratic_C=100,
    with_unit_y=lambda estimator: estimator,
    linear=_linear_classifiers,
    classic=_classic_learners,
    first_linear="logistic",
)
REGRESSORS = Versions(
    suffix="Regressor",
    ridge=linear_model.RidgeCV,
    family_member=FamilyRegressor,
    machine_name="svr",
    machine=_svr,
    machine_work=8,
    quadratic_C=1,
    with_unit_y=_scaled_y,
    linear=_linear_regressors,
    classic=lambda shape: iter(()),
    first_linear="ridge",
)
