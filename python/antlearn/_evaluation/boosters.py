"""What LightGBM, XGBoost and scikit-learn's histogram boosting need done for them."""

import re
from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from antlearn._data.schema import as_pandas, find_categories, is_frame
from antlearn._data.types import Array, Estimator, Table
from antlearn._evaluation.column_settings import TABLES, map_tables

#: What LightGBM or XGBoost refuses in the name of a column.
_FORBIDDEN = re.compile(r'[\[\]{}<>":,\r\n]')


def reads_categories(estimator: Estimator, most: int = 0) -> bool:
    """Whether it handles columns of the dtype "category", of which the largest has `most`."""
    if isinstance(estimator, HistGradientBoostingClassifier | HistGradientBoostingRegressor):
        return estimator.categorical_features is not None and most <= estimator.max_bins
    if _library(estimator) == "xgboost":
        return bool(getattr(estimator, "enable_categorical", False))
    return _library(estimator) == "lightgbm"


def adapted(estimator: Estimator, X: Table, y: Array) -> Estimator:
    """The estimator itself if it can take X and y as they are, and else wrapped so that it can."""
    parts = (
        [estimator, *estimator.get_params().values()] if hasattr(estimator, "get_params") else []
    )
    libraries = set(map(_library, parts))
    numbered = "xgboost" in libraries and is_classifier(estimator)
    numbered = numbered and np.unique(y).tolist() != list(range(len(np.unique(y))))
    names, categories = {}, {}
    # A pipeline's first steps may rely on the names and types that the user gave.
    if is_frame(X) and not any(isinstance(part, Pipeline) for part in parts):
        if libraries & {"lightgbm", "xgboost"}:
            names = _safe_names(list(X.columns))
        if any(map(reads_categories, parts)):
            dtypes = list(as_pandas(X).dtypes)
            if any(dtype.kind in "OSU" for dtype in dtypes):
                found = find_categories(X)
                is_pandas = isinstance(X, pd.DataFrame)
                categories = {
                    at: found[at] for at in found if not is_pandas or dtypes[at] != "category"
                }
    return (
        Adapter(estimator, names, categories, numbered)
        if numbered or names or categories
        else estimator
    )


def _library(part: Any) -> str | None:
    roots = (each.__module__.partition(".")[0] for each in type(part).__mro__)
    return next((root for root in roots if root in ("lightgbm", "xgboost")), None)


def _safe_names(names: list[Any]) -> dict[str, str]:
    # LightGBM writes a space as an underscore, and then refuses names that have become equal.
    counts = Counter(str(name).replace(" ", "_") for name in names)
    return {
        name: f"{_FORBIDDEN.sub('_', name)}_{at}"
        for at, name in enumerate(names)
        if isinstance(name, str) and (_FORBIDDEN.search(name) or counts[name.replace(" ", "_")] > 1)
    }


class Adapter(BaseEstimator):
    """Gives a booster safe names, categories in place of text, and labels from 0.

    Any attribute that it lacks, such as `feature_importances_`, is that of its `estimator`.
    """

    def __init__(
        self,
        estimator: Estimator,
        names: dict[str, str],
        categories: dict[int, list[Any]],
        numbered: bool,
    ) -> None:
        self.estimator = estimator
        self.names = names
        self.categories = categories
        self.numbered = numbered

    def fit(self, X: Table, y: Array, **params: Any) -> Self:
        if self.numbered:
            self.classes_ = np.unique(y)
        for key, value in params.items():
            if (name := key.rpartition("__")[2]) in TABLES:
                params[key] = map_tables(name, value, self._table, self._labels)
            elif name == "categorical_feature" and isinstance(value, list):
                params[key] = [self.names.get(each, each) for each in value]
        if isinstance(constraints := getattr(self.estimator, "monotone_constraints", None), dict):
            renamed = {self.names.get(key, key): value for key, value in constraints.items()}
            self.estimator.set_params(monotone_constraints=renamed)
        self.estimator.fit(self._table(X), self._labels(y), **params)
        self.is_fitted_ = True
        return self

    def predict(self, X: Table) -> Array:
        predicted = np.asarray(self.estimator.predict(self._table(X)))
        return self.classes_[predicted.astype(int)] if self.numbered else predicted

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "estimator":
            raise AttributeError(name)
        found = getattr(self.estimator, name)
        if name not in ("predict_proba", "decision_function"):
            return found

        def method(X: Table) -> Any:
            return found(self._table(X))

        # scikit-learn tells the methods apart by name.
        method.__name__ = name
        return method

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    def _labels(self, y: Array) -> Array:
        return np.searchsorted(self.classes_, np.asarray(y)) if self.numbered else y

    def _table(self, X: Table) -> Table:
        if not (is_frame(X) and (self.names or self.categories)):
            return X
        frame = as_pandas(X).rename(columns=self.names)
        for at, known in self.categories.items():
            column = frame.iloc[:, at]
            frame.isetitem(at, pd.Categorical(column.where(column.isin(known)), known))
        return frame
