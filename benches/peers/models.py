"""Tools that take a raw frame of classes or numbers, and deliver a model of their own.

Each returns a function that predicts probabilities or numbers for a new frame.
"""

import tempfile
from functools import partial

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeCV, enet_path
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from peers import (
    folds,
    lightgbm,
    on_first_columns,
    order_of_entry,
    predictor,
    top,
    with_plain_names,
)
from runner import is_regression

# At most so many columns


def lasso(X, y, size, seed):
    """Take the first columns on the path of an elastic net, and tune a linear model on them."""
    return on_first_columns(_path_order, partial(_tuned_linear, 100), X, y, size, seed)


def stepwise(X, y, size, seed):
    """Take the columns of forward least squares, and tune a linear model on them."""
    return on_first_columns(_forward_order, partial(_tuned_linear, 1e5), X, y, size, seed)


def _least_squares_problem(X, y):
    """Return the positions of the columns that vary, those columns centred, and the targets."""
    varying = np.flatnonzero(X.std(axis=0) > 0)
    targets = y[:, None] if is_regression(y) else (y[:, None] == np.unique(y)).astype(float)
    return varying, X[:, varying] - X[:, varying].mean(axis=0), targets


def _path_order(X, y, size):
    varying, X, targets = _least_squares_problem(X, y)
    targets = (targets - targets.mean(axis=0)) / targets.std()
    targets = targets[:, -1] if targets.shape[1] <= 2 else targets
    path = enet_path(X, targets, l1_ratio=0.9, eps=0.02, alphas=30, tol=1e-3)[1]
    over_classes = np.abs(path.reshape(-1, *path.shape[-2:])).sum(axis=0)
    return varying[order_of_entry(over_classes)]


def _forward_order(X, y, size):
    from fastcan import FastCan

    varying, X, targets = _least_squares_problem(X, y)
    count = min(3 * size, np.linalg.matrix_rank(X) - 1)
    independent = targets if is_regression(y) else targets[:, 1:]
    return varying[FastCan(count, verbose=0).fit(X, independent).indices_]


def _tuned_linear(highest_c, X, y, seed):
    levels = np.geomspace(0.01, highest_c, 8)
    if is_regression(y):
        return RidgeCV(1 / levels).fit(X, y).predict
    options = {"scoring": "neg_log_loss", "l1_ratios": (0,), "use_legacy_attributes": False}
    model = LogisticRegressionCV(Cs=levels, cv=folds(y, seed), max_iter=300, **options)
    return model.fit(X, y).predict_proba


def boosted(X, y, sizes, seed):
    """Eliminate by LightGBM's gain, once for all sizes, and return a CatBoost bag for each size."""
    ranker = lightgbm(
        y,
        n_estimators=60,
        num_leaves=8,
        learning_rate=0.08,
        max_bin=63,
        colsample_bytree=0.6,
        min_child_samples=min(20, len(y) // 10),
        importance_type="gain",
        random_state=seed,
    )
    table, left, bags = with_plain_names(X), np.arange(X.shape[1]), {}
    for size in sorted(sizes, reverse=True):
        while len(left) > size:
            gains = ranker.fit(table.iloc[:, left], y).feature_importances_
            left = left[top(gains, max(size, int(0.6 * len(left))))]
        bags[size] = _catboost_bag(
            X.iloc[:, left], y, seed, early_stopping_rounds=30, one_hot_max_size=12
        )
    return [bags[size] for size in sizes]


# All columns


def catboost(X, y, seed):
    """Fit a CatBoost bag that encodes categories in CatBoost's default way."""
    return _catboost_bag(X, y, seed, early_stopping_rounds=40)


def _catboost_bag(X, y, seed, **options):
    """Average five models, each stopped early on its own fold."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    columns = X.columns
    text = X.select_dtypes(exclude=["number", "bool"]).columns.tolist()

    def prepared(table):
        as_text = {name: table[name].astype(object).fillna("").map(str) for name in text}
        return table[columns].assign(**as_text)

    options |= {"depth": 5, "learning_rate": 0.06, "border_count": 64, "iterations": 600}
    options |= {"thread_count": 1, "verbose": 0, "allow_writing_files": False, "random_seed": seed}
    kind = CatBoostRegressor if is_regression(y) else CatBoostClassifier
    X, members = prepared(X), []
    for train, test in folds(y, seed):
        model = kind(cat_features=text, **options)
        model.fit(X.iloc[train], y[train], eval_set=(X.iloc[test], y[test]))
        members.append(predictor(model, y))
    return lambda new: np.mean([predict(prepared(new)) for predict in members], axis=0)


def plain_models(X, y, weights, class_weight):
    """Return scikit-learn's default boosting, and its ridge or logistic model, on all columns."""
    boosted, line = HistGradientBoostingRegressor(random_state=0), RidgeCV()
    if not is_regression(y):
        boosted = HistGradientBoostingClassifier(class_weight=class_weight, random_state=0)
        line = LogisticRegression(class_weight=class_weight)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    line = Pipeline([("encoder", encoder), ("line", line)]).fit(X, y, line__sample_weight=weights)
    return boosted.fit(X, y, sample_weight=weights), line


def default_lightgbm(X, y, seed):
    """Fit LightGBM with its defaults."""
    predict = predictor(lightgbm(y).fit(with_plain_names(X), y), y)
    return lambda new: predict(with_plain_names(new))


def autogluon(X, y, seed):
    """Fit five-fold bags of AutoGluon's boosters, forests, neighbours, linear model and network."""
    from autogluon.tabular import TabularPredictor

    models = {name: {} for name in ("GBM", "CAT", "XGB", "RF", "XT", "KNN", "LR", "NN_TORCH")}
    folder = tempfile.TemporaryDirectory()
    fitted = TabularPredictor("y", eval_metric="log_loss", path=folder.name, verbosity=0).fit(
        X.assign(y=y),
        hyperparameters=models,
        num_bag_folds=5,
        num_cpus=1,
        time_limit=300,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    # The models stay on disk, so the folder must live as long as the function does.
    return lambda new, folder=folder: fitted.predict_proba(new).to_numpy()
