"""Reading labels from a file."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import match_values
from antlearn._text import quote_names
from antlearn._types import Array


def training_labels(column: "pd.Series[Any]") -> Array:
    """Return the labels as text. Refuse too few or too many classes, and warn of likely typos."""
    labels, target = column.astype(str), column.name
    counts = labels.value_counts().sort_index()
    classes = list(counts.index)
    if len(classes) < 2:
        raise ValueError(
            f"the target {target!r} holds only {quote_names(classes) or 'missing values'}, and two "
            "classes are needed; choose another column with --target"
        )
    if 2 * (counts == 1).sum() > len(labels):
        raise ValueError(
            f"the target {target!r} has {len(classes)} classes in {len(labels)} rows, too few "
            "rows for each; choose another column with --target"
        )
    if alike := list(counts.index[counts.index.str.casefold().duplicated(keep=False)]):
        warnings.warn(
            f"the labels {quote_names(alike)} count as different classes; "
            "spell them alike if they are not",
            stacklevel=2,
        )
    return labels.to_numpy(dtype=object)


def known_labels(column: "pd.Series[Any]", classes: list[Any]) -> Array:
    """Return each label as a model's own class. One that it never saw stays a class of its own."""
    texts = column.astype(str)
    found = match_values(texts.unique(), classes)
    unseen = sorted(set(texts).difference(found))
    if not found:
        raise ValueError(
            f"{column.name!r} holds {quote_names(unseen)}, and none of the model's classes "
            f"{quote_names(list(map(str, classes)))}; write the labels as in training"
        )
    if unseen:
        warnings.warn(
            f"the model never saw the classes {quote_names(unseen)}, so their rows count as errors",
            stacklevel=2,
        )
        is_text = isinstance(classes[0], str)
        found |= {
            text: text if is_text else max(classes) + 1 + at for at, text in enumerate(unseen)
        }
    return np.array(texts.map(found).tolist())
