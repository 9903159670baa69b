"""The default members and meta-learners of the robust strategy."""

from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble, linear_model, neighbors, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PolynomialFeatures,
    QuantileTransformer,
    StandardScaler,
)
from sklearn.tree import DecisionTreeRegressor

from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import Target
from antlearn._data.types import Estimator, Table
from antlearn._stacking import robust_constants as constants
from antlearn._stacking.blends import BlendClassifier, BlendRegressor
from antlearn._stacking.members import NamedEstimators
from antlearn._stacking.splines import quadratic_splines
from antlearn.learners import classic_pool


class _TableStats(NamedTuple):
    """The facts about X that decide the pool. Timings play no part, so all machines agree."""

    rows: int
    #: After encoding: the number of columns, and the sums of their variances and of their mean
    #: absolute deviations.
    columns: int
    variance: float
    deviation: float

    def affords(self, n_operations: float) -> bool:
        """Whether a fit that takes about `n_operations` arithmetic operations is fast enough."""
        return n_operations <= constants.MAX_OPERATIONS_PER_FIT


def default_members(X: Table, target: Target) -> NamedEstimators:
    """Every default member that suits this table, and that its size does not make too slow."""
    encoded = TableEncoder().fit_transform(X)
    deviation = np.abs(encoded - encoded.mean(axis=0)).mean(axis=0).sum()
    variance = encoded.var(axis=0).sum()
    stats = _TableStats(
        len(encoded), encoded.shape[1], float(variance) or 1.0, float(deviation) or 1.0
    )
    if target.classes is None:
        members = _regressors(stats)
    else:
        members = _classifiers(stats, smallest_class=int(np.bincount(target.codes).min()))
    return [(name, member) for name, member in members.items() if member is not None]


def default_meta_learners(target: Target) -> NamedEstimators:
    if target.classes is None:
        return [("average", BlendRegressor()), ("weights", BlendRegressor(weighted=True))]
    return [
        ("average", BlendClassifier(target.classes)),
        ("weights", BlendClassifier(target.classes, weighted=True)),
    ]


def _encoded(*steps: Estimator, when: bool = True) -> Estimator | None:
    """A pipeline of an encoder and `steps`, or None, which leaves the member out of the pool."""
    return make_pipeline(TableEncoder(), *steps) if when else None


