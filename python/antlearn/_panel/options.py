"""The options of a panel that say which models it may have: `model` and `monotonic_cst`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from antlearn._data.checks import check_choice
from antlearn._data.columns import Categories
from antlearn._errors import OptionError
from antlearn._panel.families import FAMILY_NAMES
from antlearn._panel.family import load_family
from antlearn._panel.training import Directions
from antlearn._selection.items import ColumnLookup


def is_auto(model: Any) -> bool:
    return isinstance(model, str) and model == "auto"


def check_model(model: Any, *, has_directions: bool = False, n_classes: int = 0) -> list[str]:
    """Return the families that the option `model` names, the steadiest first."""
    if is_auto(model):
        families = {name: load_family(name) for name in FAMILY_NAMES}
        return [
            name
            for name, family in families.items()
            if not family.stands_alone and (family.obeys_directions or not has_directions)
        ]
    if isinstance(model, str):
        given = [check_choice("model", model, ["auto", *FAMILY_NAMES])]
    elif isinstance(model, list | tuple) and model:
        given = [check_choice("each of model", each, FAMILY_NAMES) for each in model]
    else:
        raise OptionError(
            "`model={!r}` must be 'auto', or one or a list of {}", model, list(FAMILY_NAMES)
        )
    for name in (names := [name for name in FAMILY_NAMES if name in given]):
        family = load_family(name)
        if has_directions and not family.obeys_directions:
            raise OptionError("`model={!r}` cannot obey `monotonic_cst`: choose another", name)
        if family.stands_alone and len(names) > 1:
            raise OptionError("`model={!r}` is never blended: ask for it alone", name)
        if family.stands_alone and n_classes > 2:
            raise OptionError(
                "`model={!r}` gives one total, which cannot tell {} classes apart: make them two, "
                "or use `model='additive'`",
                name,
                n_classes,
            )
    return names


def has_directions(monotonic_cst: Any) -> bool:
    if isinstance(monotonic_cst, Mapping):
        return any(monotonic_cst.values())
    return monotonic_cst is not None and bool(np.any(monotonic_cst))


def check_directions(
    monotonic_cst: Any, columns: ColumnLookup, categories: Categories, n_classes: int
) -> Directions:
    """Return 1 for a column with which the margin may only rise, -1 for only fall, and else 0."""
    found = np.zeros(columns.n_columns, dtype=object)
    if isinstance(monotonic_cst, Mapping):
        found[columns.positions("monotonic_cst", list(monotonic_cst))] = list(
            monotonic_cst.values()
        )
    elif monotonic_cst is not None:
        found = np.asarray(monotonic_cst, dtype=object)
        if found.shape != (columns.n_columns,):
            raise OptionError(
                "`monotonic_cst` has the shape {}: give a dict, or a value for each of {} columns",
                found.shape,
                columns.n_columns,
            )
    if wrong := [each for each in found if each not in (-1, 0, 1)]:
        raise OptionError("`monotonic_cst` holds {!r}: each value must be 1, 0 or -1", wrong[0])
    if unordered := [columns.name(at) for at in categories if found[at]]:
        raise OptionError(
            "`monotonic_cst` names {!r}, which holds categories: make them numbers in their order",
            unordered[0],
        )
    if found.any() and n_classes > 2:
        raise OptionError("`monotonic_cst` needs two classes, and there are {}", n_classes)
    return found.astype(np.int8)
