"""The rows that count as evidence."""

from dataclasses import replace

from antlearn._data.checks import check_integer
from antlearn._data.copies import find_originals
from antlearn._data.counts import find_repeats, repeated
from antlearn._data.inputs import take_rows
from antlearn._data.samples import sample_rows, stream
from antlearn._data.target import Target
from antlearn._types import Table


def distinct_rows(
    X: Table, target: Target, max_samples: int | None, seed: int
) -> tuple[Table, Target]:
    """Return the rows that have a weight and copy no other, or a sample of them."""
    X, target = repeated(X, target, repeats := find_repeats(X, target))
    if repeats is None:
        target = replace(target, originals=find_originals(X, target.y))
    rows = target.without_copies(target.rows_that_count())
    if len(rows) < 2:
        raise ValueError(f"X has {len(rows)} sample(s) that count: a discovery needs more")
    if max_samples is not None and len(rows) > check_integer("max_samples", max_samples, 10):
        rows = sample_rows(rows, target, max_samples, stream(seed, "discovery rows"))
    if len(rows) < len(target.y):
        X, target = take_rows(X, rows), target.take(rows)
    return X, target.with_unit_weights()