def _common_members(stats: _TableStats, kind: str) -> dict[str, Estimator | None]:
    """The members that scikit-learn has as both a "Classifier" and a "Regressor"."""
    n, d = stats.rows, stats.columns
    k_neighbors = getattr(neighbors, f"KNeighbors{kind}")
    forest = getattr(ensemble, f"RandomForest{kind}")
    extra_trees = getattr(ensemble, f"ExtraTrees{kind}")
    boosting = getattr(ensemble, f"HistGradientBoosting{kind}")
    ridge = linear_model.RidgeClassifierCV if kind == "Classifier" else linear_model.RidgeCV
    alphas = np.logspace(-3, 3, 7).tolist()
    pairwise_ok, forests_ok = stats.affords(n * n * (d + 10)), stats.affords(2e4 * n * d**0.5)
    # On a small table, the default min_samples_leaf of 20 would allow hardly any split.
    min_leaf = int(np.clip(n // 50, 2, 20))

    splines = MinMaxScaler(clip=True), FunctionTransformer(quadratic_splines)

    def nearest(k: int, **options: Any) -> Estimator:
        return k_neighbors(min(k, max(1, n // 4)), weights="distance", **options)

    def laplace(width: float) -> Estimator:
        return Nystroem("laplacian", gamma=width / stats.deviation, n_components=min(n, 300))

    return {
        "ridge": _encoded(ridge(alphas)),
        "splines": _encoded(*splines, ridge(alphas), when=d <= 200),
        "quadratic": _encoded(PolynomialFeatures(), ridge(alphas), when=d <= 30 and pairwise_ok),
        "laplace_wide": _encoded(laplace(0.3), ridge(alphas)),
        "laplace_narrow": _encoded(laplace(1.5), ridge(alphas)),
        "nearest_1": _encoded(nearest(1), when=pairwise_ok),
        "nearest_5": _encoded(MinMaxScaler(), nearest(5, p=1), when=pairwise_ok),
        "nearest_15": _encoded(nearest(15), when=pairwise_ok),
        "random_forest": _encoded(forest(max_features="sqrt"), when=forests_ok),
        "extra_trees": _encoded(extra_trees(max_features="sqrt"), when=forests_ok),
        "extra_trees_greedy": _encoded(
            extra_trees(max_features=0.6, min_samples_leaf=2), when=stats.affords(1e4 * n * d)
        ),
        "boosting": _encoded(
            boosting(max_iter=60, learning_rate=0.15, max_leaf_nodes=16, min_samples_leaf=min_leaf),
            when=d <= 1000,
        ),
        "boosted_stumps": _encoded(
            boosting(max_iter=60, learning_rate=0.2, max_depth=1, min_samples_leaf=min_leaf),
            when=d <= 1000,
        ),
    }


def _classifiers(stats: _TableStats, smallest_class: int) -> dict[str, Estimator | None]:
    n, d = stats.rows, stats.columns
    svm_ok, qda_ok = stats.affords(5 * n * n * (d + 10)), d <= 500 and smallest_class >= 4
    classic = dict(classic_pool())

    def svc(C: float, gamma: float, **options: Any) -> Estimator:
        options |= {"decision_function_shape": "ovo", "max_iter": constants.SVM_MAX_ITER}
        return svm.SVC(C=C, gamma=gamma / stats.variance, **options)

    def qda(shrinkage: float) -> Estimator:
        return QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage)

    ranks = QuantileTransformer(n_quantiles=min(n, 50))
    network = MLPClassifier((24,), activation="tanh", solver="lbfgs", alpha=0.3, max_iter=100)
    return {
        "logistic": _encoded(linear_model.LogisticRegression(max_iter=300)),
        "logistic_ranks": _encoded(ranks, linear_model.LogisticRegression(), when=d <= 1000),
        "linear_sparse": _encoded(svm.LinearSVC(penalty="l1", C=0.1, tol=1e-2)),
        "lda": _encoded(LinearDiscriminantAnalysis("lsqr", shrinkage="auto"), when=d <= 1000),
        "qda": _encoded(qda(0.002), when=qda_ok),
        "qda_shrunk": _encoded(qda(0.3), when=qda_ok),
        **{
            f"svc_C{C}_gamma{g}": _encoded(svc(C, g), when=svm_ok)
            for C, g in constants.SVM_C_AND_GAMMA
        },
        "svc_quadratic": _encoded(svc(100, 1, kernel="poly", degree=2, coef0=1), when=svm_ok),
        **_common_members(stats, "Classifier"),
        "network": _encoded(network, when=stats.affords(2e4 * n * (d + 20))),
        "naive_bayes": classic["naive_bayes"],
        "one_r": classic["one_r"],
        "c45": classic["c45"] if stats.affords(2e3 * n * d) else None,
        "part": classic["part"] if stats.affords(10 * n * n * d) else None,
        "kstar": classic["kstar"] if stats.affords(100 * n * n * d) else None,
    }


def _regressors(stats: _TableStats) -> dict[str, Estimator | None]:
    n, d = stats.rows, stats.columns
    svm_ok = stats.affords(5 * n * n * (d + 10))

    def with_scaled_y(regressor: Estimator) -> Estimator:
        """Standardise y too, since the regressor's options assume a unit scale."""
        return TransformedTargetRegressor(regressor, transformer=StandardScaler())

    def svr(C: float, gamma: float, **options: Any) -> Estimator:
        return with_scaled_y(
            svm.SVR(C=C, gamma=gamma / stats.variance, max_iter=constants.SVM_MAX_ITER, **options)
        )

    def network(width: int, activation: str) -> Estimator | None:
        model = MLPRegressor(
            hidden_layer_sizes=(width,), activation=activation, solver="lbfgs", alpha=1.0
        )
        return _encoded(with_scaled_y(model), when=stats.affords(2e3 * width * n * (d + 20)))

    return {
        "bayesian_ridge": _encoded(with_scaled_y(linear_model.BayesianRidge())),
        "lasso": _encoded(with_scaled_y(linear_model.Lasso(0.01))),
        "lasso_sparse": _encoded(with_scaled_y(linear_model.Lasso(0.07))),
        "elastic_net": _encoded(with_scaled_y(linear_model.ElasticNet(0.05, l1_ratio=0.3))),
        "huber": _encoded(with_scaled_y(linear_model.HuberRegressor())),
        **{
            f"svr_C{C}_gamma{g}": _encoded(svr(C, g), when=svm_ok)
            for C, g in constants.SVM_C_AND_GAMMA
        },
        "svr_quadratic": _encoded(svr(1, 1, kernel="poly", degree=2, coef0=1), when=svm_ok),
        **_common_members(stats, "Regressor"),
        "network": network(12, "tanh"),
        "network_relu": network(32, "relu"),
        "tree": _encoded(DecisionTreeRegressor(min_samples_leaf=5)),
        "tree_shallow": _encoded(DecisionTreeRegressor(max_depth=3)),
    }
