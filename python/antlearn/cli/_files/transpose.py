"""Turning a file whose samples stand in columns, so that each becomes a row."""

import re
import warnings
from typing import Any

import numpy as np
import pyarrow as pa

from antlearn._text import quote_names
from antlearn.cli._files.cells import Columns, as_texts
from antlearn.cli._files.missing import MISSING
from antlearn.cli._files.numbers import is_number
from antlearn.cli._files.options import ReadOptions, TableError

#: The number of features whose cells show whether a column is a sample.
_FIRST_FEATURES = 50
#: Columns that omics tools put beside the samples, and that may hold numbers or nothing.
_ANNOTATION = re.compile(r"(?i)entrez.*|gene.?id|description|chr|start|end|length|total|mean")


def transposed(columns: Columns, options: ReadOptions) -> Columns:
    """Return a column for each row of a file whose first column names the features."""
    (corner, first), *others = [(name, as_texts(cells)) for name, cells in columns]
    names = [text.strip() for text in first.to_pylist()]
    if "" in names:
        raise TableError(f"feature {names.index('') + 1} has no name in the first column; name it")
    if not (samples := _without_annotations(others)):
        raise TableError("the first column names the features, and no column of a sample follows")
    cells = pa.concat_arrays([pa.chunked_array([c]).combine_chunks() for _, c in samples])
    n_samples = len(samples)
    cells = cells.take(np.arange(len(cells)).reshape(n_samples, -1).T.ravel())
    found = [(name, cells.slice(at * n_samples, n_samples)) for at, name in enumerate(names)]
    header = [name for name, _ in samples]
    if options.id is not None and options.id not in names:
        return [(options.id, pa.array(header)), *found]
    # Without --id, the header becomes a column only if it repeats: it then holds classes.
    return [(corner, pa.array(header)), *found] if corner and len({*header}) < n_samples else found


def _without_annotations(columns: Columns) -> Columns:
    """Leave out the columns that describe the features: by name, or as words among numbers."""

    def holds_only_words(cells: Any) -> bool:
        texts = [text.strip() for text in cells[:_FIRST_FEATURES].to_pylist()]
        return {is_number(text) for text in texts if text not in MISSING} == {False}

    worded = [name for name, cells in columns if holds_only_words(cells)]
    notes = [name for name, _ in columns if _ANNOTATION.fullmatch(name)]
    notes = list(dict.fromkeys(notes + worded if 2 * len(worded) < len(columns) else notes))
    if notes:
        warnings.warn(f"left out {quote_names(notes)} as no sample, but a note", stacklevel=2)
    return [(name, cells) for name, cells in columns if name not in notes]
