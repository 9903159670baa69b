"""The methods that antlearn is compared with, and the encoding and folds that they share."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler

from runner import is_regression, strata

#: A column of categories gives at most this many columns, for its commonest values.
MOST_CATEGORIES = 100


class Encoder(TransformerMixin, BaseEstimator):
    """Standardise the numbers of a frame, fill their gaps with the mean, and one-hot the rest.

    A missing category is one of its own, and an unknown one counts as missing. `sources_` holds
    the input column of each output column.
    """

    def fit(self, X, y=None):
        is_number = np.array([pd.api.types.is_numeric_dtype(kind) for kind in X.dtypes])
        self.numbers_ = np.flatnonzero(is_number)
        if is_number.any():
            self.scaler_ = StandardScaler().fit(X.iloc[:, self.numbers_].to_numpy(float))
        self.categories_ = {at: _categories(X.iloc[:, at]) for at in np.flatnonzero(~is_number)}
        widths = np.ones(X.shape[1], dtype=int)
        for at, (_, codes) in self.categories_.items():
            widths[at] = len(codes)
        self.sources_ = np.repeat(np.arange(X.shape[1]), widths)
        return self

    def transform(self, X):
        encoded = np.zeros((len(X), len(self.sources_)), order="F")
        if len(self.numbers_):
            numbers = self.scaler_.transform(X.iloc[:, self.numbers_].to_numpy(float))
            encoded[:, np.isin(self.sources_, self.numbers_)] = np.nan_to_num(numbers)
        for at, (known, codes) in self.categories_.items():
            encoded[:, self.sources_ == at] = known.get_indexer(X.iloc[:, at])[:, None] == codes
        return encoded


def _categories(column):
    """Return a column's values, and the positions of those that get a column. Missing is -1."""
    values = pd.Categorical(column)
    codes, counts = np.unique(values.codes, return_counts=True)
    return values.categories, np.sort(codes[top(counts, MOST_CATEGORIES)])


def folds(y, seed, n_folds=5):
    """Return shuffled folds, which balance the classes or the events."""
    splitter = KFold if is_regression(y) else StratifiedKFold
    return list(splitter(n_folds, shuffle=True, random_state=seed).split(y, strata(y)))


def top(values, count):
    """Return the positions of the highest values, highest first."""
    return np.argsort(-values, kind="stable")[:count]


def lightgbm(y, **options):
    """Return a quiet LightGBM model on one thread, of the kind that suits y."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    return (LGBMRegressor if is_regression(y) else LGBMClassifier)(n_jobs=1, verbose=-1, **options)


def predictor(model, y):
    """Return the method of a fitted model that gives numbers, or for classes probabilities."""
    return model.predict if is_regression(y) else model.predict_proba


def with_plain_names(X):
    """Return the table as a frame with names that LightGBM accepts."""
    return pd.DataFrame(X).set_axis([f"x{at}" for at in range(X.shape[1])], axis=1)


def on_first_columns(order, fit, X, y, size, seed):
    """Fit a model to the input columns that come first in an order of the encoded ones.

    `order` takes numbers, y and the size. `fit` takes numbers, y and the seed, and returns a
    function that predicts. So does this function.
    """
    encoder = Encoder().fit(X)
    numbers = encoder.transform(X).clip(-4, 4)
    first = pd.unique(encoder.sources_[order(numbers, y, size)])[:size]
    used = np.isin(encoder.sources_, first)
    predict = fit(numbers[:, used], y, seed)
    return lambda new: predict(encoder.transform(new).clip(-4, 4)[:, used])


def order_of_entry(path):
    """Order columns by when they join a path of penalties, and then by their last coefficient."""
    sizes = np.abs(path)
    entries = np.where(sizes.any(axis=1), (sizes > 0).argmax(axis=1), sizes.shape[1])
    return np.lexsort([-sizes[:, -1], entries])
