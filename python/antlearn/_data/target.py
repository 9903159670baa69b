"""The target y with its task, groups and weights, checked once, where they enter the package."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from antlearn._data.inputs import take_rows
from antlearn._data.task import Task
from antlearn._types import Array, Floats, Indices


@dataclass(frozen=True)
class Target:
    y: Array
    task: Task
    groups: Array | None = None
    weights: Floats | None = None
    #: An id for each row, shared only with its copies. None unless X has copies of rows.
    originals: Indices | None = None
    #: Further parameters for the estimator's `fit`, and the names of those with one value per row.
    params: Mapping[str, Any] = field(default_factory=dict)
    row_params: tuple[str, ...] = ()

    @cached_property
    def strata(self) -> Indices:
        return self.task.strata(self.y)

    @property
    def units(self) -> Array | None:
        """An id for each row, shared by rows that are not independent, or None if all are."""
        return self.originals if self.groups is None else self.groups

    def take(self, rows: Indices) -> "Target":
        groups = None if self.groups is None else self.groups[rows]
        originals = None if self.originals is None else self.originals[rows]
        params = {
            k: take_rows(v, rows) if k in self.row_params else v for k, v in self.params.items()
        }
        weights = self.weights_of(rows)
        return Target(self.y[rows], self.task, groups, weights, originals, params, self.row_params)

    def with_params(self, params: Mapping[str, Any], of_columns: Collection[str]) -> "Target":
        """Return the target with parameters for the estimator's `fit`.

        A parameter as long as y is split with the rows, unless `of_columns` names it.
        """
        is_long = {
            key: np.shape(value)[:1] == self.y.shape
            if hasattr(value, "shape")
            else isinstance(value, list) and len(value) == len(self.y)
            for key, value in params.items()
            if key.rpartition("__")[2] not in of_columns
        }
        return replace(self, params=dict(params), row_params=tuple(filter(is_long.get, is_long)))

    def without_copies(self, rows: Indices) -> Indices:
        """Return `rows` without any that is a copy of an earlier one among them."""
        if self.originals is None:
            return rows
        return rows[np.sort(np.unique(self.originals[rows], return_index=True)[1])]

    def merged_copies(self, rows: Indices) -> tuple[Indices, "Target"]:
        """Return `rows` without copies, and their target, in which each has its copies' weight."""
        if self.originals is None:
            return rows, self.take(rows)
        distinct = self.without_copies(rows)
        weights = np.bincount(self.originals[rows], self.weights_or_ones(rows)).astype(float)
        own = replace(
            self.take(distinct), weights=weights[self.originals[distinct]], originals=None
        )
        return distinct, own

    def with_unit_weights(self) -> "Target":
        """Return the target with its weights scaled so that the non-zero ones have a mean of 1."""
        if self.weights is None:
            return self
        weights = self.weights / self.weights.max()
        return replace(self, weights=weights / weights[weights > 0].mean())

    def without_outliers(self) -> "Target":
        return replace(self, y=self.task.without_outliers(self.y))

    def weights_of(self, rows: Indices) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def weights_or_ones(self, rows: Indices) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def rows_that_count(self) -> Indices:
        return np.arange(len(self.y)) if self.weights is None else np.flatnonzero(self.weights)


def check_target(
    n_rows: int,
    y: Any,
    kind: type[Task],
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    for_training: bool = True,
) -> Target:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    labels = _one_for_each_row("y", kind.as_array(y), n_rows)
    weights = None if sample_weight is None else _check_weights(sample_weight, n_rows)
    task = kind.of(labels, weights, for_training=for_training)
    if groups is not None:
        groups = _one_for_each_row("groups", np.asarray(groups), n_rows)
        if pd.isna(groups).any():
            raise ValueError("groups has missing values: give every row a group")
    return Target(labels, task, groups, weights)


def _one_for_each_row(name: str, values: Array, n_rows: int) -> Array:
    if values.shape != (n_rows,):
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, "
            f"and {name} has shape {values.shape}"
        )
    return values


def _check_weights(sample_weight: ArrayLike, n_rows: int) -> Floats:
    weights = np.array(sample_weight, dtype=float)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    _one_for_each_row("sample_weight", weights, n_rows)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row: at least one must be non-zero")
    return weights
