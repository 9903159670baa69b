"""A file whose column names are known, but whose cells may not have types yet."""

import copy
import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from antlearn._data.columns import spelling
from antlearn._text import as_argument
from antlearn._types import Indices
from antlearn.cli._files.cells import CellReader, Columns, as_label, as_texts, to_categories
from antlearn.cli._files.missing import BLANKS, MISSING, missing_codes
from antlearn.cli._files.numbers import find_decimal
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.transpose import transposed


class FileTable:
    """A file's named columns. `to_frame` types them later, once the target has been chosen."""

    #: Only a table that was joined to another has groups of its own.
    groups = None

    def __init__(
        self, columns: Columns, options: ReadOptions, lines: Any = None, delimiter: str = "\t"
    ) -> None:
        if options.transpose:
            columns, lines = transposed(columns, options), None
        self.names = [name for name, _ in columns]
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            first, second, *_ = (at + 1 for at, n in enumerate(self.names) if n == repeated[0])
            both = "two rows" if options.transpose else f"columns {first} and {second}"
            raise TableError(f"{both} are both named {repeated[0]!r}; rename or remove one")
        self._columns, self._options, self._delimiter = dict(columns), options, delimiter
        #: The line of each row in a text, or else its number in the file.
        self.lines = np.arange(len(columns[0][1])) + 1 if lines is None else lines
        #: The decimal mark by which `to_frame` read numbers.
        self.decimal = "."
        #: The currency or percent sign of each column that has one, as far as `to_frame` has read.
        self.signs: dict[str, str] = {}
        #: For each column that has value labels: the label of each value, by the value's text.
        self.value_labels: dict[str, dict[str, str]] = {}
        #: For each column, the codes that the file itself declares to be missing.
        self.own_codes: dict[str, list[str]] = {}
        #: The first line within the table that was skipped, as empty or as a repeated header.
        self.skipped_line: int | None = None
        #: The rows of the whole file, if these are a sample of them.
        self.n_file_rows: int | None = None
        #: The name and the cells of the first column, even if it was left out as row labels.
        self.first_column = columns[0]

    def take(self, rows: Indices) -> Self:
        other = copy.copy(self)
        columns = {
            name: cells.take(rows).reset_index(drop=True) if _is_typed(cells) else cells.take(rows)
            for name, cells in self._columns.items()
        }
        vars(other).update(_columns=columns, lines=self.lines[rows])
        return other

    def is_nominal(self, name: str) -> bool:
        """Return whether the file or the options declare that this column holds categories."""
        if name in self._options.categorical or _is_declared(self._columns[name]):
            return True
        if name not in self.value_labels:
            return False
        held = set(self.as_categories(name).cat.categories)
        return bool(held) and held <= set(self.value_labels[name].values())

    def as_categories(self, name: str, *, verbatim: bool = False) -> "pd.Series[Any]":
        """Return one column as categories of text, which are its value labels where it has any."""
        cells, options = self._columns[name], self._options
        if verbatim:
            return pd.Series(to_categories(name, as_texts(cells), None))
        codes = missing_codes(options, name, "." if _is_typed(cells) else self.decimal)
        if _is_declared(cells):
            known = cells.cat.categories
            return pd.Series(cells.cat.set_categories([c for c in known if c not in codes]))
        if labels := self.value_labels.get(name):
            values = to_categories(name, as_texts(cells), lambda text: not text or text in codes)
            texts = [
                labels.get(value) or labels.get(spelling(value), value)
                for value in values.categories
            ]
            named = pd.Categorical([None if text in codes else text for text in texts])
            return pd.Series(named.take(values.codes, allow_fill=True))
        # With --categorical, a word such as NA is a category: it may mean North America.
        words = (BLANKS if name in options.categorical else MISSING).union(options.missing_words)
        return pd.Series(to_categories(name, as_texts(cells), lambda t: t in words or t in codes))

    def adopt(self, value_labels: Mapping[str, Mapping[str, str]]) -> None:
        """Take on the value labels of a training file, for the columns that hold only its codes."""
        for name in value_labels.keys() & self._columns.keys() - self.value_labels.keys():
            labels, held = value_labels[name], set(self.as_categories(name).cat.categories)
            if name in self._options.numeric or held.difference(labels.values()) & labels.keys():
                self.value_labels[name] = dict(labels)

    def to_frame(
        self, target: str | None = None, *, has_classes: bool = True, drop: Collection[str] = ()
    ) -> pd.DataFrame:
        """Convert all columns but those in `drop`.

        A target that `has_classes` becomes categories. Any other keeps its numbers, whatever their
        value labels.
        """
        options, dropped = self._options, set(drop)
        # An id that the model reads is typed as any feature is.
        verbatim_id = None if options.id in options.expected else options.id
        labelled = self.value_labels.keys() - {target, *options.numeric} - dropped
        as_text = {
            target if has_classes else None,
            verbatim_id,
            *options.categorical,
            *filter(self.is_nominal, labelled),
        } - dropped
        texts = {name: cells for name, cells in self._columns.items() if not _is_typed(cells)}
        used = (c for name, c in texts.items() if name not in dropped and name not in as_text)
        unused = (column for name, column in texts.items() if name in dropped)
        self.decimal = options.decimal or find_decimal(used, self._delimiter, unused, options)
        reader = CellReader(self.decimal, options, self._place, list(texts.values()), self.signs)
        found = {}
        for name, cells in self._columns.items():
            if name in dropped:
                continue
            if name in as_text or _is_declared(cells):
                found[name] = self.as_categories(name, verbatim=name == verbatim_id)
            else:
                values = reader.convert(name, cells) if name in texts else self._typed(name)
                found[name] = (
                    self._without_labelled_codes(name, values)
                    if name in self.value_labels
                    else values
                )
        return pd.DataFrame(found)

    def _place(self, row: int) -> str:
        return f"{'sample' if self._options.transpose else 'line'} {self.lines[row]}"

    def _typed(self, name: str) -> Any:
        column = self._columns[name]
        try:
            values = column if column.dtype.kind == "M" else column.astype(float)
        except (TypeError, ValueError, NotImplementedError) as error:
            message = f"column {name!r} holds neither numbers, text nor dates; pass it to --drop"
            raise TableError(message) from error
        return missing_codes(self._options, name).blanked(values.to_numpy())

    def _without_labelled_codes(self, name: str, values: Any) -> Any:
        """Blank the values whose labels are declared missing, and warn of others that may be."""
        texts = self.as_categories(name)
        if isinstance(values, pd.Categorical):
            return texts
        column = pd.Series(values).mask(texts.isna())
        is_named = texts.isin(self.value_labels[name].values())
        # The labelled ends of a scale lie next to its other values.
        if column.dtype.kind == "f" and not self._options.expected:
            low, high = column[~is_named].min() - 1, column[~is_named].max() + 1
            if (is_apart := is_named & ((column < low) | (column > high))).any():
                codes = dict(zip(map(as_label, column[is_apart]), texts[is_apart], strict=True))
                shown = ", ".join(f"{code} ({label!r})" for code, label in codes.items())
                advice = " ".join(f"--missing-in {as_argument(name)} {code}" for code in codes)
                warnings.warn(
                    f"{name!r} holds numbers, among them {shown}; if that means missing, pass "
                    f"{advice}",
                    stacklevel=2,
                )
        return column.to_numpy()


def _is_typed(cells: Any) -> bool:
    return isinstance(cells, pd.Series)


def _is_declared(cells: Any) -> bool:
    return _is_typed(cells) and isinstance(cells.dtype, pd.CategoricalDtype)
