"""Adapting input and settings to LightGBM, XGBoost, CatBoost and histogram boosting."""

import inspect
import re
from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from antlearn._data.columns import as_pandas, category_codes, find_categories, is_frame, positions
from antlearn._types import Array, Estimator, Table
from antlearn._wrapped.column_settings import TABLES, map_tables

#: What LightGBM or XGBoost refuses in the name of a column.
_FORBIDDEN = re.compile(r'[\[\]{}<>":,\r\n]')
_LIGHTGBM_THREADS = {"num_threads", "num_thread", "nthread", "nthreads"}


def reads_categories(estimator: Estimator, most: int = 0) -> bool:
    """Return whether an estimator handles "category" columns with up to `most` categories."""
    if isinstance(estimator, HistGradientBoostingClassifier | HistGradientBoostingRegressor):
        return estimator.categorical_features is not None and most <= estimator.max_bins
    if _library(estimator) == "xgboost":
        return bool(getattr(estimator, "enable_categorical", False))
    return _library(estimator) in ("lightgbm", "catboost")


def adapted(estimator: Estimator, X: Table, y: Array) -> Estimator:
    """Return the estimator, in an `Adapter` if it cannot take X and y as they are.

    It also limits, in place, the threads of any booster in the estimator.
    """
    parts = (
        [estimator, *estimator.get_params().values()] if hasattr(estimator, "get_params") else []
    )
    libraries = set(map(_library, parts))
    for part in parts:
        _limit_threads_and_files(part)
    numbered = "xgboost" in libraries and is_classifier(estimator)
    numbered = numbered and np.unique(y).tolist() != list(range(len(np.unique(y))))
    names, categories = {}, {}
    # A pipeline's first steps may rely on the names and types that the user gave.
    if is_frame(X) and not any(isinstance(part, Pipeline) for part in parts):
        if libraries & {"lightgbm", "xgboost"}:
            names = _safe_names(list(X.columns))
        if any(map(reads_categories, parts)):
            frame, found = as_pandas(X), find_categories(X)
            # LightGBM itself matches the categories of pandas' columns, if it can store them.
            is_ready = libraries <= {"lightgbm", None} and isinstance(X, pd.DataFrame)
            categories = {
                at: own
                for at, own in found.items()
                if not (is_ready and frame.dtypes.iloc[at] == "category" and _are_plain(own))
            }
    return (
        Adapter(estimator, names, categories, numbered)
        if numbered or names or categories
        else estimator
    )


def _limit_threads_and_files(part: Any) -> None:
    """Keep LightGBM and CatBoost to one core, and CatBoost from writing files, unless told to."""
    if (library := _library(part)) == "lightgbm" and part.n_jobs is None:
        if not _LIGHTGBM_THREADS.intersection(part.get_params()):
            part.set_params(n_jobs=1)
    elif library == "catboost" and not part.is_fitted():
        given = part.get_params()
        own = {"thread_count": 1, "allow_writing_files": "train_dir" in given}
        part.set_params(**{name: value for name, value in own.items() if name not in given})


def _library(part: Any) -> str | None:
    roots = (each.__module__.partition(".")[0] for each in type(part).__mro__)
    return next((root for root in roots if root in ("lightgbm", "xgboost", "catboost")), None)


def _are_plain(categories: list[Any]) -> bool:
    return set(map(type, categories)) in ({str}, {int})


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
        is_told = "cat_features" in {*self.estimator.get_params(), *params}
        if _library(self.estimator) == "catboost" and not is_told:
            params["cat_features"] = list(self.categories)
        self.estimator.fit(self._table(X), self._labels(y), **params)
        self.is_fitted_ = True
        return self

    def predict(self, X: Table, **options: Any) -> Array:
        predicted = np.asarray(self.estimator.predict(self._table(X), **options))
        is_labels = self.numbered and not options.get("output_margin")
        return self.classes_[predicted.astype(int)] if is_labels else predicted

    def score(self, X: Table, y: Array, **options: Any) -> float:
        return float(self.estimator.score(self._table(X), self._labels(y), **options))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "estimator":
            raise AttributeError(name)
        found = getattr(self.estimator, name)
        takes = list(inspect.signature(found).parameters)[:1] if inspect.isroutine(found) else []
        if takes not in (["X"], ["data"]):
            return found

        def method(X: Table, *args: Any, **options: Any) -> Any:
            return found(self._table(X), *args, **options)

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
            codes = positions(category_codes(column, known))
            labels = known if _are_plain(known) else list(map(str, range(len(known))))
            if _library(self.estimator) == "catboost":
                # CatBoost takes no missing category, so that becomes the empty string.
                labels, codes = [*map(repr, labels), ""], codes % (len(labels) + 1)
            frame.isetitem(at, pd.Categorical.from_codes(codes, pd.Index(labels)))
        return frame
