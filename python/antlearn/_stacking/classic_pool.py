"""The default pool of a classic AntStackingRegressor. It is fixed, so results never change.

A classic classifier has the ten learners of the paper, in `antlearn.learners`.
"""

import numpy as np
from sklearn import ensemble, linear_model, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PolynomialFeatures,
    StandardScaler,
)
from sklearn.tree import DecisionTreeRegressor

from antlearn._data.encoder import TableEncoder
from antlearn._stacking.splines import quadratic_splines
from antlearn._types import Estimator, Table

#: A member is left out if one fit would take more than about this many arithmetic operations.
_MOST_OPERATIONS = 2e10
_SVM_C_AND_GAMMA = [(1, 0.25), (1, 1), (4, 3), (10, 0.1), (10, 1), (100, 0.3), (1000, 0.1)]


def classic_regressors(X: Table) -> list[tuple[str, Estimator]]:
    encoded = TableEncoder().fit_transform(X)
    n, d = encoded.shape
    deviation = float(np.abs(encoded - encoded.mean(axis=0)).mean(axis=0).sum()) or 1.0
    variance = float(encoded.var(axis=0).sum()) or 1.0
    pairs, forests, never = n * n * (d + 10), 2e4 * n * d**0.5, np.inf
    ridge = linear_model.RidgeCV(np.logspace(-3, 3, 7).tolist())

    def scaled(regressor: Estimator) -> Estimator:
        return TransformedTargetRegressor(regressor, transformer=StandardScaler())

    def svr(C: float, gamma: float, **options: object) -> tuple[float, Estimator]:
        return 5 * pairs, scaled(svm.SVR(C=C, gamma=gamma / variance, max_iter=100_000, **options))

    def nearest(k: int, p: int = 2) -> Estimator:
        return KNeighborsRegressor(min(k, max(1, n // 4)), weights="distance", p=p)

    def laplace(width: float) -> Estimator:
        return Nystroem("laplacian", gamma=width / deviation, n_components=min(n, 300))

    def boosting(**options: object) -> tuple[float, Estimator]:
        options |= {"max_iter": 60, "min_samples_leaf": int(np.clip(n // 50, 2, 20))}
        return 0 if d <= 1000 else never, ensemble.HistGradientBoostingRegressor(**options)

    def network(width: int, activation: str) -> tuple[float, Estimator]:
        options = {"activation": activation, "solver": "lbfgs", "alpha": 1.0}
        return 2e3 * width * n * (d + 20), scaled(
            MLPRegressor(hidden_layer_sizes=(width,), **options)
        )

    splines = MinMaxScaler(clip=True), FunctionTransformer(quadratic_splines)
    # Each entry is the number of operations of a fit, followed by the steps of its pipeline.
    members: dict[str, tuple[Estimator, ...]] = {
        "bayesian_ridge": (0, scaled(linear_model.BayesianRidge())),
        "lasso": (0, scaled(linear_model.Lasso(0.01))),
        "lasso_sparse": (0, scaled(linear_model.Lasso(0.07))),
        "elastic_net": (0, scaled(linear_model.ElasticNet(0.05, l1_ratio=0.3))),
        "huber": (0, scaled(linear_model.HuberRegressor())),
        **{f"svr_C{C}_gamma{gamma}": svr(C, gamma) for C, gamma in _SVM_C_AND_GAMMA},
        "svr_quadratic": svr(1, 1, kernel="poly", degree=2, coef0=1),
        "ridge": (0, ridge),
        "splines": (0 if d <= 200 else never, *splines, ridge),
        "quadratic": (pairs if d <= 30 else never, PolynomialFeatures(), ridge),
        "laplace_wide": (0, laplace(0.3), ridge),
        "laplace_narrow": (0, laplace(1.5), ridge),
        "nearest_1": (pairs, nearest(1)),
        "nearest_5": (pairs, MinMaxScaler(), nearest(5, p=1)),
        "nearest_15": (pairs, nearest(15)),
        "random_forest": (forests, ensemble.RandomForestRegressor(max_features="sqrt")),
        "extra_trees": (forests, ensemble.ExtraTreesRegressor(max_features="sqrt")),
        "extra_trees_greedy": (
            1e4 * n * d,
            ensemble.ExtraTreesRegressor(max_features=0.6, min_samples_leaf=2),
        ),
        "boosting": boosting(learning_rate=0.15, max_leaf_nodes=16),
        "boosted_stumps": boosting(learning_rate=0.2, max_depth=1),
        "network": network(12, "tanh"),
        "network_relu": network(32, "relu"),
        "tree": (0, DecisionTreeRegressor(min_samples_leaf=5)),
        "tree_shallow": (0, DecisionTreeRegressor(max_depth=3)),
    }
    return [
        (name, make_pipeline(TableEncoder(), *steps))
        for name, (operations, *steps) in members.items()
        if operations <= _MOST_OPERATIONS
    ]
