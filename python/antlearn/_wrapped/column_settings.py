"""Settings of an estimator that name columns of X, rewritten for a subset of those columns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline

from antlearn._data.columns import is_frame
from antlearn._data.inputs import as_table, take_columns
from antlearn._types import Estimator, Table
from antlearn._wrapped.fitting import is_catboost

#: The names that scikit-learn, LightGBM, XGBoost and CatBoost give to a list of columns, to a
#: value for each column, and to several lists of columns.
_LISTS = {
    *("categorical_features", "categorical_feature", "categorical_column", "cat_feature"),
    *("cat_column", "cat_features", "text_features", "embedding_features", "ignored_features"),
}
_VALUES = {
    *("monotonic_cst", "monotone_constraints", "monotone_constraint", "mc", "feature_types"),
    *("feature_weights", "feature_contri", "feature_contrib", "fc", "fp", "feature_penalty"),
    *("cegb_penalty_feature_coupled", "cegb_penalty_feature_lazy", "first_feature_use_penalties"),
    *("per_object_feature_penalties", "feature_name", "max_bin_by_feature"),
    *("categories", "min_categories"),
}
_GROUPS = {"interaction_cst", "interaction_constraints"}
#: These settings name columns in a file or in a syntax of their own, so they cannot be rewritten.
_UNFOLLOWED = {
    *("forcedsplits_filename", "forced_splits_filename", "forced_splits_file", "forced_splits"),
    *("fs", "forcedbins_filename", "per_float_feature_quantization", "per_feature_ctr"),
    *("input_borders",),
}
_SETTINGS = _LISTS | _VALUES | _GROUPS
#: The parameters of `fit` that hold rows to validate on.
TABLES = {"X_val", "eval_X", "eval_set"}
#: The parameters of `fit` that never have a value for each training row, whatever their length.
NOT_BY_ROW = _SETTINGS | TABLES | {"y_val", "eval_y", "sample_weight_val"}

#: The position in X of each column that a step would get if X were whole, or None if unknown.
Sources = Sequence[int] | None


@dataclass(frozen=True)
class ColumnSubset:
    """Some columns of X. It rewrites settings that refer to all of X, to refer to only these."""

    columns: Sequence[int]
    #: The number and the names of all columns of X.
    n_columns: int
    names: Sequence[Any] | None

    @classmethod
    def of(cls, X: Table, columns: Sequence[int]) -> "ColumnSubset":
        return cls(columns, X.shape[1], X.columns if is_frame(X) else None)

    def adapt(self, estimator: Estimator) -> Estimator:
        """Change an unfitted estimator in place, so that it takes only these columns."""
        self._follow(estimator, range(self.n_columns))
        return estimator

    def adapt_params(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Return the parameters of `fit` rewritten for these columns, validation tables too."""
        found = dict(params)
        for key, value in params.items():
            if (name := key.rpartition("__")[2]) in _SETTINGS:
                found[key] = self._setting(name, value, range(self.n_columns))
            elif name in TABLES:
                found[key] = map_tables(name, value, self._take)
        return found

    def _take(self, X: Table) -> Table:
        return take_columns(as_table(X, accept_sparse=True), self.columns)

    def _follow(self, step: Estimator, sources: Sources) -> Sources:
        """Rewrite one step's settings, and give the sources of its output."""
        if not hasattr(step, "get_params"):
            return sources if step in (None, "passthrough") else None
        if isinstance(step, Pipeline):
            for _, each in step.steps:
                sources = self._follow(each, sources)
            return sources
        if isinstance(step, ColumnTransformer):
            return self._follow_parts(step, sources)
        params = step.get_params(deep=False)
        if unfollowed := sorted(name for name in _UNFOLLOWED.intersection(params) if params[name]):
            raise ValueError(
                f"{unfollowed[0]} names columns in a way that cannot follow them into a subset: "
                "leave it out"
            )
        for name in _SETTINGS.intersection(params):
            if (value := self._setting(name, params[name], sources)) is not params[name]:
                # CatBoost cannot be cloned with a setting of None.
                if value is None and is_catboost(step):
                    value = {} if name in _VALUES else []
                step.set_params(**{name: value})
        parts = (
            step.transformer_list if isinstance(step, FeatureUnion) else params.get("estimators")
        )
        named = [each[1] for each in parts] if isinstance(parts, list) else []
        for inner in filter(
            lambda each: each is not None, [*map(params.get, ("estimator", "regressor")), *named]
        ):
            self._follow(inner, sources)
        is_imputer = isinstance(step, SimpleImputer | KNNImputer) and not step.add_indicator
        return sources if is_imputer or isinstance(step, OneToOneFeatureMixin) else None

    def _follow_parts(self, step: ColumnTransformer, sources: Sources) -> Sources:
        """Rewrite the columns of a `ColumnTransformer`, and give the sources of its output."""
        parts, outputs, used = [], [], set[int]()
        for name, transformer, given in step.transformers:
            own = self._resolve(given, sources)
            outputs.append([] if transformer == "drop" else self._follow(transformer, own))
            used.update(own or ())
            if own is None or callable(given):
                parts.append((name, transformer, given))
            elif np.isscalar(given):
                # One column, which the transformer gets as a vector.
                places = self._places(own, sources, given)
                parts.append((name, transformer, places[0] if places else []))
            else:
                parts.append((name, transformer, self._places(own, sources, given)))
        step.transformers = parts
        if sources is None or any(each is None for each in outputs):
            return None
        rest = [column for column in sources if column not in used]
        outputs.append([] if step.remainder == "drop" else self._follow(step.remainder, rest))
        return None if outputs[-1] is None else [c for each in outputs for c in each or ()]

    def _resolve(self, given: Any, sources: Sources) -> list[int] | None:
        """Turn a name, position, list, mask or slice into positions in X, or None if unknown."""
        names = [] if self.names is None else list(self.names)
        if callable(given) or given is None:
            return None
        if isinstance(given, slice) and sources is not None:
            start, stop = given.start, given.stop
            if isinstance(start, str) or isinstance(stop, str):
                own = [names[column] for column in sources]
                start, stop = start and own.index(start), stop and own.index(stop) + 1
            return list(sources[start : stop : given.step])
        keys = np.atleast_1d(np.asarray(given if np.isscalar(given) else list(given), dtype=object))
        if all(isinstance(key, str) for key in keys):
            return [names.index(key) for key in keys] if set(keys) <= set(names) else None
        if sources is None:
            return None
        if all(isinstance(key, bool | np.bool_) for key in keys):
            return [column for column, is_in in zip(sources, keys, strict=True) if is_in]
        return [sources[key] for key in keys]

    def _places(self, columns: Sequence[int], sources: Sources, given: Any = None) -> list[Any]:
        """Return the new positions of the `columns` that the subset keeps. Names stay names."""
        kept = set(self.columns)
        is_named = not isinstance(given, slice) and np.asarray(given).dtype.kind in "OU"
        if self.names is not None and (sources is None or (given is not None and is_named)):
            return [self.names[column] for column in columns if column in kept]
        given_to_step = [column for column in sources or () if column in kept]
        return [given_to_step.index(column) for column in columns if column in kept]

    def _from_text(self, name: str, text: str, sources: Sources) -> Any:
        """Rewrite a setting in text: "(1,0,-1)", "[0,1],[2,3]", "0:1,age:-1" or "name:age,sex"."""
        if text.startswith("name:"):
            own = self._resolve(given := text.removeprefix("name:").split(","), sources)
            names = given if own is None else self._places(own, sources, given)
            return f"name:{','.join(names)}" if names else None
        if ":" in text and name in _VALUES:
            pairs = (each.strip().rsplit(":", 1) for each in text.split(","))
            by_key = {int(key) if key.isdecimal() else key: value for key, value in pairs}
            found = self._setting(name, by_key, sources)
            return found and ",".join(f"{key}:{value}" for key, value in found.items())
        if not text.lstrip("([ -")[:1].isdigit() and not text.startswith('[["'):
            return text
        listed = json.loads(f"[{text.strip('(), ')}]")
        is_wrapped = text.replace(" ", "").startswith("[[" if name in _GROUPS else "[")
        if not (found := self._setting(name, listed[0] if is_wrapped else listed, sources)):
            return None
        if name in _GROUPS:
            return (
                json.dumps(found) if is_wrapped else json.dumps(found, separators=(",", ":"))[1:-1]
            )
        joined = ",".join(map(str, found))
        return f"({joined})" if text.startswith("(") else joined

    def _setting(self, name: str, value: Any, sources: Sources) -> Any:
        if isinstance(value, str) and (found := self._from_text(name, value, sources)) is not value:
            return found
        if value is None or np.isscalar(value):
            return value
        if name in _LISTS:
            own = self._resolve(value, sources)
            return value if own is None else self._places(own, sources)
        if name in _GROUPS:
            groups = [(self._resolve(group, sources), group) for group in value]
            found = [g if own is None else self._places(own, sources, list(g)) for own, g in groups]
            return [group for group in found if group] or None
        kept = set(self.columns)
        if isinstance(value, Mapping):
            # A key is a name, or for CatBoost a position.
            pairs = ((self._resolve([key], sources), key) for key in value)
            moved = {k: [k] if own is None else self._places(own, sources, [k]) for own, k in pairs}
            return {new: value[key] for key, places in moved.items() for new in places} or None
        if sources is None or len(value) > len(sources):
            return value
        if len(value) < len(sources):
            if name != "monotone_constraints":
                raise ValueError(f"{name} has {len(value)} values for {len(sources)} columns")
            # XGBoost and CatBoost take the rest to be 0.
            padded = [*value, *[0] * (len(sources) - len(value))]
            value = tuple(padded) if isinstance(value, tuple) else padded
        values = [each for each, column in zip(value, sources, strict=True) if column in kept]
        return (
            values
            if isinstance(value, list)
            else tuple(values)
            if isinstance(value, tuple)
            else np.array(values)
        )


def map_tables(name: str, value: Any, change: Any, change_y: Any = lambda y: y) -> Any:
    """Change the tables, and the labels, in a parameter of `fit` that holds rows to validate on."""
    if value is None:
        return None
    if name == "eval_set":
        pairs = [value] if isinstance(value, tuple) else value
        return [(change(X), change_y(y)) for X, y in pairs]
    return tuple(map(change, value)) if isinstance(value, tuple) else change(value)
